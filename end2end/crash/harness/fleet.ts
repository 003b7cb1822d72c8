import { readFileSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";

import { Child } from "../../support/child.ts";
import { ADAPTER, BINARY } from "../../support/paths.ts";
import type { Runtime } from "../script.ts";
import { Random } from "./random.ts";
import { type Command, Victim } from "./victim.ts";

const WORKERS = resolve(import.meta.dirname, "../workers");
const PYTHON_ADAPTER = resolve(ADAPTER, "../python");
const SERVE = ["serve", "--listen", "127.0.0.1:0", "--lease-ttl", "2s", "--max-attempts", "3"];

export interface Urls {
  proxy: string;
  model: string;
  ledger: string;
}

function workerCommand(runtime: Runtime, env: Record<string, string>): Command {
  if (runtime === "python") {
    return {
      program: join(PYTHON_ADAPTER, ".venv/bin/python"),
      args: ["-u", join(WORKERS, "worker.py")],
      env: { ...env, PYTHONPATH: join(PYTHON_ADAPTER, "src") },
      ready: /^ready$/,
    };
  }
  // Evaluated in the adapter's folder, the worker imports the adapter and the SDK installed there.
  const args = ["--input-type=module", "--eval", readFileSync(join(WORKERS, "worker.js"), "utf8")];
  return { program: process.execPath, args, cwd: ADAPTER, env, ready: /^ready$/ };
}

/** The processes under test. */
export class Fleet {
  readonly #members: { runtime: Runtime; victim: Victim }[] = [];
  readonly #storage: string[];
  readonly #random: Random;

  constructor(
    seed: string,
    private readonly folder: string,
    private readonly databaseUrl: string | undefined,
  ) {
    this.#random = new Random(seed, "fleet");
    this.#storage = ["--data", join(folder, "data")];
    if (databaseUrl) this.#storage.push("--database-url", databaseUrl);
    // An uncaught error skips the trial's own clean-up, and a server would live on.
    process.once("exit", () => void this.killAll());
  }

  /** Runs a `kessai` command, and throws unless it succeeds. */
  async command(args: string[], input?: string): Promise<string> {
    return (await new Child(BINARY, [...args, ...this.#storage], { input }).succeeded()).trim();
  }

  async start(runtimes: readonly Runtime[], urls: Urls, token: string): Promise<void> {
    const workflows = join(this.folder, "workflows.toml");
    const template = await readFile(join(WORKERS, "workflows.toml"), "utf8");
    await writeFile(
      workflows,
      template.replace("MODEL_URL", urls.model).replace("LEDGER_URL", urls.ledger),
    );
    const args = [...SERVE, "--workflows", workflows, ...this.#storage];
    const server = { program: BINARY, args, env: {}, ready: /(?<=listening on )\S+/ };
    this.#add("built-in", this.databaseUrl ? 2 : 1, server);

    const { proxy, model, ledger } = urls;
    const env = { PROXY_URL: proxy, MODEL_URL: model, LEDGER_URL: ledger, KESSAI_TOKEN: token };
    for (const runtime of runtimes) {
      if (runtime !== "built-in") this.#add(runtime, 2, workerCommand(runtime, env));
    }
    await Promise.all(this.#members.map(({ victim }) => victim.start()));
    this.throwIfFailed();
  }

  /** Any process of this runtime that is up. The built-in runtime's processes are the servers. */
  any(runtime: Runtime): Victim | undefined {
    return this.#random.shuffled(this.#up().filter((up) => up.runtime === runtime))[0]?.victim;
  }

  find(caller: string | undefined): Victim | undefined {
    return this.#up().find(({ victim }) => victim.caller === caller)?.victim;
  }

  throwIfFailed(): void {
    for (const { victim } of this.#members) if (victim.failure) throw victim.failure;
  }

  async killAll(): Promise<void> {
    await Promise.all(this.#members.map(({ victim }) => victim.kill()));
  }

  async startOneServer(): Promise<void> {
    await this.#members.find(({ runtime }) => runtime === "built-in")?.victim.start();
    this.throwIfFailed();
  }

  #up() {
    return this.#members.filter(({ victim }) => victim.greeting !== undefined);
  }

  #add(runtime: Runtime, count: number, command: Command): void {
    const log = join(this.folder, "processes.log");
    for (let number = 1; number <= count; number++) {
      this.#members.push({ runtime, victim: new Victim(`${runtime}.${number}`, command, log) });
    }
  }
}
