// All that a trial hands to the verifier.

import type { Payment, Runtime } from "./script.ts";

export interface Execution {
  status: string;
  output?: string;
  error?: string;
  resolved_by?: string;
}

export interface Review {
  id: string;
  workflow: Runtime;
  status: string;
  pause: number;
  arguments: string;
  digest: string;
  decision?: { verdict: string; arguments?: string };
  execution?: Execution;
}

export interface Run {
  id: string;
  workflow: Runtime;
  status: string;
  metadata: { name: string };
  reviews: Review[];
  output?: string;
  reason?: string;
}

/** One execution of the tool. */
export interface LedgerEntry {
  payment: Payment;
  /** The review under which the tool believed that it ran. */
  reviewId?: string;
  receipt: string;
  at: number;
}

/** Successful replies to writes, whether or not they reached the caller. */
export interface Acknowledged {
  runs: Run[];
  reviews: Review[];
  results: { reviewId: string; execution: Execution }[];
}

export interface Kill {
  runtime: Runtime;
  moment: string;
  victim: "worker" | "server";
}

export interface Evidence {
  seed: string;
  ledger: LedgerEntry[];
  /** By reference, when the person first sent a decision, on the ledger's clock. */
  decidedAt: Record<string, number>;
  acknowledged: Acknowledged;
  /** What a freshly started server reports at the end. */
  runs: Run[];
  audit: { failure?: string; entries: { action: string; subject: string }[] };
  kills: Kill[];
  /** How many messages were lost, by kind. */
  drops: Record<string, number>;
  /** The runtime of each `start` that the server answered with `replay`. */
  replays: Runtime[];
}

export const referenceOf = (review: Review) => (JSON.parse(review.arguments) as Payment).reference;

export const hasEnded = ({ status }: Run) =>
  ["completed", "blocked", "failed", "cancelled"].includes(status);
