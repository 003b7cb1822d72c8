import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

import { KessaiError } from "../client.js";
import type { Client } from "../client.js";
import { textOf } from "../json.js";
import type { Lease, Settlement } from "../wire.js";

const MAX_REASON_LENGTH = 1000;

/** Keeps a lease alive, and decides when the work on it must stop. */
export class HeldLease {
  /** Why the lease will be released. Once it is set, no more of the run is saved. */
  stopReason: string | undefined;

  readonly #work = new AbortController();
  readonly #held = new AbortController();
  readonly #openCalls = new Set<string>();
  readonly #ttlMs: number;
  readonly #expiry: NodeJS.Timeout;
  readonly #idleWaiters: (() => void)[] = [];

  constructor(
    readonly client: Client,
    readonly granted: Lease,
  ) {
    setMaxListeners(0, this.#work.signal, this.#held.signal);
    this.#ttlMs = granted.ttl_seconds * 1000;
    this.#expiry = setTimeout(() => {
      this.#lose(new KessaiError("The lease could not be renewed in time."));
    }, this.#ttlMs);
    this.#beat().catch((error: unknown) => {
      this.#lose(error);
    });
  }

  /** Aborts the agent's run. */
  get signal(): AbortSignal {
    return this.#work.signal;
  }

  get hasOpenCalls(): boolean {
    return this.#openCalls.size > 0;
  }

  /** Aborts the run as soon as no approved call is open, so that no outcome becomes unknown. */
  stop(reason: string): void {
    this.stopReason ??= reason;
    if (!this.hasOpenCalls) this.#work.abort(new Error(this.stopReason));
  }

  throwIfStopped(): void {
    if (this.stopReason !== undefined) throw new Error(this.stopReason);
  }

  open(reviewId: string): void {
    this.#openCalls.add(reviewId);
  }

  close(reviewId: string): void {
    this.#openCalls.delete(reviewId);
    if (this.stopReason !== undefined) this.stop(this.stopReason);
    if (!this.hasOpenCalls) for (const wake of this.#idleWaiters.splice(0)) wake();
  }

  /** Waits one lease term at most, since a tool that has timed out may never return. */
  async waitForOpenCalls(): Promise<void> {
    if (!this.hasOpenCalls) return;
    await new Promise<void>((resolve) => {
      this.#idleWaiters.push(resolve);
      setTimeout(resolve, this.#ttlMs).unref();
    });
  }

  /** Repeats the request for as long as the lease is held. */
  async post<Answer>(path: string, body: object): Promise<Answer> {
    const options = { body, signal: this.#held.signal };
    try {
      return await this.client.request<Answer>(`/leases/${this.granted.id}${path}`, options);
    } catch (error) {
      if (error instanceof KessaiError && error.code === "lease_lost") this.#lose(error);
      throw error;
    }
  }

  /** With a state, this is also a checkpoint. */
  async renew(state?: string): Promise<void> {
    await this.post("/heartbeat", { state });
    if (!this.#held.signal.aborted) this.#expiry.refresh();
  }

  async settle(settlement: Settlement): Promise<void> {
    try {
      await this.#settle(settlement);
    } catch (error) {
      const isRefusal = error instanceof KessaiError && [413, 422].includes(error.status ?? 0);
      if (!isRefusal) throw error;
      await this.#settle({ outcome: "released", reason: textOf(error) });
    } finally {
      this.#end();
    }
  }

  async #settle(settlement: Settlement): Promise<void> {
    const reason = "reason" in settlement ? settlement.reason : undefined;
    const body = { ...settlement, reason: reason?.slice(0, MAX_REASON_LENGTH).toWellFormed() };
    await this.post("/settle", body);
  }

  async #beat(): Promise<never> {
    for (;;) {
      await sleep(this.#ttlMs / 3, undefined, { signal: this.#held.signal });
      await this.renew();
    }
  }

  #lose(error: unknown): void {
    if (this.#held.signal.aborted) return;
    this.stopReason ??= textOf(error);
    this.#work.abort(error);
    this.#end(error);
  }

  #end(reason?: unknown): void {
    clearTimeout(this.#expiry);
    this.#held.abort(reason);
  }
}
