import { setTimeout as sleep } from "node:timers/promises";

import type { Kill } from "../evidence.ts";
import type { Runtime } from "../script.ts";
import type { Fleet } from "./fleet.ts";
import type { Moment, PlannedKill } from "./kill-plan.ts";
import { Random } from "./random.ts";
import type { Victim } from "./victim.ts";

const DROP_PERCENT = 3;
const LONGEST_FUSE_MS = 50;

/** Kills processes and loses messages, and keeps count of both. */
export class Chaos {
  readonly kills: Kill[] = [];
  readonly drops: Record<string, number> = {};
  readonly #random: Random;
  readonly #armed = new Set<PlannedKill>();
  readonly #fuses = new Set<PlannedKill>();
  #unarmed: PlannedKill[];
  #isOver = false;

  constructor(
    seed: string,
    plan: PlannedKill[],
    private readonly fleet: Fleet,
  ) {
    this.#random = new Random(seed, "chaos");
    this.#unarmed = plan;
  }

  arm(runtime: Runtime, runs: number): void {
    for (const kill of this.#unarmed) {
      if (kill.runtime === runtime && kill.afterRuns <= runs) this.#armed.add(kill);
    }
    this.#unarmed = this.#unarmed.filter((kill) => !this.#armed.has(kill));
  }

  owesKills(runtime: Runtime): boolean {
    const owed = [...this.#unarmed, ...this.#armed, ...this.#fuses];
    return owed.some((kill) => kill.runtime === runtime);
  }

  shouldDrop(what: string): boolean {
    if (!this.#random.percent(DROP_PERCENT)) return false;
    this.drops[what] = (this.drops[what] ?? 0) + 1;
    return true;
  }

  /**
   * Carries out a kill that waits for this moment. The message that marks the moment is held
   * until the victim is dead, so the kill lands there however busy the machine is.
   */
  async reach(moment: Moment, runtime: Runtime, worker?: string, server?: string): Promise<void> {
    for (const kill of this.#armed) {
      if (kill.runtime !== runtime) continue;
      if (kill.moment === "any time") void this.#lightFuse(kill);
      if (kill.moment !== moment) continue;
      const caller = kill.victim === "worker" ? worker : server;
      const victim = caller ? this.fleet.find(caller) : this.fleet.any("built-in");
      if (victim) return this.#strike(kill, victim);
    }
  }

  /** From now on nothing is killed or started again. */
  stop(): void {
    this.#isOver = true;
  }

  /** Holds no message, so that the kill can land inside a transaction or a write. */
  async #lightFuse(kill: PlannedKill): Promise<void> {
    this.#armed.delete(kill);
    this.#fuses.add(kill);
    await sleep(this.#random.below(LONGEST_FUSE_MS));
    this.#fuses.delete(kill);
    const victim = this.fleet.any(kill.victim === "server" ? "built-in" : kill.runtime);
    if (victim) await this.#strike(kill, victim);
    else this.#armed.add(kill);
  }

  async #strike(kill: PlannedKill, victim: Victim): Promise<void> {
    if (this.#isOver) return;
    this.#armed.delete(kill);
    this.kills.push(kill);
    await victim.kill();
    this.#revive(victim);
  }

  #revive(victim: Victim): void {
    if (!this.#isOver) void victim.start();
  }
}
