import { appendFileSync, readFileSync, writeFileSync } from "node:fs";

import type { LedgerEntry } from "../evidence.ts";
import { type Payment, runtimeOf, scriptedCall } from "../script.ts";
import type { Chaos } from "./chaos.ts";
import type { Handler } from "./loopback.ts";

/** What the tool acts on. It appends every request to a file, and never removes a repetition. */
export class Ledger {
  #count = 0;

  constructor(
    private readonly seed: string,
    private readonly file: string,
    private readonly chaos: Chaos,
  ) {
    writeFileSync(file, "");
  }

  readonly handle: Handler = async ({ headers }, body) => {
    const payment = JSON.parse(body) as Payment;
    const receipt = `Receipt ${++this.#count}.`;
    const { "idempotency-key": reviewId, "x-caller": caller } = headers as Record<string, string>;
    const entry: LedgerEntry = { payment, reviewId, receipt, at: performance.now() };
    appendFileSync(this.file, `${JSON.stringify(entry)}\n`);

    const runtime = runtimeOf(payment.reference);
    const server = runtime === "built-in" ? caller : undefined;
    await this.chaos.reach("mid-tool", runtime, caller, server);
    if (this.chaos.shouldDrop("ledger replies")) return undefined;
    return scriptedCall(this.seed, payment.reference)?.isDeclined
      ? { status: 402, body: "Declined.", type: "text/plain" }
      : { status: 200, body: receipt, type: "text/plain" };
  };

  read(): LedgerEntry[] {
    const lines = readFileSync(this.file, "utf8").split("\n").slice(0, -1);
    return lines.map((line) => JSON.parse(line) as LedgerEntry);
  }
}
