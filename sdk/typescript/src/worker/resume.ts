/** Takes one leased run from its stored state to its next settlement. */

import { RunContext, RunState, UserError } from "@openai/agents";

import { Evidence } from "../evidence.js";
import { tripwireOf } from "../guardrails.js";
import { supervise } from "../intercept.js";
import type { RunWatcher, Supervisor } from "../intercept.js";
import { textOf, toJson } from "../json.js";
import { newRunner } from "../sdk.js";
import type { AnyAgent, RunSettings, State } from "../sdk.js";
import type { Settlement } from "../wire.js";
import { resendingNotices } from "./edit-notice.js";
import { Gate } from "./gate.js";
import { runningCall } from "./journal.js";
import type { HeldLease } from "./lease.js";
import { isModelOutage } from "./outage.js";
import { writingOnce } from "./session.js";

export interface Job<Metadata = unknown> {
  runId: string;
  metadata: Metadata;
}

/** `agent` is the one that the run began with. Without `context`, the stored one is used. */
export type Setup = { agent: AnyAgent } & Omit<RunSettings, "signal">;

export type Build<Metadata = unknown> = (
  job: Job<Metadata>,
) => AnyAgent | Setup | Promise<AnyAgent | Setup>;

export async function resume(lease: HeldLease, build: Build): Promise<void> {
  let settlement: Settlement;
  try {
    settlement = await advance(lease, build);
  } catch (error) {
    settlement = { outcome: "released", reason: `It could not be resumed. ${textOf(error)}` };
  }
  await lease.waitForOpenCalls();
  // A stopped run may have carried on past a call that was held back, so its outcome is void.
  const reason = lease.stopReason;
  await lease.settle(reason === undefined ? settlement : { outcome: "released", reason });
}

async function advance(lease: HeldLease, build: Build): Promise<Settlement> {
  const { run_id: runId, metadata, state: saved } = lease.granted;
  const built = await build({ runId, metadata });
  const setup: Setup = "agent" in built ? built : { agent: built };
  const { agent, context, session, runConfig, ...settings } = setup;
  const runner = newRunner(agent, runConfig);
  const state = await load(agent, saved, context);
  const options = {
    ...settings,
    session: session && (await writingOnce(session, state, lease)),
    signal: lease.signal,
  };
  const gate = new Gate(lease, state);
  const evidence = new Evidence(lease.client.report);
  const earlierResponses = state._modelResponses.length;

  const supervisor: Supervisor = async (resumed, { context }) => {
    const watchers = resumed ? await admit(lease, gate, resumed) : [];
    if (resumed === state) {
      return [...watchers, evidence, resendingNotices(state), checkpointing(lease, gate, state)];
    }
    return [...watchers, evidence, nested(lease, context instanceof RunContext)];
  };

  let output: unknown;
  try {
    lease.throwIfStopped();
    const result = await supervise(supervisor, () => runner.run(agent, state, options));
    if (result.interruptions.length === 0) output = toJson(result.finalOutput);
  } catch (error) {
    const tripwire = tripwireOf(error);
    if (tripwire) return { outcome: "blocked", guardrails: evidence.guardrails(tripwire) };
    if (isModelOutage(error)) return { outcome: "released", reason: outageReason(error) };
    // Some states load, and are refused only when they are run.
    if (error instanceof UserError && state._modelResponses.length === earlierResponses)
      throw error;
    return { outcome: "failed", reason: textOf(error), guardrails: evidence.guardrails() };
  }

  gate.stopUnlessHonoured(state);
  if (output === undefined) return { outcome: "paused", ...(await evidence.pause(state)) };
  return { outcome: "completed", output, guardrails: evidence.guardrails() };
}

function load(agent: AnyAgent, saved: string, context: unknown): Promise<State> {
  if (context === undefined) return RunState.fromString(agent, saved);
  const runContext = context instanceof RunContext ? context : new RunContext(context);
  return RunState.fromStringWithContext(agent, saved, runContext);
}

async function admit(lease: HeldLease, gate: Gate, state: State): Promise<RunWatcher[]> {
  try {
    return await gate.admit(state);
  } catch (error) {
    lease.stop(textOf(error));
    throw error;
  }
}

/** Only the top run is saved: while a nested one runs, the top state still holds its approvals. */
function checkpointing(lease: HeldLease, gate: Gate, state: State): RunWatcher {
  return {
    async beforeModel() {
      gate.stopUnlessHonoured(state);
      // An open call is a hosted one that this very request makes, or a tool that timed out.
      if (lease.hasOpenCalls) return;
      lease.throwIfStopped();
      await lease.renew(state.toString()).catch((error: unknown) => {
        lease.stop(`Its checkpoint was not stored. ${textOf(error)}`);
        throw error;
      });
    },
  };
}

/** The SDK turns whatever a nested run throws into an answer for the outer model. */
function nested(lease: HeldLease, sharesContext: boolean): RunWatcher {
  return {
    beforeModel() {
      lease.signal.throwIfAborted();
    },
    ended({ state, error }) {
      const call = runningCall();
      if (call?.isAgent && error === undefined && state?.getInterruptions().length) {
        call.hasPaused = true;
      }
      // Within an approved call, or a run that a tool makes for itself, it is that tool's error.
      if (sharesContext && !call && isModelOutage(error)) {
        lease.stop(outageReason(error));
      }
    },
  };
}

function outageReason(error: unknown): string {
  return `The model is unavailable. ${textOf(error)}`;
}
