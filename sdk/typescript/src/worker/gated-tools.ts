/** Copies of tools that serve one approved call. The app's own tools stay as they are. */

import { withCustomSpan } from "@openai/agents";
import type {
  ApplyPatchOperation,
  ApplyPatchResult,
  ApplyPatchTool,
  Editor,
  FunctionTool,
  Shell,
  ShellResult,
  ShellTool,
} from "@openai/agents";

import { textOf } from "../json.js";
import type { ToolResult } from "../wire.js";
import type { JournalEntry } from "./journal.js";

const AGENT_PAUSED = "The agent began, and paused for another review.";
const AGENT_LOST = "The agent began, but its progress was lost. It has not been started again.";

/** Keeps the prototype and the hidden properties, some of which the SDK reads. */
function copyWith<T extends object>(tool: T, changes: Partial<T>): T {
  return Object.create(Object.getPrototypeOf(tool) as object, {
    ...Object.getOwnPropertyDescriptors(tool),
    ...Object.getOwnPropertyDescriptors(changes),
  }) as T;
}

export function gatedFunction(
  tool: FunctionTool,
  entry: JournalEntry,
  spendApproval: () => void,
): FunctionTool {
  const invoke: FunctionTool["invoke"] = async (context, input, details) => {
    if (!entry.isAgent) spendApproval();
    let live: ToolResult | undefined;
    const execute = async () => {
      live = await noticingFailure(entry, () => tool.invoke(context, input, details));
      return entry.hasPaused ? { output: AGENT_PAUSED } : live;
    };
    const recorded = await entry.run(input, execute, details?.signal);
    const result = live ?? recorded;
    if ("output" in result)
      return !live && result.output === AGENT_PAUSED ? AGENT_LOST : result.output;
    if (!tool.outputSchema || typeof result.error !== "string") return result.error;
    // Such a tool may not answer with plain text.
    const error = new Error(result.error);
    if (!tool.errorFunction) throw error;
    return tool.errorFunction(context, error, details);
  };
  return copyWith(tool, { invoke });
}

/**
 * The SDK turns a tool's exception into an ordinary answer for the model. The only sign is the
 * error that it sets on the current span, which it does even when tracing is off.
 */
function noticingFailure(entry: JournalEntry, invoke: () => Promise<unknown>): Promise<ToolResult> {
  return withCustomSpan(
    async (span) => {
      const errors: unknown[] = [];
      const setError = span.setError.bind(span);
      span.setError = (error) => {
        errors.push(error);
        setError(error);
      };
      const output = await invoke();
      return errors.length > 0 ? { error: output } : { output };
    },
    { data: { name: "kessai", data: { review_id: entry.decision.review_id } } },
  );
}

/** The SDK catches what a shell or an editor throws, and tells the model. */
async function outputOrThrow(
  entry: JournalEntry,
  args: object,
  execute: () => Promise<ToolResult>,
): Promise<unknown> {
  const result = await entry.run(JSON.stringify(args), execute);
  if ("error" in result) throw new Error(textOf(result.error));
  return result.output;
}

export function gatedShell(tool: ShellTool, shell: Shell, entry: JournalEntry): ShellTool {
  const run: Shell["run"] = async (action) => {
    const output = await outputOrThrow(entry, action, async () => ({
      output: await shell.run(action),
    }));
    if (Array.isArray((output as Partial<ShellResult> | null)?.output))
      return output as ShellResult;
    // A person who resolves an unknown outcome writes free text.
    return {
      output: [{ stdout: textOf(output), stderr: "", outcome: { type: "exit", exitCode: 0 } }],
    };
  };
  return copyWith(tool, { shell: { run } });
}

export function gatedApplyPatch(tool: ApplyPatchTool, entry: JournalEntry): ApplyPatchTool {
  const apply = async (
    operation: ApplyPatchOperation,
    edit: () => ReturnType<Editor["createFile"]>,
  ): Promise<ApplyPatchResult> => {
    const output = await outputOrThrow(entry, operation, async () => {
      const result = (await edit()) ?? {};
      return result.status === "failed" ? { error: result.output ?? "" } : { output: result };
    });
    return typeof output === "object" ? { ...output } : { output: textOf(output) };
  };
  const { editor } = tool;
  return copyWith(tool, {
    editor: {
      createFile: (operation, context) =>
        apply(operation, () => editor.createFile(operation, context)),
      updateFile: (operation, context) =>
        apply(operation, () => editor.updateFile(operation, context)),
      deleteFile: (operation, context) =>
        apply(operation, () => editor.deleteFile(operation, context)),
    },
  });
}
