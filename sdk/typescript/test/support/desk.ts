import { randomUUID } from "node:crypto";

import { inject, onTestFinished } from "vitest";

import { Kessai } from "../../src/index.js";
import type { Build, KessaiOptions, Run, RunOptions, Setup } from "../../src/index.js";
import type { AnyAgent } from "../../src/sdk.js";
import { startProxy } from "./http.js";
import { startServer } from "./server.js";
import type { Access } from "./server.js";

export const CHECKPOINT = /heartbeat \{"state"/;

export type Verdict = { verdict: "approve" | "reject"; arguments?: string; message?: string };
export const approve: Verdict = { verdict: "approve" };
export const reject = (message: string): Verdict => ({ verdict: "reject", message });
export const edit = (args: unknown): Verdict => ({ ...approve, arguments: JSON.stringify(args) });

export function defined<T>(value: T | undefined): T {
  if (value === undefined) throw new Error("Expected a value.");
  return value;
}

/** A promise with which a test holds something back, or learns that it has happened. */
export function latch() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

export function reviewer({ url, userToken }: Access) {
  const api = async <T>(path: string, body?: object): Promise<T> => {
    const response = await fetch(`${url}/api/v1${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${userToken}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
    if (!response.ok) throw new Error(await response.text());
    return (await response.json()) as T;
  };
  /** Gives the pending reviews the verdicts in order, and approves any others. */
  const decide = async (run: Pick<Run, "reviews">, ...verdicts: Verdict[]) => {
    const pending = run.reviews.filter((review) => review.status === "pending");
    for (const [index, { id, digest }] of pending.entries()) {
      await api(`/reviews/${id}/decision`, { digest, ...(verdicts[index] ?? approve) });
    }
  };
  /** Waits until the run ends, is stuck or pauses anew. */
  const next = (run: Run) => api<Run>(`/runs/${run.id}?wait=50&pauses=${run.pauses}`);
  return { api, decide, next };
}

export async function ownServer(...flags: string[]) {
  const server = await startServer(...flags);
  onTestFinished(() => server.stop());
  return server;
}

/** A workflow of its own, with the adapter on one side and a reviewer on the other. */
export async function openDesk(access = inject("access"), options: Partial<KessaiOptions> = {}) {
  const proxy = await startProxy(access.url);
  const errors: unknown[] = [];
  const workflow = randomUUID();
  const kessai = new Kessai({
    workflow,
    url: proxy.url,
    token: access.agentToken,
    onError: (error) => errors.push(error),
    ...options,
  });
  const person = reviewer(access);

  const park = async (agent: AnyAgent, settings: RunOptions<unknown, AnyAgent, unknown> = {}) =>
    defined((await kessai.run(agent, "Please help.", settings)).parked);

  const work = (build: Build | AnyAgent | Setup, concurrency?: number) => {
    const shutdown = new AbortController();
    const { signal } = shutdown;
    const done = kessai.work(typeof build === "function" ? build : () => build, {
      signal,
      concurrency,
    });
    const stop = () => {
      shutdown.abort();
      return done;
    };
    onTestFinished(stop);
    return stop;
  };

  /** Parks a run, decides its calls, and lets a worker take it as far as it goes. */
  const review = async (setup: AnyAgent | Setup, ...verdicts: Verdict[]) => {
    const { agent, ...settings } = "agent" in setup ? setup : { agent: setup };
    const run = await park(agent, settings);
    await person.decide(run, ...verdicts);
    work(setup);
    return person.next(run);
  };

  return { kessai, workflow, proxy, errors, park, work, review, ...person };
}

export const executions = (run: Run) => run.reviews.map(({ execution }) => execution?.status);
