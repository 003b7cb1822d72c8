import { readFileSync } from "node:fs";
import { join } from "node:path";

import { Child } from "./child.ts";
import { ADAPTER } from "./paths.ts";

/** The adapter's runnable example: the real Agents SDK with a scripted model. Build it first. */
export class Example {
  readonly #env: Record<string, string>;
  readonly #processes: Child[] = [];

  constructor(url: string, token: string) {
    this.#env = { KESSAI_URL: url, KESSAI_TOKEN: token, OPENAI_AGENTS_DISABLE_TRACING: "1" };
  }

  /** Runs an npm script's command without npm, so that a kill reaches the process itself. */
  start(script: "example:app" | "example:worker"): Child {
    const { scripts } = JSON.parse(readFileSync(join(ADAPTER, "package.json"), "utf8")) as {
      scripts: Record<string, string | undefined>;
    };
    const [program, ...args] = scripts[script]?.split(" ") ?? [];
    if (program !== "node") throw new Error(`${script} is not a single node command`);
    const child = new Child(process.execPath, args, { cwd: ADAPTER, env: this.#env });
    this.#processes.push(child);
    return child;
  }

  async killAll(): Promise<void> {
    await Promise.all(this.#processes.map((child) => child.kill()));
  }
}
