import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import type { Row } from "../table.ts";

/** A file that Kessai knows nothing of. Each tool adds `KIND NOTE` to it whenever it runs. */
export class Ledger {
  readonly path: string;

  /** It has a folder to itself, which the command tool's sandbox can write to. */
  constructor(parent: string) {
    mkdirSync(join(parent, "ledger"));
    this.path = join(parent, "ledger", "entries");
    writeFileSync(this.path, "");
  }

  /** Runs a tool that lives behind HTTP, and gives its result. */
  act(kind: string, json: string): string {
    const { note } = JSON.parse(json) as { note: string };
    appendFileSync(this.path, `${kind} ${note}\n`);
    return `did ${note}`;
  }

  entriesOf(row: Row): string[] {
    const entries = readFileSync(this.path, "utf8").split("\n");
    return entries.filter((entry) => entry.includes(` ${row.id}_`)).sort();
  }
}
