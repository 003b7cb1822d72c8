import { appendFileSync } from "node:fs";

/**
 * Records what a tool received, and gives the tool's result.
 * @param {string} ledger
 * @param {string} kind
 * @param {string} note
 */
export function act(ledger, kind, note) {
  appendFileSync(ledger, `${kind} ${note}\n`);
  return `did ${note}`;
}
