import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { STATES } from "./paths.ts";

const EXPECTED = ".expected.json";

export interface PausedState {
  name: string;
  /** The pending calls, as the SDK itself reported them. */
  calls: { tool: string }[];
}

/** A state that a real SDK saved, such as `typescript/refund`. */
export function savedState(name: string): string {
  return readFileSync(join(STATES, `${name}.json`), "utf8");
}

/** A saved state in which each string that is a key of `replacements` is swapped for its value. */
export function rewrittenState(name: string, replacements: Record<string, string>): string {
  const swaps = new Map<unknown, string>(Object.entries(replacements));
  return JSON.stringify(JSON.parse(savedState(name), (_, old: unknown) => swaps.get(old) ?? old));
}

/** Every state of one SDK that has a pending call. */
export function pausedStates(sdk: "typescript" | "python"): PausedState[] {
  return readdirSync(join(STATES, sdk), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(EXPECTED))
    .map((file) => {
      const name = join(sdk, file.slice(0, -EXPECTED.length));
      const expected = JSON.parse(readFileSync(join(STATES, sdk, file), "utf8")) as {
        interruptions: PausedState["calls"];
      };
      return { name, calls: expected.interruptions };
    })
    .filter(({ calls }) => calls.length > 0);
}
