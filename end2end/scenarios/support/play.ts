/** Plays all of a runtime's rows side by side, so that they share a few processes. */

import { join } from "node:path";

import { type Row, table } from "../table.ts";
import { callsOf, expires } from "./calls.ts";
import type { Driver, Start } from "./driver.ts";
import { Ledger } from "./ledger.ts";
import { Office, type RecordedRun } from "./office.ts";
import { Provider, type Turn } from "./provider.ts";
import type { Runtime } from "./runtimes.ts";

/** All that was observed of one row. */
export interface Outcome extends Start {
  run?: RecordedRun;
  /** The row's entries before each pause was decided, and at the very end. */
  ledgers: string[][];
  refusals: string[];
  turns: Turn[];
}

export interface Recording {
  outcomes: Record<string, Outcome>;
  userAgents: string[];
}

interface Part {
  row: Row;
  office: Office;
  outcome: Outcome;
}

export async function play(runtime: Runtime, folder: string): Promise<Recording> {
  const rows = table(runtime.gaps).filter(({ gap }) => !gap);
  const ledger = new Ledger(folder);
  const provider = new Provider(rows, ledger);
  await provider.start();
  const offices: Office[] = [];
  const driver = runtime.driver({ folder, ledger: ledger.path, modelUrl: provider.url, offices });
  // A server has one deadline, and no row that is decided should race it.
  const [decided, expiring] = [rows.filter((row) => !expires(row)), rows.filter(expires)];
  offices.push(
    new Office(decided, join(folder, "patient"), driver.serveFlags),
    new Office(expiring, join(folder, "hasty"), [...driver.serveFlags, "--deadline", "2s"]),
  );

  try {
    for (const office of offices) await office.open();
    const starts = await driver.begin();
    const parts = offices.flatMap((office) =>
      office.rows.map((row): Part => {
        return {
          row,
          office,
          outcome: { ...starts[row.id], ledgers: [], refusals: [], turns: [] },
        };
      }),
    );
    await Promise.all(parts.map((part) => observe(part, 0)));

    for (let pause = 1; pause <= Math.max(...rows.map((row) => row.pauses.length)); pause++) {
      await driver.renew();
      provider.noteRestart();
      const paused = parts.filter(({ row }) => pause <= row.pauses.length);
      for (const { row, outcome } of paused) outcome.ledgers.push(ledger.entriesOf(row));
      await Promise.all(paused.map((part) => resume(part, pause, driver)));
    }

    for (const { row, outcome } of parts) {
      outcome.ledgers.push(ledger.entriesOf(row));
      outcome.turns = provider.turnsOf(row);
    }
    await Promise.all(offices.map(({ server }) => server.command(["audit", "verify"])));
    const outcomes = Object.fromEntries(parts.map(({ row, outcome }) => [row.id, outcome]));
    return { outcomes, userAgents: [...provider.userAgents] };
  } finally {
    await driver.stop?.();
    await Promise.allSettled(offices.map(async ({ server }) => server.kill()));
    provider.stop();
  }
}

async function observe({ office, outcome }: Part, pauses: number): Promise<void> {
  if (outcome.runId) outcome.run = await office.runAfter(outcome.runId, pauses);
}

/** A row that has gone wrong is left as it is, for its test to report. */
async function resume(part: Part, pause: number, driver: Driver): Promise<void> {
  const { row, office, outcome } = part;
  if (outcome.run?.pauses !== pause) return;
  const isFollowed = row.streamed && pause === row.pauses.length;
  const streamed = isFollowed ? driver.follow?.(office, outcome.run.id) : undefined;
  for (const review of outcome.run.reviews.filter(({ status }) => status === "pending")) {
    const call = callsOf(row).find(({ id }) => id === review.call_id);
    if (call) outcome.refusals.push(...(await office.decide(review, call)));
  }
  await observe(part, pause);
  outcome.text ??= await streamed;
}
