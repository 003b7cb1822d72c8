import { createHash } from "node:crypto";

/** Random numbers that depend only on the seed and the purpose, not on what else was drawn. */
export class Random {
  readonly #name: string;
  #draws = 0;

  constructor(seed: string, purpose: string) {
    this.#name = `${seed}/${purpose}`;
  }

  /** A whole number from 0 to `limit - 1`. */
  below(limit: number): number {
    const hash = createHash("sha256").update(`${this.#name}/${this.#draws++}`).digest();
    return hash.readUInt32BE() % limit;
  }

  percent(chance: number): boolean {
    return this.below(100) < chance;
  }

  pick<Item>(items: readonly [Item, ...Item[]]): Item {
    return items[this.below(items.length)] ?? items[0];
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const left = [...items];
    return items.flatMap(() => left.splice(this.below(left.length), 1));
  }
}
