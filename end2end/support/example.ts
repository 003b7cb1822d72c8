import { readFileSync } from "node:fs";
import { join } from "node:path";

import { Child } from "./child.ts";
import { ADAPTER } from "./paths.ts";
import type { Server } from "./server.ts";

/** The adapter's runnable example: the real Agents SDK with a scripted model. Build it first. */
export class Example {
  readonly #server: Server;
  readonly #processes: Child[] = [];

  constructor(server: Server) {
    this.#server = server;
  }

  /** Runs an npm script's command without npm, so that a kill reaches the process itself. */
  async start(script: "example:app" | "example:worker"): Promise<Child> {
    const { scripts } = JSON.parse(readFileSync(join(ADAPTER, "package.json"), "utf8")) as {
      scripts: Record<string, string | undefined>;
    };
    const [program, ...args] = scripts[script]?.split(" ") ?? [];
    if (program !== "node") throw new Error(`${script} is not a single node command`);
    const env = {
      KESSAI_URL: this.#server.url,
      KESSAI_TOKEN: await this.#server.agentToken(),
      OPENAI_AGENTS_DISABLE_TRACING: "1",
    };
    const child = new Child(process.execPath, args, { cwd: ADAPTER, env });
    this.#processes.push(child);
    return child;
  }

  async killAll(): Promise<void> {
    await Promise.all(this.#processes.map((child) => child.kill()));
  }
}
