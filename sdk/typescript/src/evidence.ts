import { isDeepStrictEqual } from "node:util";

import type { RunToolApprovalItem } from "@openai/agents";

import { makeLoadable, recordToolGuardrails, resultsAbout, resultsIn } from "./guardrails.js";
import { beforeHookOf } from "./helpers.js";
import type { RunEnd, RunWatcher } from "./intercept.js";
import { parseJson, toJson } from "./json.js";
import { actionsOf, isSameCall, plannedCall } from "./sdk.js";
import type { AnyAgent, PlannedCall, State } from "./sdk.js";
import type { GuardrailResult, Pause } from "./wire.js";

/** Gathers what a reviewer should know from a run and from all the runs nested in it. */
export class Evidence implements RunWatcher {
  readonly #states = new Set<State>();

  constructor(private readonly report: (error: unknown) => void) {}

  beforeModel(_request: unknown, agent: AnyAgent): void {
    recordToolGuardrails(agent);
  }

  ended({ state }: RunEnd): void {
    if (!state) return;
    makeLoadable(state);
    this.#states.add(state);
  }

  /** Every result so far. A tripwire's result is not always in its state, so it can be added. */
  guardrails(tripwire?: GuardrailResult): GuardrailResult[] {
    const results = [...this.#states].flatMap(resultsIn);
    const isMissing = tripwire && !results.some((result) => isDeepStrictEqual(result, tripwire));
    return isMissing ? [...results, tripwire] : results;
  }

  async pause(state: State): Promise<Pause> {
    const calls = state.getInterruptions().map(async (item, index) => {
      return { index, guardrails: [], ...(await this.#about(item)) };
    });
    return {
      state: state.toString(),
      calls: await Promise.all(calls),
      guardrails: this.guardrails(),
    };
  }

  async #about(item: RunToolApprovalItem) {
    const owners = [...this.#states].flatMap((state) => {
      const isPending = state.getInterruptions().some((pending) => isSameCall(pending, item));
      const call = isPending ? plannedCall(state, item) : undefined;
      return call && "toolCall" in call ? [{ state, call }] : [];
    });
    const [owner, rival] = owners;
    if (!owner || rival) return undefined;
    return { guardrails: resultsAbout(owner.call.toolCall), before: await this.#before(owner) };
  }

  /** The model may name a record that does not exist. That call still deserves its review. */
  async #before({ state, call }: { state: State; call: LocalCall }): Promise<unknown> {
    const [tool, args] = toolAndArguments(call);
    if (args === undefined) return undefined;
    try {
      const before = await beforeHookOf(tool)?.(args, state._context);
      return before === undefined ? undefined : toJson(before);
    } catch (error) {
      this.report(error);
      return undefined;
    }
  }
}

type LocalCall = Extract<PlannedCall, { toolCall: unknown }>;

function toolAndArguments(call: LocalCall): [tool: object, args: unknown] {
  if ("tool" in call) return [call.tool, parseJson(call.toolCall.arguments)];
  if ("shell" in call) return [call.shell, call.toolCall.action];
  if ("applyPatch" in call) return [call.applyPatch, call.toolCall.operation];
  return [call.computer, actionsOf(call.toolCall)];
}
