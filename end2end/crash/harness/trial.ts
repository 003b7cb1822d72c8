import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";

import type { Evidence } from "../evidence.ts";
import { type Runtime, RUNTIMES } from "../script.ts";
import { Chaos } from "./chaos.ts";
import { Client } from "./client.ts";
import { Fleet } from "./fleet.ts";
import { planKills } from "./kill-plan.ts";
import { Ledger } from "./ledger.ts";
import { listen } from "./loopback.ts";
import { scriptedModel } from "./model.ts";
import { Person } from "./person.ts";
import { FaultyProxy } from "./proxy.ts";
import { Traffic } from "./traffic.ts";

const EMAIL = "lead@example.com";
const STALL_MS = 120_000;

export interface Trial {
  seed: string;
  /** The least number of runs and of kills. Each runtime gets an equal share. */
  runs: number;
  kills: number;
  /** Gets the database, the ledger, the processes' log and the evidence. */
  folder: string;
  databaseUrl?: string;
  runtimes?: readonly Runtime[];
  hasJournal?: boolean;
}

/** Puts Kessai through crashes and collects the evidence. It judges nothing. */
export async function runTrial(trial: Trial): Promise<Evidence> {
  const { seed, folder, runtimes = RUNTIMES, hasJournal = true } = trial;
  const share = (total: number) => Math.ceil(total / runtimes.length);
  const plan = runtimes.flatMap((of) => planKills(seed, of, share(trial.runs), share(trial.kills)));
  await mkdir(folder, { recursive: true });

  const fleet = new Fleet(seed, folder, trial.databaseUrl);
  await fleet.command(["user", "add", EMAIL, "--role", "lead", "--password-stdin"], EMAIL + seed);
  const personToken = await fleet.command(["token", "create", "--user", EMAIL]);
  const agentToken = await fleet.command(["token", "create", "--agent", "crash-test"]);

  const chaos = new Chaos(seed, plan, fleet);
  const proxy = new FaultyProxy(fleet, chaos, hasJournal);
  const ledger = new Ledger(seed, join(folder, "ledger.jsonl"), chaos);
  const ports = {
    proxy: await listen(proxy.handle),
    model: await listen(scriptedModel(seed, chaos)),
    ledger: await listen(ledger.handle),
  };
  const stall = watchForStall(() => proxy.acknowledged.reviews.length);
  const over = new AbortController();
  const giveUp = AbortSignal.any([over.signal, stall]);
  const client = new Client(ports.proxy.url, agentToken, giveUp);
  const person = new Person(seed, new Client(ports.proxy.url, personToken, giveUp), ledger);

  try {
    const urls = { proxy: ports.proxy.url, model: ports.model.url, ledger: ports.ledger.url };
    await fleet.start(runtimes, urls, agentToken);
    const parts = { fleet, chaos, proxy, client, person };
    await new Traffic(parts, runtimes, share(trial.runs)).flow(stall);

    // What is judged has to come from storage, not from a survivor's memory.
    chaos.stop();
    await fleet.killAll();
    await fleet.startOneServer();
    const evidence: Evidence = {
      seed,
      runs: await client.runs(),
      audit: await readAudit(fleet),
      ledger: ledger.read(),
      decidedAt: person.decidedAt,
      acknowledged: proxy.acknowledged,
      replays: proxy.replays,
      kills: chaos.kills,
      drops: chaos.drops,
    };
    await writeFile(join(folder, "evidence.json"), JSON.stringify(evidence));
    return evidence;
  } finally {
    over.abort();
    chaos.stop();
    await fleet.killAll();
    for (const port of Object.values(ports)) port.close();
    // A server that could not start again is the cause of whatever else went wrong.
    fleet.throwIfFailed();
  }
}

function watchForStall(progress: () => number): AbortSignal {
  const stall = new AbortController();
  let seen = progress();
  const timer = setInterval(() => {
    if (progress() === seen) {
      stall.abort(new Error("The trial stopped making progress."));
      clearInterval(timer);
    }
    seen = progress();
  }, STALL_MS).unref();
  return stall.signal;
}

async function readAudit(fleet: Fleet): Promise<Evidence["audit"]> {
  const failure = await fleet.command(["audit", "verify"]).then(() => undefined, String);
  const lines = (await fleet.command(["audit", "export"])).split("\n");
  const entries = lines.map((line) => JSON.parse(line) as Evidence["audit"]["entries"][number]);
  return { failure, entries: entries.map(({ action, subject }) => ({ action, subject })) };
}
