// Judges a trial from its evidence and the seed's script alone.

import { isDeepStrictEqual as same } from "node:util";

import { type Evidence, hasEnded, referenceOf, type Review, type Run } from "../evidence.ts";
import { rejectionOf, scriptedCall, scriptOf } from "../script.ts";

const CHECKS = {
  "executed twice": executedTwice,
  "executed without approval": executedWithoutApproval,
  "executed with other arguments": executedWithOtherArguments,
  "acknowledged but lost": acknowledgedButLost,
  "parked twice": parkedTwice,
  "neither completed nor visibly stuck": unfinished,
  "wrong result": wrongResults,
  "audit broken": auditBroken,
};

/** Every objection, each beginning with the name of its check. */
export function verify(evidence: Evidence): string[] {
  return Object.entries(CHECKS).flatMap(([name, check]) =>
    [...check(evidence)].map((finding) => `${name}: ${finding}`),
  );
}

const reviewsById = (runs: Run[]) =>
  new Map(runs.flatMap(({ reviews }) => reviews).map((review) => [review.id, review]));

function* repeated(keys: string[]): Generator<string> {
  const seen = new Set<string>();
  for (const key of keys) {
    if (seen.has(key)) yield key;
    seen.add(key);
  }
}

function executedTwice({ ledger }: Evidence): Generator<string> {
  return repeated(ledger.map(({ payment }) => payment.reference));
}

function parkedTwice({ runs }: Evidence): Generator<string> {
  return repeated(runs.map(({ metadata }) => metadata.name));
}

function* executedWithoutApproval({ seed, ledger, decidedAt, runs }: Evidence): Generator<string> {
  const reviews = reviewsById(runs);
  for (const { payment, reviewId = "", at } of ledger) {
    const { reference } = payment;
    const review = reviews.get(reviewId);
    if (!scriptedCall(seed, reference)?.allowed) yield `${reference} was not to be approved`;
    else if (at < (decidedAt[reference] ?? Infinity)) yield `${reference} ran before its decision`;
    else if (review?.status !== "approved" || referenceOf(review) !== reference) {
      yield `${reference} ran under ${reviewId}, which is not its approved review`;
    }
  }
}

function* executedWithOtherArguments({ seed, ledger }: Evidence): Generator<string> {
  for (const { payment } of ledger) {
    const allowed = scriptedCall(seed, payment.reference)?.allowed;
    if (allowed && !same(payment, allowed)) yield JSON.stringify({ payment, allowed });
  }
}

function* acknowledgedButLost({ acknowledged, runs }: Evidence): Generator<string> {
  const stored = new Map(runs.map((run) => [run.id, run]));
  for (const then of acknowledged.runs) {
    const now = stored.get(then.id);
    if (!now) yield `the run ${then.metadata.name}`;
    else if (hasEnded(then) && !same([then.status, then.output], [now.status, now.output])) {
      yield `the end of ${then.metadata.name}`;
    }
  }

  const reviews = reviewsById(runs);
  for (const then of acknowledged.runs.flatMap((run) => run.reviews).concat(acknowledged.reviews)) {
    const [now, reference] = [reviews.get(then.id), referenceOf(then)];
    if (now?.digest !== then.digest) yield `the pause of ${reference}`;
    else if (then.decision && !same(then.decision, now.decision)) {
      yield `the decision on ${reference}`;
    } else if (then.execution?.resolved_by && !same(then.execution, now.execution)) {
      yield `the resolution of ${reference}`;
    }
  }
  for (const { reviewId, execution } of acknowledged.results) {
    if (!same(execution, reviews.get(reviewId)?.execution)) yield `the result of ${reviewId}`;
  }
}

/** No script fails or trips a guardrail, so any end but `completed` was caused by a crash. */
function* unfinished({ runs }: Evidence): Generator<string> {
  for (const { status, reason, metadata } of runs) {
    const isAccountedFor = status === "completed" || (status === "stuck" && reason);
    if (!isAccountedFor) yield `${metadata.name} is ${status} (${reason ?? "no reason given"})`;
  }
}

/** In a completed run, the script, the ledger, the journal and the model must all agree. */
function* wrongResults({ seed, runs, ledger }: Evidence): Generator<string> {
  const receipts = new Map(ledger.map(({ payment, receipt }) => [payment.reference, receipt]));
  for (const { metadata, reviews, output } of runs.filter(({ status }) => status === "completed")) {
    const calls = scriptOf(seed, metadata.name).flat();
    const told = JSON.parse(output ?? "[]") as [string, string][];
    if (reviews.length !== calls.length || told.length !== calls.length) {
      yield `${metadata.name} has ${reviews.length} reviews and ${told.length} results for ${calls.length} calls`;
    }
    for (const { callId, asked, allowed } of calls) {
      const { reference } = asked;
      const review = reviews.find((candidate) => referenceOf(candidate) === reference);
      const due = allowed ? journalled(review, receipts.get(reference)) : rejectionOf(reference);
      const heard = told.find(([id]) => id === callId)?.[1];
      if (!due) yield `${reference} is journalled as ${JSON.stringify(review?.execution)}`;
      else if (!heard?.includes(due))
        yield `of ${reference}, the model heard "${heard ?? ""}", not "${due}"`;
    }
  }
}

/** An approved call's recorded result, unless it has none or claims a receipt that is not its own. */
function journalled(review: Review | undefined, receipt: string | undefined): string | undefined {
  const { output, error } = review?.execution ?? {};
  return error ?? (receipt && output?.endsWith(receipt) ? output : undefined);
}

function* auditBroken({ audit, runs, ledger }: Evidence): Generator<string> {
  if (audit.failure !== undefined) yield audit.failure;
  const counts = new Map<string, number>();
  for (const { action, subject } of audit.entries) {
    counts.set(`${action} ${subject}`, (counts.get(`${action} ${subject}`) ?? 0) + 1);
  }
  const decided = [...reviewsById(runs).values()].filter(({ decision }) => decision);
  const dueOnce = [
    ...decided.map(({ status, id }) => `review.${status} ${id}`),
    ...ledger.map(({ reviewId = "" }) => `execution.started ${reviewId}`),
  ];
  for (const entry of dueOnce) {
    if (counts.get(entry) !== 1) yield `${counts.get(entry) ?? 0} entries for ${entry}`;
  }
}
