import { writeFile } from "node:fs/promises";
import { join } from "node:path";

import type { Child } from "../../support/child.ts";
import { conversationOf, type Driver, mcpCommand, type Scene, type Start } from "./driver.ts";

/** An app on an Agents SDK. One process parks every row and exits; others work until killed. */
export class SdkDriver implements Driver {
  readonly serveFlags = [];
  readonly #scene: Scene;
  readonly #launch: (args: string[]) => Child;
  readonly #plan: string;
  #process?: Child;

  constructor(scene: Scene, launch: (args: string[]) => Child) {
    this.#scene = scene;
    this.#launch = launch;
    this.#plan = join(scene.folder, "plan.json");
  }

  async begin(): Promise<Record<string, Start>> {
    const { ledger, modelUrl, offices } = this.#scene;
    const queues = offices.map(({ server, agentToken, rows }) => ({
      url: server.url,
      token: agentToken,
      jobs: rows.map((row) => ({
        id: row.id,
        entry: row.entry ?? "clerk",
        guarded: Boolean(row.guardrail),
        streamed: Boolean(row.streamed),
        conversation: conversationOf(row),
      })),
    }));
    const plan = { ledger, modelUrl, mcpCommand: mcpCommand(this.#scene), queues };
    await writeFile(this.#plan, JSON.stringify(plan));
    this.#process = this.#launch(["park", this.#plan]);
    return JSON.parse(await this.#process.succeeded()) as Record<string, Start>;
  }

  async renew(): Promise<void> {
    await this.stop();
    this.#process = this.#launch(["work", this.#plan]);
    await this.#process.printed(/^working$/m);
  }

  async stop(): Promise<void> {
    await this.#process?.kill();
  }
}
