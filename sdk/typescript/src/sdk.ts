/** Short names for the Agents SDK's types, and the calls that a paused state plans to make. */

import { isDeepStrictEqual } from "node:util";

import { Agent, Runner } from "@openai/agents";
import type {
  NonStreamRunOptions,
  protocol,
  RunConfig,
  RunState,
  RunToolApprovalItem,
} from "@openai/agents";

/* eslint-disable @typescript-eslint/no-explicit-any -- the SDK's own bounds */
export type AnyAgent = Agent<any, any>;
/* eslint-enable @typescript-eslint/no-explicit-any */
export type State = RunState<unknown, AnyAgent>;

/** The SDK's run options, and under `runConfig` what its `Runner` is constructed with. */
export type RunSettings<Context = unknown, A extends AnyAgent = AnyAgent> = Omit<
  NonStreamRunOptions<Context, A>,
  "stream"
> & { runConfig?: Partial<RunConfig> };

export function newRunner(agent: AnyAgent, config?: Partial<RunConfig>): Runner {
  if (!(agent instanceof Agent)) {
    throw new TypeError(
      "The agent comes from another copy of @openai/agents than the one that Kessai uses. " +
        "Install one copy, and load it with import, not require.",
    );
  }
  return new Runner(config);
}

type Plan = NonNullable<State["_lastProcessedResponse"]>;
export type PlannedCall = Plan[
  | "functions"
  | "shellActions"
  | "applyPatchActions"
  | "computerActions"
  | "mcpApprovalRequests"][number];

/** The plan holds the tool object that each call will use, so one call can be given another. */
export function plannedCall(state: State, item: RunToolApprovalItem): PlannedCall | undefined {
  const plan = state._lastProcessedResponse;
  if (!plan || item.agent !== state._currentAgent) return undefined;
  const call = item.rawItem;
  if (call.type === "hosted_tool_call") {
    return plan.mcpApprovalRequests.find(({ requestItem }) => isSameCall(requestItem, item));
  }
  return [
    ...plan.functions,
    ...plan.shellActions,
    ...plan.applyPatchActions,
    ...plan.computerActions,
  ].find(({ toolCall }) => toolCall.type === call.type && toolCall.callId === call.callId);
}

export function callIdOf({ rawItem }: RunToolApprovalItem): string | undefined {
  if (rawItem.type !== "hosted_tool_call") return rawItem.callId;
  return (rawItem.providerData?.id as string | undefined) ?? rawItem.id;
}

/** Call ids collide between agents, and so do the agents' names. */
export function isSameCall(one: RunToolApprovalItem, other: RunToolApprovalItem): boolean {
  return (
    one.agent === other.agent &&
    one.rawItem.type === other.rawItem.type &&
    callIdOf(one) === callIdOf(other)
  );
}

export function actionsOf({ action, actions }: protocol.ComputerUseCallItem): unknown[] {
  return actions?.length ? actions : [action];
}

/**
 * The SDK checks that a local MCP call still goes to the same server, and knows the server by the
 * tool's `invoke`, which the gate replaces. So the check is made here, and then lifted.
 */
export function checkMcpServer(state: State, call: Plan["functions"][number]): void {
  const bound = call as { mcpToolBinding?: unknown };
  const stored = bound.mcpToolBinding ?? null;
  // Without a binding of its own, a call is serialized with that of its present tool.
  bound.mcpToolBinding = undefined;
  const index = state._lastProcessedResponse?.functions.indexOf(call) ?? -1;
  const present = state.toJSON().lastProcessedResponse?.functions[index]?.mcpToolBinding;
  if (!isDeepStrictEqual(present ?? null, stored)) {
    throw new Error(`${call.tool.name} no longer belongs to the same MCP server.`);
  }
  bound.mcpToolBinding = null;
}
