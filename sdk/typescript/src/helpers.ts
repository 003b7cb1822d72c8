/** Both helpers change the tool in place, because the SDK knows some tools by their identity. */

import { ToolGuardrailFunctionOutputFactory } from "@openai/agents";
import type {
  ApplyPatchTool,
  ComputerTool,
  FunctionTool,
  RunContext,
  ShellTool,
} from "@openai/agents";

import { parseJson, textOf } from "./json.js";

/* eslint-disable @typescript-eslint/no-explicit-any -- callers annotate their own arguments */
type AnyFunctionTool = FunctionTool<any, any, any>;
type LocalTool = AnyFunctionTool | ShellTool | ApplyPatchTool | ComputerTool<any, any>;
type CallHook = (args: any, context: RunContext<any>) => unknown;
/* eslint-enable @typescript-eslint/no-explicit-any */

/**
 * Adds a tool guardrail that sends a call to a person when `check` returns something truthy.
 * The reviewer sees that finding as the guardrail's `outputInfo`.
 */
export function escalate<T extends AnyFunctionTool>(tool: T, name: string, check: CallHook): T {
  // A check may ask a model, so the reviewer must get the very finding that caused the pause.
  const findings = new WeakMap<RunContext, Map<string, unknown>>();
  const keyOf = (callId: string | undefined, args: unknown) => textOf([callId, args]);
  const { needsApproval } = tool;

  tool.needsApproval = async (context, args: unknown, callId) => {
    const finding = await check(args, context);
    const ofRun = findings.get(context) ?? new Map<string, unknown>();
    findings.set(context, ofRun.set(keyOf(callId, args), finding));
    return Boolean(finding) || needsApproval(context, args, callId);
  };
  tool.inputGuardrails = [
    ...(tool.inputGuardrails ?? []),
    {
      type: "tool_input",
      name,
      run: async ({ context, toolCall }) => {
        const args = parseJson(toolCall.arguments);
        if (args === undefined) return ToolGuardrailFunctionOutputFactory.allow();
        const ofRun = findings.get(context);
        const key = keyOf(toolCall.callId, args);
        const finding = ofRun?.has(key) ? ofRun.get(key) : await check(args, context);
        return ToolGuardrailFunctionOutputFactory.allow(finding || undefined);
      },
    },
  ];
  return tool;
}

/** A property, so that it survives the copies that `toolNamespace` makes. */
const BEFORE = Symbol("kessai.before");

/** Gives the reviewer a diff: `hook` returns the record that the call would change, as it is now. */
export function withBefore<T extends LocalTool>(tool: T, hook: CallHook): T {
  return Object.assign(tool, { [BEFORE]: hook });
}

export function beforeHookOf(tool: object): CallHook | undefined {
  return (tool as { [BEFORE]?: CallHook })[BEFORE];
}
