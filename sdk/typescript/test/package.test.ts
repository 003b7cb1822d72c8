import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { afterAll, beforeAll, expect, inject, test } from "vitest";

import manifest from "../package.json" with { type: "json" };
import type { Review, Run } from "../src/index.js";
import { approve, reject, reviewer } from "./support/desk.js";
import { programs } from "./support/processes.js";

const root = join(import.meta.dirname, "..");
const project = await mkdtemp(join(tmpdir(), "kessai-app-"));
const { run, start } = programs(project, inject("access"));
const { api, decide } = reviewer(inject("access"));

beforeAll(async () => {
  // `npm test` has built the package, and other tests are using that build.
  const tarball = await run("npm", "pack", root, "--ignore-scripts", "--silent");
  await writeFile(join(project, "package.json"), '{"type": "module"}');
  const tested = manifest.devDependencies;
  const others = (["@openai/agents", "zod", "@types/node"] as const).map(
    (name) => `${name}@${tested[name]}`,
  );
  await run("npm", "install", "--prefer-offline", "--no-audit", `./${tarball}`, ...others);
  await cp(join(project, "node_modules/kessai/example"), project, { recursive: true });
}, 300_000);

afterAll(() => rm(project, { recursive: true }));

test("the installed example parks, and a fresh worker acts on each decision", async () => {
  const reviews = [];
  for (const verdict of [approve, reject("Ask for a photo.")]) {
    const url = new URL(await run(process.execPath, "app.js"));
    const review = await api<Review>(url.pathname);
    await decide({ reviews: [review] }, verdict);
    reviews.push(review);
  }

  const worker = start("worker.js");
  const runs = await Promise.all(reviews.map(({ run_id }) => api<Run>(`/runs/${run_id}?wait=50`)));
  expect(runs.map(({ output }) => output)).toEqual([
    'About your refund: "Refunded 120 for order A-1042."',
    'About your refund: "Ask for a photo."',
  ]);
  expect(await worker.stop()).toBe(0);
  expect(await worker.output).toBe("refund ran: 120 for order A-1042\n");
});

test("the README's samples fit the installed types", async () => {
  const readme = await readFile(join(root, "README.md"), "utf8");
  const samples = [...readme.matchAll(/```ts\n(.*?)```/gs)].map(([, code]) => code);
  const givens = `
    import { Agent, tool, type Session } from "@openai/agents";
    import { z } from "zod";
    declare const agent: Agent, signal: AbortSignal, after: string;
    declare function sessionFor(customer: string): Session;
    declare function save(...values: unknown[]): Promise<void>;
    declare const shop: Record<"order" | "refund", (...values: unknown[]) => Promise<string>>;
  `;
  expect(samples).not.toEqual([]);
  await writeFile(join(project, "readme.ts"), [givens, ...samples].join("\n"));
  const flags = "--noEmit --strict --skipLibCheck --module nodenext --target es2023".split(" ");
  const tsc = join(root, "node_modules/typescript/bin/tsc");
  await expect(run(process.execPath, tsc, ...flags, "readme.ts")).resolves.toBe("");
}, 180_000);
