import { expect } from "@playwright/test";

import { RunEvents } from "./events.ts";

export interface Review {
  id: string;
  run_id: string;
  workflow: string;
  status: string;
  agent?: string;
  tool: string;
  kind: string;
  arguments: string;
  digest: string;
  decision?: { by: { name: string }; message?: string };
}

export interface Run {
  id: string;
  version?: string;
  status: string;
  reviews: Review[];
  output?: unknown;
  reason?: string;
}

/** A client of `/api/v1`, with which tests set a scene and check what was recorded. */
export class Api {
  readonly #url: string;
  readonly #token: string;

  constructor(url: string, token: string) {
    this.#url = url;
    this.#token = token;
  }

  /** Posts `body` if there is one, and throws on a refusal. */
  async request<Answer>(path: string, body?: object): Promise<Answer> {
    const response = await fetch(`${this.#url}/api/v1${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${this.#token}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
    return (await response.json()) as Answer;
  }

  /** Creates a run from any fields of `POST /runs`. */
  createRun(fields: object): Promise<Run> {
    return this.request("/runs", { workflow: "support", ...fields });
  }

  run(id: string): Promise<Run> {
    return this.request(`/runs/${id}`);
  }

  /** Waits until a run has this status. */
  async reached({ id }: Pick<Run, "id">, status: string): Promise<Run> {
    await expect.poll(() => this.run(id), { intervals: [50] }).toMatchObject({ status });
    return this.run(id);
  }

  /** Waits until a run pauses, and gives its first pending review. */
  async pending(run: Pick<Run, "id">): Promise<Review> {
    const { reviews } = await this.reached(run, "paused");
    const review = reviews.find(({ status }) => status === "pending");
    if (!review) throw new Error("the run has no pending review");
    return review;
  }

  /** Follows a run's event stream. */
  events({ id }: Pick<Run, "id">): Promise<RunEvents> {
    return RunEvents.open(`${this.#url}/api/v1/runs/${id}/events`, this.#token);
  }

  /** Parks a run, and gives its first review. */
  async park(fields: object): Promise<Review> {
    const [review] = (await this.createRun(fields)).reviews;
    if (!review) throw new Error("the run has no review");
    return review;
  }

  /** Parks one call, a refund unless `call` says otherwise, with an opaque state. */
  parkCall(call: object = {}, run: object = {}): Promise<Review> {
    const calls = [{ tool: "issue_refund", arguments: { order: "A-1", amount: 480 }, ...call }];
    return this.park({ format: "opaque", state: "paused", calls, ...run });
  }

  review({ id }: Review): Promise<Review> {
    return this.request(`/reviews/${id}`);
  }

  /** Needs a person's token. */
  decide({ id, digest }: Review, verdict: "approve" | "reject", message?: string): Promise<Review> {
    return this.request(`/reviews/${id}/decision`, { verdict, digest, message });
  }

  /** Leases the review's run as a worker would, and gives the lease's path. */
  async lease(review: Review, version?: string): Promise<string> {
    const { leases } = await this.request<{ leases: { id: string; run_id: string }[] }>("/leases", {
      workflow: review.workflow,
      version,
    });
    const lease = leases.find(({ run_id }) => run_id === review.run_id);
    if (!lease) throw new Error("the run was not offered");
    return `/leases/${lease.id}`;
  }

  startCall(lease: string, { id, arguments: text }: Review): Promise<object> {
    return this.request(`${lease}/calls/${id}/start`, { arguments: text, nonce: id });
  }

  /** Does a worker's part for an approved call: reports the tool's result, and settles the run. */
  async work(review: Review, result: object, settlement: object, version?: string): Promise<void> {
    const lease = await this.lease(review, version);
    await this.startCall(lease, review);
    await this.request(`${lease}/calls/${review.id}/finish`, result);
    await this.request(`${lease}/settle`, settlement);
  }
}
