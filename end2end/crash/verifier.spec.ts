import assert from "node:assert";

import { expect, test } from "@playwright/test";

import type { Evidence } from "./evidence.ts";
import { runTrial } from "./harness/trial.ts";
import { verify } from "./verifier/verify.ts";

function first<Item>(items: Item[]): Item {
  assert(items[0] !== undefined);
  return items[0];
}

const reviewsOf = ({ runs }: Evidence) => runs.flatMap(({ reviews }) => reviews);

const FORGERIES: [objection: RegExp, forge: (evidence: Evidence) => unknown][] = [
  [/^executed with other arguments/, ({ ledger }) => (first(ledger).payment.amount += 1)],
  [/^executed without approval: .* before its decision/, ({ ledger }) => (first(ledger).at = 0)],
  [
    /^executed without approval: .* not to be approved/,
    (evidence) => {
      const rejected = first(reviewsOf(evidence).filter(({ status }) => status === "rejected"));
      Object.assign(first(evidence.ledger).payment, JSON.parse(rejected.arguments));
    },
  ],
  [/^acknowledged but lost: the run/, ({ runs }) => runs.pop()],
  [/^acknowledged but lost: the pause/, ({ runs }) => first(runs).reviews.pop()],
  [/^acknowledged but lost: the decision/, (of) => delete first(reviewsOf(of)).decision],
  [/^parked twice/, ({ runs }) => runs.push({ ...first(runs), id: "another" })],
  [/^neither completed nor visibly stuck/, ({ runs }) => (first(runs).status = "running")],
  [/^wrong result: .* is journalled as/, (evidence) => (evidence.ledger = [])],
  [/^wrong result: .* the model heard/, ({ runs }) => (first(runs).output = "[]")],
  [/^audit broken: a gap/, ({ audit }) => (audit.failure = "a gap")],
  [/^audit broken: 0 entries/, ({ audit }) => (audit.entries = [])],
];

test("without the journal, the verifier finds calls that ran twice", async ({}, { outputDir }) => {
  const size = { seed: "1", runs: 4, kills: 2, folder: outputDir };
  const evidence = await runTrial({ ...size, runtimes: ["typescript"], hasJournal: false });

  expect(verify(evidence)).toContainEqual(expect.stringMatching(/^executed twice: typescript/));
});

test("the verifier objects to each forgery of sound evidence", async ({}, { outputDir }) => {
  const size = { seed: "1", runs: 8, kills: 0, folder: outputDir };
  const sound = await runTrial({ ...size, runtimes: ["built-in"] });
  expect(verify(sound)).toEqual([]);

  for (const [objection, forge] of FORGERIES) {
    const forged = structuredClone(sound);
    forge(forged);
    expect(verify(forged)).toContainEqual(expect.stringMatching(objection));
  }
});
