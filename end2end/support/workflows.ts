import { writeFile } from "node:fs/promises";
import { join } from "node:path";

import type { Model } from "./model.ts";
import type { Launch, Server } from "./server.ts";

/** A workflow file in a folder of its own. */
export class Workflows {
  readonly folder: string;
  readonly #server: Server;
  readonly #model: Model;

  constructor(folder: string, server: Server, model: Model) {
    this.folder = folder;
    this.#server = server;
    this.#model = model;
  }

  /** Serves the workflow `support`, whose agent `clerk` is declared in `tables`. */
  serve(tables: string, launch?: Launch): Promise<void> {
    const rest = `
      [workflows.support]
      agent = "clerk"

      [models.default]
      name = "scripted"
      base_url = "${this.#model.url}"`;
    return this.serveFile(tables + rest, launch);
  }

  /** Kills the server and starts it on this file. Throws its complaint if it does not start. */
  async serveFile(text: string, { flags = [], env }: Launch = {}): Promise<void> {
    const file = join(this.folder, "workflows.toml");
    await writeFile(file, text);
    await this.#server.restart({ flags: ["--workflows", file, ...flags], env });
  }
}

/** The tables of a clerk whose one tool, `refund`, posts to the shop and so needs approval. */
export function refundClerk(shopUrl: string, toolKeys = ""): string {
  return `
    [agents.clerk]
    instructions = "You refund orders."
    tools = ["refund"]

    [tools.refund]
    http = { method = "POST", url = "${shopUrl}/refunds" }
    parameters.properties.amount.type = "integer"
    ${toolKeys}`;
}
