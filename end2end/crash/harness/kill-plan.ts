import type { Kill } from "../evidence.ts";
import type { Runtime } from "../script.ts";
import { Random } from "./random.ts";

export type Moment =
  | "after park"
  | "after decision"
  | "after lease"
  | "after start"
  | "mid-tool"
  | "after finish"
  | "mid-model"
  | "before settle"
  | "after settle"
  | "any time";

type Strike = readonly [Moment, Kill["victim"]];

export interface PlannedKill extends Kill {
  moment: Moment;
  /** How many runs of its runtime are acknowledged before it begins to wait for its moment. */
  afterRuns: number;
}

const ADAPTER_MOMENTS: Moment[] = [
  "after park",
  "after lease",
  "after start",
  "mid-tool",
  "after finish",
  "mid-model",
  "before settle",
  "after settle",
  "any time",
];

/** `first` comes first whatever the seed, so that even a short trial has unknowns and replays. */
const ADAPTER = {
  first: [
    ["mid-tool", "worker"],
    ["after finish", "worker"],
  ] as Strike[],
  deck: ADAPTER_MOMENTS.flatMap((moment): Strike[] => [
    [moment, "worker"],
    [moment, "server"],
  ]).concat([["after decision", "server"]]),
};

/** Its worker is the server, and its leases pass no proxy. */
const BUILT_IN = {
  first: [
    ["mid-tool", "server"],
    ["mid-model", "server"],
  ] as Strike[],
  deck: (["after park", "after decision", "mid-tool", "mid-model", "any time"] as const).map(
    (moment): Strike => [moment, "server"],
  ),
};

/** One runtime's kills, spread evenly over its runs. */
export function planKills(seed: string, runtime: Runtime, runs: number, kills: number) {
  const random = new Random(seed, `kills of ${runtime}`);
  const { first, deck } = runtime === "built-in" ? BUILT_IN : ADAPTER;
  const strikes = [...first];
  while (strikes.length < kills) strikes.push(...random.shuffled([...first, ...deck]));
  return strikes.slice(0, kills).map(([moment, victim], index): PlannedKill => {
    const afterRuns = Math.floor((index * runs + random.below(runs)) / kills);
    return { runtime, moment, victim, afterRuns };
  });
}
