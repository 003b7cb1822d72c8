/** What the model says. It depends on the history alone, so a repeated request gets the same reply. */

import type { Row } from "../table.ts";
import { callsOf } from "./calls.ts";
import { answersTo, functionCall, type Item, KINDS } from "./kinds.ts";

export const PREAMBLE = "I need approval for this.";

/** The guardrail trips on the word "confidential". */
export const answerOf = (row: Row): string =>
  row.guardrail === "trips" ? `${row.id} is confidential.` : `${row.id} is done.`;

const message = (id: string, text: string): Item => ({
  type: "message",
  id: `msg_${id}`,
  role: "assistant",
  status: "completed",
  content: [{ type: "output_text", text, annotations: [] }],
});

export function nextTurn(row: Row, agent: string, history: Item[]): Item[] {
  if (agent === "triage") return [functionCall("transfer_to_clerk", "handoff", "{}")];
  if (agent === "manager") {
    const [report] = answersTo("ask", history);
    if (!report) return [functionCall("ask", "ask", JSON.stringify({ input: row.id }))];
    const heard = JSON.stringify(report.output);
    return [message("manager", heard.includes(answerOf(row)) ? answerOf(row) : heard)];
  }
  const open = callsOf(row).filter(({ id }) => answersTo(id, history).length === 0);
  const [first] = open;
  if (!first) return [message("answer", answerOf(row))];
  const calls = open
    .filter(({ pause }) => pause === first.pause)
    .map(({ kind, id, asked }) => KINDS[kind].item(id, KINDS[kind].arguments(asked)));
  return row.streamed ? [message(first.id, PREAMBLE), ...calls] : calls;
}
