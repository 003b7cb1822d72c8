import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { type Driver, mcpCommand, type Scene, type Start } from "./driver.ts";
import type { Office } from "./office.ts";

/** The runtime inside the server. A fresh process is the server, killed and started again. */
export class BuiltInDriver implements Driver {
  readonly serveFlags: string[];
  readonly #offices: Office[];

  constructor(scene: Scene) {
    const path = join(scene.folder, "workflows.toml");
    const workflows = readFileSync(join(import.meta.dirname, "workflows.toml"), "utf8")
      .replaceAll("MODEL_URL", scene.modelUrl)
      .replace('["MCP_COMMAND"]', () => JSON.stringify(mcpCommand(scene)));
    writeFileSync(path, workflows);
    this.serveFlags = ["--workflows", path];
    this.#offices = scene.offices;
  }

  async begin(): Promise<Record<string, Start>> {
    const starts: Record<string, Start> = {};
    for (const office of this.#offices) {
      for (const { id, entry, guardrail } of office.rows) {
        const workflow = entry ?? (guardrail ? "guarded" : "clerk");
        starts[id] = { runId: (await office.app.createRun({ workflow, input: id })).id };
      }
    }
    return starts;
  }

  async renew(): Promise<void> {
    await Promise.all(this.#offices.map(({ server }) => server.kill()));
    for (const { server } of this.#offices) await server.start();
  }

  /** The events begin with all that has happened, and go on until the run ends. */
  async follow({ server, agentToken }: Office, runId: string): Promise<string> {
    const response = await fetch(`${server.url}/api/v1/runs/${runId}/events`, {
      headers: { authorization: `Bearer ${agentToken}` },
      signal: AbortSignal.timeout(60_000),
    });
    return response.text();
  }
}
