import type { Decision, Row } from "../table.ts";
import type { Kind } from "./kinds.ts";

/** One gated call of a row. It carries a note, which its tool writes to the ledger. */
export interface Call {
  id: string;
  kind: Kind;
  /** From 1. */
  pause: number;
  decision: Decision;
  /** The model's note. */
  asked: string;
  /** The note that a reviewer who edits puts in its place. */
  edited: string;
  /** The note with which the tool must run, if it may run. */
  allowed?: string;
  rejection: string;
}

export function callsOf(row: Row): Call[] {
  return row.pauses.flatMap((decisions, before) =>
    decisions.map((decision, index) => {
      const id = `${row.id}_${before + 1}_${index}`;
      const kind = row.kinds[index % row.kinds.length];
      if (!kind) throw new Error(`${row.title} has no kind`);
      // Not ASCII, since each SDK fingerprints a call's text in its own way.
      const [asked, edited] = [`${id} asked 依頼`, `${id} edited 決裁`];
      const allowed = { approve: asked, "refused edit": asked, edit: edited }[decision as string];
      const rejection = `${id} needs a receipt.`;
      return { id, kind, pause: before + 1, decision, asked, edited, allowed, rejection };
    }),
  );
}

export const expires = (row: Row): boolean => row.pauses.flat().includes("expire");
