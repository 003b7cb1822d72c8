import { setTimeout as sleep } from "node:timers/promises";

import type { Run } from "../evidence.ts";

const RETRY_MS = 100;

/** Speaks to Kessai through the proxy, and repeats each request until it is answered. */
export class Client {
  constructor(
    private readonly proxyUrl: string,
    private readonly token: string,
    private readonly over: AbortSignal,
  ) {}

  /** Throws on a refusal, unless it is a conflict that the caller expects. */
  async request(
    path: string,
    body?: object,
    { key, mayConflict }: { key?: string; mayConflict?: boolean } = {},
  ): Promise<unknown> {
    const headers = new Headers({ authorization: `Bearer ${this.token}` });
    if (body) headers.set("content-type", "application/json");
    if (key) headers.set("idempotency-key", key);
    const init = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
    for (;;) {
      const reply = await fetch(`${this.proxyUrl}/harness/api/v1${path}`, init)
        .then(async (response) => ({ status: response.status, text: await response.text() }))
        .catch(() => undefined);
      if (reply && reply.status !== 503) {
        const { status, text } = reply;
        if (status < 300 || (status === 409 && mayConflict)) return JSON.parse(text);
        throw new Error(`${path}: ${status} ${text}`);
      }
      await sleep(RETRY_MS);
      this.over.throwIfAborted();
    }
  }

  async runs(status?: string): Promise<Run[]> {
    const query = new URLSearchParams({ limit: "200", ...(status && { status }) });
    const runs: Run[] = [];
    for (;;) {
      const page = (await this.request(`/runs?${query}`)) as { runs: Run[]; next_cursor?: string };
      runs.push(...page.runs);
      if (!page.next_cursor) return runs;
      query.set("cursor", page.next_cursor);
    }
  }
}
