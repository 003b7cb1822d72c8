import { LONG_POLL_SECONDS } from "../client.js";
import type { Client } from "../client.js";
import type { Lease } from "../wire.js";
import { HeldLease } from "./lease.js";
import { resume } from "./resume.js";
import type { Build } from "./resume.js";

const MAX_LEASES_PER_REQUEST = 100;

export interface WorkOptions {
  /** How many runs to advance at once. 8 by default. */
  concurrency?: number;
  /** Stops the worker. Approved calls that have begun are let finish; then leases are released. */
  signal?: AbortSignal;
}

export async function work(
  client: Client,
  workflow: { workflow: string; version?: string },
  build: Build,
  { concurrency = 8, signal }: WorkOptions,
): Promise<void> {
  if (!Number.isInteger(concurrency) || concurrency < 1) {
    throw new RangeError("concurrency must be a whole number of at least 1.");
  }
  const active = new Map<HeldLease, Promise<void>>();
  const stopAll = () => {
    for (const lease of active.keys()) lease.stop("Its worker was shut down.");
  };
  signal?.addEventListener("abort", stopAll);

  try {
    while (!signal?.aborted) {
      if (active.size >= concurrency) {
        await Promise.race(active.values());
        continue;
      }
      const max = Math.min(concurrency - active.size, MAX_LEASES_PER_REQUEST);
      const body = { ...workflow, max, wait: LONG_POLL_SECONDS };
      const { leases } = await client.request<{ leases: Lease[] }>("/leases", { body, signal });
      for (const lease of leases.map((granted) => new HeldLease(client, granted))) {
        const done = resume(lease, build).catch(client.report);
        active.set(
          lease,
          done.finally(() => active.delete(lease)),
        );
      }
    }
  } catch (error) {
    if (!signal?.aborted) throw error;
  } finally {
    signal?.removeEventListener("abort", stopAll);
    stopAll();
    await Promise.all(active.values());
  }
}
