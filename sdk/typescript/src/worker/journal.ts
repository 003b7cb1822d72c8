import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";

import { textOf, toJson } from "../json.js";
import type { LeaseDecision, StartAnswer, ToolResult } from "../wire.js";
import type { HeldLease } from "./lease.js";

/** Only this worker knows what the tool did, and Kessai takes its word even after the lease. */
const FINISH_RETRY_MS = 10 * 60_000;

const running = new AsyncLocalStorage<JournalEntry>();

/** Inside an approved call: the id of its review, which can serve as an idempotency key. */
export function reviewId(): string | undefined {
  const entry = runningCall();
  // The tools of an approved agent would all share its key.
  return entry?.isAgent ? undefined : entry?.decision.review_id;
}

export function runningCall(): JournalEntry | undefined {
  return running.getStore();
}

/** The `start` and `finish` of one approved call. */
export class JournalEntry {
  /** Whether the tool is an agent whose own run now waits for a review. */
  hasPaused = false;

  constructor(
    private readonly lease: HeldLease,
    readonly decision: LeaseDecision,
    readonly isAgent: boolean,
  ) {}

  /** Without an answer from Kessai, this stops the lease and throws. */
  async start(args: string): Promise<StartAnswer> {
    const { lease, decision } = this;
    try {
      lease.signal.throwIfAborted();
      lease.open(decision.review_id);
      const body = { arguments: args, nonce: randomUUID() };
      const answer = await lease.post<StartAnswer>(`/calls/${decision.review_id}/start`, body);
      if (answer.action !== "run") lease.close(decision.review_id);
      return answer;
    } catch (error) {
      this.abandon(`${decision.tool} could not be started. ${textOf(error)}`);
      throw error;
    }
  }

  async finish(result: ToolResult): Promise<void> {
    const { lease, decision } = this;
    const path = `/leases/${lease.granted.id}/calls/${decision.review_id}/finish`;
    const body =
      "error" in result ? { error: toJson(result.error) } : { output: toJson(result.output) };
    try {
      await lease.client.request(path, { body, retryMs: FINISH_RETRY_MS });
      lease.close(decision.review_id);
    } catch (error) {
      lease.client.report(error);
      this.abandon(`The result of ${decision.tool} could not be recorded. ${textOf(error)}`);
    }
  }

  /** Gives the lease up without a result. If the call had started, a person must resolve it. */
  abandon(reason: string): void {
    this.lease.stop(reason);
    this.lease.close(this.decision.review_id);
  }

  /** Runs a tool at most once. `execute` says how it went; if it throws, that is its error. */
  async run(
    args: string,
    execute: () => Promise<ToolResult>,
    signal?: AbortSignal,
  ): Promise<ToolResult> {
    const answer = await this.start(args).catch(async (error: unknown) => {
      // Throwing at once would make the SDK cancel approved calls that are still running.
      await this.lease.waitForOpenCalls();
      throw error;
    });
    if (answer.action === "refuse") return { error: answer.message };
    if (answer.action === "replay") return answer;

    const isCutShort = () => signal?.aborted || this.lease.signal.aborted;
    let result: ToolResult;
    try {
      result = isCutShort()
        ? { error: "The call was cancelled before it began." }
        : await running.run(this, execute);
    } catch (error) {
      // A tool that was aborted midway may or may not have had its effect.
      if (signal?.aborted) this.abandon(`${this.decision.tool} was cut short. ${textOf(error)}`);
      else await this.finish({ error: textOf(error) });
      throw error;
    }
    await this.finish(result);
    return result;
  }
}
