import { setTimeout as sleep } from "node:timers/promises";

import { hasEnded, type Run } from "../evidence.ts";
import type { Runtime } from "../script.ts";
import type { Chaos } from "./chaos.ts";
import type { Client } from "./client.ts";
import type { Fleet } from "./fleet.ts";
import type { Person } from "./person.ts";
import type { FaultyProxy } from "./proxy.ts";

const OPEN_RUNS_PER_RUNTIME = 12;
const POLL_MS = 100;

interface Parts {
  fleet: Fleet;
  chaos: Chaos;
  proxy: FaultyProxy;
  client: Client;
  person: Person;
}

/** Begins runs and brings them before the person, until every run and kill is done. */
export class Traffic {
  readonly #begun = new Map<Runtime, number>();
  /** The runs that are being parked, by name, and those that the person is busy with, by id. */
  readonly #busy = new Map<string, Runtime | "person">();
  #failure: Error | undefined;

  constructor(
    private readonly parts: Parts,
    private readonly runtimes: readonly Runtime[],
    private readonly runsEach: number,
  ) {}

  async flow(stalled: AbortSignal): Promise<void> {
    const { fleet, client, person } = this.parts;
    const isOpen = (run: Run) => !hasEnded(run) && !person.hasGivenUpOn(run);
    while (!stalled.aborted) {
      fleet.throwIfFailed();
      if (this.#failure) throw this.#failure;
      const lists = ["paused", "ready", "running", "stuck"].map((status) => client.runs(status));
      const open = (await Promise.all(lists)).flat().filter(isOpen);
      const wanting = this.runtimes.filter((runtime) => this.#wantsRuns(runtime));
      // A run can slip between the four lists, so the full list has the last word.
      const looksDone = open.length + wanting.length + this.#busy.size === 0;
      if (looksDone && !(await client.runs()).some(isOpen)) return;

      for (const run of open) {
        if (!this.#busy.has(run.id)) this.#track(run.id, "person", person.attendTo(run));
      }
      for (const runtime of wanting) this.#topUp(runtime, open);
      await sleep(POLL_MS);
    }
  }

  /** Runs go on past their number while a kill still waits for its moment. */
  #wantsRuns(runtime: Runtime): boolean {
    const { chaos, proxy } = this.parts;
    chaos.arm(runtime, proxy.runsOf(runtime));
    return proxy.runsOf(runtime) < this.runsEach || chaos.owesKills(runtime);
  }

  #topUp(runtime: Runtime, open: Run[]): void {
    const taken = [...open.map(({ workflow }) => workflow), ...this.#busy.values()];
    const room = OPEN_RUNS_PER_RUNTIME - taken.filter((by) => by === runtime).length;
    for (let added = 0; added < room; added++) {
      const app = this.parts.fleet.any(runtime);
      if (!app) return;
      const number = (this.#begun.get(runtime) ?? 0) + 1;
      this.#begun.set(runtime, number);
      const name = `${runtime}/${number}`;
      this.#track(name, runtime, runtime === "built-in" ? this.#startBuiltIn(name) : app.ask(name));
    }
  }

  #startBuiltIn(name: string): Promise<unknown> {
    const run = { workflow: "built-in", input: name, metadata: { name } };
    return this.parts.client.request("/runs", run, { key: name });
  }

  #track(key: string, by: Runtime | "person", task: Promise<unknown>): void {
    this.#busy.set(key, by);
    void task
      .catch((error: unknown) => (this.#failure ??= error as Error))
      .finally(() => this.#busy.delete(key));
  }
}
