/** Reads guardrail results out of the SDK, and ties those of tool guardrails to their calls. */

import {
  InputGuardrailTripwireTriggered,
  OutputGuardrailTripwireTriggered,
  ToolCallError,
  ToolInputGuardrailTripwireTriggered,
  ToolOutputGuardrailTripwireTriggered,
} from "@openai/agents";
import type { ToolInputGuardrailDefinition } from "@openai/agents";

import { toJson } from "./json.js";
import type { AnyAgent, State } from "./sdk.js";
import type { GuardrailResult } from "./wire.js";

interface SdkResult {
  guardrail: { name?: string };
  output: { outputInfo?: unknown; tripwireTriggered?: boolean; behavior?: { type: string } };
}

function toWire(
  stage: GuardrailResult["stage"],
  { guardrail, output }: SdkResult,
): GuardrailResult {
  return {
    stage,
    name: guardrail.name?.toWellFormed() ?? null,
    tripped: stage.startsWith("tool")
      ? (output.behavior?.type ?? "allow") !== "allow"
      : Boolean(output.tripwireTriggered),
    output_info: toJson(output.outputInfo),
  };
}

export function resultsIn(state: State): GuardrailResult[] {
  return [
    ...state._inputGuardrailResults.map((result) => toWire("input", result)),
    ...state._outputGuardrailResults.map((result) => toWire("output", result)),
    ...state._toolInputGuardrailResults.map((result) => toWire("tool_input", result)),
    ...state._toolOutputGuardrailResults.map((result) => toWire("tool_output", result)),
  ];
}

/** The result that tripped, if the error is a tripwire. */
export function tripwireOf(error: unknown): GuardrailResult | undefined {
  if (error instanceof ToolCallError) return tripwireOf(error.error);
  if (error instanceof InputGuardrailTripwireTriggered) return toWire("input", error.result);
  if (error instanceof OutputGuardrailTripwireTriggered) return toWire("output", error.result);
  if (error instanceof ToolInputGuardrailTripwireTriggered)
    return toWire("tool_input", error.result);
  if (error instanceof ToolOutputGuardrailTripwireTriggered)
    return toWire("tool_output", error.result);
  return undefined;
}

/** The SDK cannot load a state in which an input guardrail gave no `outputInfo`. */
export function makeLoadable(state: State): void {
  for (const result of state._inputGuardrailResults) {
    if (result.output.outputInfo === undefined)
      result.output = { ...result.output, outputInfo: null };
  }
}

/** Keyed by the SDK's own object for the call, which unlike its id cannot collide. */
const resultsByCall = new WeakMap<object, Map<object, GuardrailResult>>();
const recorders = new WeakSet<object>();

export function resultsAbout(toolCall: object): GuardrailResult[] {
  return [...(resultsByCall.get(toolCall)?.values() ?? [])];
}

/** In place, because the SDK knows a tool by its identity. The guardrails answer as before. */
export function recordToolGuardrails(agent: AnyAgent): void {
  for (const tool of agent.tools) {
    if (tool.type === "function" && tool.inputGuardrails?.some((one) => !recorders.has(one))) {
      Reflect.set(tool, "inputGuardrails", tool.inputGuardrails.map(recording));
    }
  }
}

function recording<Context>(
  guardrail: ToolInputGuardrailDefinition<Context>,
): ToolInputGuardrailDefinition<Context> {
  if (recorders.has(guardrail)) return guardrail;
  const recorder: typeof guardrail = {
    ...guardrail,
    run: async (data) => {
      const output = await guardrail.run(data);
      const results = resultsByCall.get(data.toolCall) ?? new Map<object, GuardrailResult>();
      results.set(recorder, toWire("tool_input", { guardrail, output }));
      resultsByCall.set(data.toolCall, results);
      return output;
    },
  };
  recorders.add(recorder);
  return recorder;
}
