import { expect, test } from "@playwright/test";

import type { Evidence } from "./evidence.ts";
import { withPostgres } from "./harness/postgres.ts";
import { runTrial } from "./harness/trial.ts";
import { RUNTIMES } from "./script.ts";
import { type Figure, figuresOf, tabulate } from "./verifier/figures.ts";
import { verify } from "./verifier/verify.ts";

const SIZE = {
  seed: process.env.CRASH_SEED || "1",
  runs: numberOption("CRASH_RUNS", 90, 60),
  kills: numberOption("CRASH_KILLS", 12, 6),
};

const MUST_HAPPEN: Figure[] = [
  "runs with a second pause",
  "runs with several calls in a pause",
  "approvals",
  "edits",
  "rejections",
  "workers killed mid-tool",
  "workers killed after a tool",
  "unknown outcomes",
  "resolutions replayed",
];

function numberOption(name: string, usual: number, least: number): number {
  const value = Number(process.env[name] || usual);
  if (Number.isInteger(value) && value >= least) return value;
  throw new Error(`${name} must be a whole number of at least ${least}.`);
}

function judge(evidence: Evidence): void {
  const { seed, drops, audit, runs, kills } = evidence;
  console.log({ seed, drops, "audit entries": audit.entries.length });
  console.table(tabulate(evidence, RUNTIMES));

  expect(verify(evidence), `objections with seed ${seed}`).toEqual([]);

  expect(runs.length).toBeGreaterThanOrEqual(SIZE.runs);
  expect(kills.length).toBeGreaterThanOrEqual(SIZE.kills);
  expect(drops.replies).toBeGreaterThan(0);
  for (const runtime of RUNTIMES) {
    const figures = figuresOf(evidence, runtime);
    expect(
      MUST_HAPPEN.filter((figure) => figures[figure] === 0),
      `missed on ${runtime}`,
    ).toEqual([]);
    if (runtime !== "built-in") expect(evidence.replays).toContain(runtime);
  }
}

test("the promises hold through crashes on SQLite", async ({}, { outputDir: folder }) => {
  judge(await runTrial({ ...SIZE, folder }));
});

test("the promises hold through crashes on PostgreSQL", async ({}, { outputDir: folder }) => {
  judge(await withPostgres((databaseUrl) => runTrial({ ...SIZE, folder, databaseUrl })));
});
