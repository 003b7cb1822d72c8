// What the model asks for and what the person answers. The seed and a run's name fix both.

import { Random } from "./harness/random.ts";

/** Each is also the name of its workflow. */
export const RUNTIMES = ["typescript", "python", "built-in"] as const;
export type Runtime = (typeof RUNTIMES)[number];

export interface Payment {
  /** Such as `python/17/1/0`: the run's name, the pause, and the place in that pause. */
  reference: string;
  amount: number;
}

export interface ScriptedCall {
  /** Unique only within its run. */
  callId: string;
  asked: Payment;
  answer: "approve" | "edit" | "reject";
  /** The only arguments with which the tool may run. */
  allowed?: Payment;
  /** The ledger records the attempt and answers with an error. */
  isDeclined: boolean;
}

/** A run's calls, pause by pause. Its name, such as `python/17`, is also its input. */
export function scriptOf(seed: string, run: string): ScriptedCall[][] {
  const random = new Random(seed, run);
  return Array.from({ length: random.pick([1, 1, 1, 2, 2, 3]) }, (_, pause) =>
    Array.from({ length: random.pick([1, 1, 2, 3]) }, (_, place) => {
      const asked = { reference: `${run}/${pause}/${place}`, amount: 1 + random.below(999) };
      const answer = random.pick(["approve", "approve", "edit", "reject"] as const);
      const edited = { ...asked, amount: asked.amount + 1000 };
      const allowed = { approve: asked, edit: edited, reject: undefined }[answer];
      const isDeclined = random.percent(10);
      return { callId: `call_${pause}_${place}`, asked, answer, allowed, isDeclined };
    }),
  );
}

export function scriptedCall(seed: string, reference: string): ScriptedCall | undefined {
  const calls = scriptOf(seed, reference.split("/", 2).join("/")).flat();
  return calls.find(({ asked }) => asked.reference === reference);
}

export const runtimeOf = (name: string) => name.split("/")[0] as Runtime;
export const rejectionOf = (reference: string) => `Do not pay ${reference}.`;
