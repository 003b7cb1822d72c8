/**
 * Follows SDK runs into nested agents.
 *
 * `Agent.asTool` hides its agent, makes its own `Runner` and inherits no hook, so the only way in
 * is `Runner.prototype.run`. The wrapper does nothing outside `supervise`.
 */

import { AsyncLocalStorage } from "node:async_hooks";

import { AgentsError, Runner, RunState, StreamedRunResult } from "@openai/agents";
import type {
  CallModelInputFilter,
  IndividualRunOptions,
  ModelInputData,
  RunResult,
} from "@openai/agents";

import type { AnyAgent, State } from "./sdk.js";

export interface RunEnd {
  /** Absent if a new run threw an error that does not carry its state. */
  state?: State;
  error?: unknown;
}

export interface RunWatcher {
  /** Awaited before each model call. It may change the request. */
  beforeModel(request: ModelInputData, agent: AnyAgent): Promise<void> | void;
  ended?(end: RunEnd): Promise<void> | void;
}

type Options = IndividualRunOptions<unknown>;
type Result = RunResult<unknown, AnyAgent> | StreamedRunResult<unknown, AnyAgent>;
type RunMethod = (
  this: Runner,
  agent: AnyAgent,
  input: unknown,
  options?: Options,
) => Promise<Result>;

/** Told of each run as it begins. `state` is given if the run is being resumed. */
export type Supervisor = (state: State | undefined, options: Options) => Promise<RunWatcher[]>;

const supervisors = new AsyncLocalStorage<Supervisor>();
let isInstalled = false;

export function supervise<T>(supervisor: Supervisor, action: () => T): T {
  if (!isInstalled) {
    isInstalled = true;
    const prototype = Runner.prototype as unknown as { run: RunMethod };
    prototype.run = supervised(prototype.run);
  }
  return supervisors.run(supervisor, action);
}

function supervised(run: RunMethod): RunMethod {
  return async function (agent, input, given) {
    const supervisor = supervisors.getStore();
    if (!supervisor) return run.call(this, agent, input, given);

    const options = given ?? {};
    const resumed = input instanceof RunState ? (input as State) : undefined;
    const watchers = await supervisor(resumed, options);
    const end = (how: RunEnd) => Promise.all(watchers.map(async (watcher) => watcher.ended?.(how)));
    const toolExecution = options.toolExecution ?? this.config.toolExecution;
    const filter = options.callModelInputFilter ?? this.config.callModelInputFilter;

    let result: Result;
    try {
      result = await run.call(this, agent, input, {
        ...options,
        toolExecution: { ...toolExecution, preApprovalInputGuardrails: true },
        callModelInputFilter: watchedFilter(watchers, filter),
      });
    } catch (error) {
      const carried = error instanceof AgentsError ? (error.state as State | undefined) : undefined;
      await end({ state: resumed ?? carried, error });
      throw error;
    }

    const { state } = result;
    if (result instanceof StreamedRunResult) {
      void Promise.allSettled([
        result.completed.then(
          () => end({ state }),
          (error: unknown) => end({ state, error }),
        ),
      ]);
    } else {
      await end({ state });
    }
    return result;
  };
}

/** The app's own filter goes last, so that it sees all that the model will. */
function watchedFilter(watchers: RunWatcher[], own?: CallModelInputFilter): CallModelInputFilter {
  const filter: CallModelInputFilter = async (call) => {
    for (const watcher of watchers) await watcher.beforeModel(call.modelData, call.agent);
    return own ? own(call) : call.modelData;
  };
  return Object.assign(filter, own);
}
