import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

import type { AgentInputItem, RunResult, RunStreamEvent, StreamedRunResult } from "@openai/agents";

import { Client, LONG_POLL_SECONDS } from "./client.js";
import { Evidence } from "./evidence.js";
import { tripwireOf } from "./guardrails.js";
import { supervise } from "./intercept.js";
import { textOf } from "./json.js";
import { newRunner } from "./sdk.js";
import type { AnyAgent, RunSettings, State } from "./sdk.js";
import type { Review, Run } from "./wire.js";
import { work } from "./worker/pool.js";
import type { WorkOptions } from "./worker/pool.js";
import type { Build } from "./worker/resume.js";

export interface KessaiOptions {
  /** The name under which a worker can rebuild the agents. */
  workflow: string;
  /** A run goes only to a worker with an equal version. */
  version?: string;
  /** By default `KESSAI_URL`, or else `http://127.0.0.1:3000`. */
  url?: string;
  /** An agent token. By default `KESSAI_TOKEN`. */
  token?: string;
  /** How long parking is repeated while Kessai is unreachable. A minute by default. */
  parkRetryMs?: number;
  /** Gets the errors that are not thrown to the app. By default they go to `console.warn`. */
  onError?: (error: unknown) => void;
}

export type RunOptions<Context, A extends AnyAgent, Metadata> = RunSettings<Context, A> & {
  /** Whom the agent acts for. That person cannot approve its calls. */
  requestedBy?: string;
  /** Any JSON. The worker builds the agent from it, and reviewers see it. */
  metadata?: Metadata;
};

export interface StreamedRun<
  Context,
  A extends AnyAgent,
  Metadata,
> extends AsyncIterable<RunStreamEvent> {
  result: StreamedRunResult<Context, A>;
  /** Settles when the run stops. `undefined` if it finished without pausing. */
  parked: Promise<Run<Metadata> | undefined>;
}

export class Kessai<Metadata = unknown> {
  readonly #client: Client;
  readonly #workflow: { workflow: string; version?: string };
  readonly #parkRetryMs: number;

  constructor({ workflow, version, ...options }: KessaiOptions) {
    const url = new URL(options.url ?? (process.env.KESSAI_URL || "http://127.0.0.1:3000"));
    const token = options.token ?? process.env.KESSAI_TOKEN;
    if (!token) {
      throw new TypeError("Set KESSAI_TOKEN to the output of `kessai token create --agent NAME`.");
    }
    this.#client = new Client(url.href.replace(/\/+$/, ""), token, options.onError ?? warn);
    this.#workflow = { workflow, version };
    this.#parkRetryMs = options.parkRetryMs ?? 60_000;
  }

  /** Runs an agent, and parks the run if it pauses. A tripwire is recorded and thrown again. */
  async run<A extends AnyAgent, Context = undefined>(
    agent: A,
    input: string | AgentInputItem[],
    options: RunOptions<Context, A, Metadata> = {},
  ): Promise<{ result: RunResult<Context, A>; parked: Run<Metadata> | undefined }> {
    const { runner, settings, watch, park, recordTripwire } = this.#prepare(agent, options);
    const result = await watch(() => runner.run(agent, input, settings)).catch(recordTripwire);
    return { result, parked: await park(result.state as State) };
  }

  /** Like `run`, but yields the SDK's events. They end only after the run has been parked. */
  async stream<A extends AnyAgent, Context = undefined>(
    agent: A,
    input: string | AgentInputItem[],
    options: RunOptions<Context, A, Metadata> = {},
  ): Promise<StreamedRun<Context, A, Metadata>> {
    const { runner, settings, watch, park, recordTripwire } = this.#prepare(agent, options);
    const result = await watch(() => runner.run(agent, input, { ...settings, stream: true }));
    const parked = result.completed.then(() => park(result.state as State), recordTripwire);
    // The error reaches whoever iterates or awaits. It must not crash an app that does only one.
    parked.catch(() => undefined);
    return {
      result,
      parked,
      async *[Symbol.asyncIterator]() {
        try {
          yield* result;
        } finally {
          await parked;
        }
      },
    };
  }

  /** Waits until a run has ended or is stuck, through further pauses and restarts of Kessai. */
  async wait(runId: string, { signal }: { signal?: AbortSignal } = {}): Promise<Run<Metadata>> {
    const path = `/runs/${encodeURIComponent(runId)}?wait=${LONG_POLL_SECONDS}`;
    for (;;) {
      const run = await this.#client.request<Run<Metadata>>(path, { signal });
      if (!["paused", "ready", "running"].includes(run.status)) return run;
    }
  }

  /**
   * Yields this workflow's ended runs in the order in which they ended. Store each `cursor` and
   * pass it as `after` to go on from there. It stops at the present, unless told to `follow`.
   */
  async *ended(
    options: { after?: string; follow?: boolean; signal?: AbortSignal } = {},
  ): AsyncGenerator<{ run: Run<Metadata>; cursor: string }> {
    const { follow, signal } = options;
    for (let cursor = options.after ?? "0"; ;) {
      // Only a page has a cursor, so a page of one gives each run its own.
      const page = await this.#client.request<{ runs: Run<Metadata>[]; next_cursor: string }>(
        `/runs?limit=1&ended_after=${encodeURIComponent(cursor)}`,
        { signal },
      );
      const [run] = page.runs;
      cursor = page.next_cursor;
      if (run?.workflow === this.#workflow.workflow) yield { run, cursor };
      if (run) continue;
      if (!follow) return;
      await sleep(1000, undefined, { signal });
    }
  }

  /** Resumes this workflow's decided runs until `signal` aborts. */
  work(build: Build<Metadata>, options: WorkOptions = {}): Promise<void> {
    return work(this.#client, this.#workflow, build as Build, options);
  }

  /** The page on which a person decides a review. */
  reviewUrl(review: Pick<Review, "id">): string {
    return `${this.#client.url}/reviews/${review.id}`;
  }

  #prepare<Context, A extends AnyAgent>(agent: A, options: RunOptions<Context, A, Metadata>) {
    const { requestedBy, metadata, runConfig, ...settings } = options;
    const evidence = new Evidence(this.#client.report);
    const create = (body: object) =>
      this.#client.request<Run<Metadata>>("/runs", {
        body: { ...this.#workflow, requested_by: requestedBy, metadata, ...body },
        idempotencyKey: randomUUID(),
        retryMs: this.#parkRetryMs,
      });
    return {
      runner: newRunner(agent, runConfig),
      settings,
      watch: <T>(action: () => T) => supervise(async () => [evidence], action),
      park: async (state: State) =>
        state.getInterruptions().length > 0 ? create(await evidence.pause(state)) : undefined,
      recordTripwire: async (error: unknown): Promise<never> => {
        const tripwire = tripwireOf(error);
        if (tripwire) {
          const guardrails = evidence.guardrails(tripwire);
          await create({ outcome: "blocked", guardrails }).catch(this.#client.report);
        }
        throw error;
      },
    };
  }
}

function warn(error: unknown): void {
  console.warn(`kessai: ${textOf(error)}`);
}
