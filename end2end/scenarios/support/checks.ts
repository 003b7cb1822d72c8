/** What must be true of a row's outcome, on every runtime. */

import { expect } from "@playwright/test";

import type { Row } from "../table.ts";
import { type Call, callsOf } from "./calls.ts";
import { conversationOf } from "./driver.ts";
import { answersTo, callIdOf, type Item, KINDS } from "./kinds.ts";
import { type RecordedReview, REVIEWER } from "./office.ts";
import type { Outcome } from "./play.ts";
import { answerOf, PREAMBLE } from "./script.ts";

const EXPIRY = "Nobody approved this call before its deadline";

export function checkRun(row: Row, { run, error }: Outcome): void {
  expect(error, "the app's error").toBeUndefined();
  const trips = row.guardrail === "trips";
  expect(run?.status, `the run's status (${run?.reason ?? "no reason"})`).toBe(
    trips ? "blocked" : "completed",
  );
  expect(run?.pauses).toBe(row.pauses.length);
  expect(run?.output).toBe(trips ? undefined : answerOf(row));
  const result = {
    stage: "output",
    name: "discretion",
    tripped: trips,
    output_info: { checked: true },
  };
  expect(run?.guardrails).toMatchObject(row.guardrail ? [result] : []);
}

/** Each allowed call ran once, as allowed, and not before its decision. Nothing else ran. */
export function checkLedger(row: Row, { ledgers }: Outcome): void {
  const entriesAfter = (decided: number): string[] =>
    callsOf(row)
      .flatMap(({ pause, kind, allowed }) =>
        allowed && pause <= decided ? `${kind} ${allowed}` : [],
      )
      .sort();
  const expected = [[], ...row.pauses.map((_, index) => entriesAfter(index + 1))];
  expect(ledgers, "the ledger at each pause and at the end").toEqual(expected);
}

export function checkReviews(row: Row, { run, refusals }: Outcome): void {
  const calls = callsOf(row);
  const reviews = run?.reviews ?? [];
  expect(reviews.map(({ call_id }) => call_id).sort()).toEqual(calls.map(({ id }) => id).sort());
  for (const call of calls)
    checkReview(
      call,
      reviews.find(({ call_id }) => call_id === call.id),
    );
  const refused = calls.filter(({ decision }) => decision === "refused edit");
  expect(refusals).toEqual(refused.map(() => expect.stringMatching(/422 .*cannot be edited/)));
}

function checkReview(call: Call, review?: RecordedReview): void {
  const { recordedAs, arguments: argumentsWith } = KINDS[call.kind];
  const expired = call.decision === "expire";
  expect(review).toMatchObject({
    kind: recordedAs,
    pause: call.pause,
    status: call.allowed ? "approved" : expired ? "expired" : "rejected",
    decision: { by: { name: expired ? "deadline" : REVIEWER } },
  });
  // An SDK may add its own fields to the model's, with their defaults.
  const read = (text = "{}") => (call.kind === "custom" ? { text } : (JSON.parse(text) as object));
  expect([read(review?.arguments)]).toMatchObject([read(argumentsWith(call.asked))]);
  const edit = call.decision === "edit" ? argumentsWith(call.edited) : undefined;
  expect(review?.decision?.arguments).toBe(edit);
  if (call.decision === "reject") expect(review?.decision?.message).toBe(call.rejection);

  expect(review?.execution?.status).toBe(call.allowed && "succeeded");
  if (call.allowed)
    expect(JSON.stringify(review?.execution?.output)).toContain(`did ${call.allowed}`);
}

export function checkModel(row: Row, { turns }: Outcome): void {
  const conversations = turns.map(({ conversation }) => conversation);
  const expected = Array.from({ length: row.pauses.length + 1 }, () => conversationOf(row));
  expect(conversations, "one request for each pause, and one for the answer").toEqual(expected);

  for (const [decided, { history }] of turns.entries()) {
    const calls = callsOf(row).filter(({ pause }) => pause <= decided);
    for (const call of calls) checkTold(row, call, history);
    const edits = calls.filter(({ decision }) => decision === "edit");
    const [, ...notices] = history.filter(({ role }) => role === "user").map(textOf);
    expect(notices, "one notice for each edit, and no other new user turn").toEqual(
      edits.map(({ edited }) => expect.stringMatching(`A reviewer (edited|changed).*${edited}`)),
    );
  }
}

function checkTold(row: Row, call: Call, history: Item[]): void {
  // A stored conversation keeps the call as the model made it.
  const note = row.conversation ? call.asked : (call.allowed ?? call.asked);
  expect(textOf(history.find((item) => callIdOf(item) === call.id))).toContain(note);

  const [answer] = answersTo(call.id, history);
  if (call.kind === "hosted_mcp") expect(answer?.approve).toBe(Boolean(call.allowed));
  if (call.allowed) {
    if (call.kind !== "hosted_mcp") expect(textOf(answer)).toContain(`did ${call.allowed}`);
  } else {
    // A computer call's result is a screenshot, so the reason is in an item of its own.
    const told = call.kind === "computer" ? history : answer;
    expect(textOf(told)).toContain(call.decision === "expire" ? EXPIRY : call.rejection);
  }
}

export function checkStream(row: Row, { text, turns }: Outcome): void {
  expect(text, "the stream").toBeTruthy();
  expect(turns[0]?.stream).toBe(true);
  // The built-in runtime streams none of a guarded agent's words before they have passed.
  if (row.guardrail) expect(text).not.toMatch(/confidential/);
  else expect(text).toContain(PREAMBLE);
}

/** JSON inside the item may spell a character as an escape. */
function textOf(item: unknown): string {
  return JSON.stringify(item ?? null).replace(/\\+u([0-9a-f]{4})/g, (_, code: string) =>
    String.fromCharCode(parseInt(code, 16)),
  );
}
