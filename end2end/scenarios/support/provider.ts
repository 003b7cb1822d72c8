import { EventEmitter, once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

import type { Row } from "../table.ts";
import { expires } from "./calls.ts";
import { answersTo, callIdOf, type Item } from "./kinds.ts";
import type { Ledger } from "./ledger.ts";
import { nextTurn } from "./script.ts";

interface Request {
  /** Each agent's instructions are its name. */
  instructions: string;
  input: Item[];
  conversation?: string;
  stream?: boolean;
}

/** One request of the clerk's, with the stored conversation put before its input. */
export interface Turn {
  history: Item[];
  conversation?: string;
  stream?: boolean;
}

/** A Responses API on loopback, with conversations and hosted MCP. It also serves the HTTP tool. */
export class Provider {
  url = "";
  readonly userAgents = new Set<string>();
  readonly #rows: Map<string, Row>;
  readonly #ledger: Ledger;
  readonly #turns = new Map<string, Turn[]>();
  readonly #conversations = new Map<string, Item[]>();
  readonly #signals = new EventEmitter();
  readonly #restarted = once(this.#signals, "restarted");
  readonly #server = createServer((request, response) => {
    this.#serve(request, response).catch((error: unknown) => {
      response.writeHead(400, { "content-type": "application/json" });
      response.end(JSON.stringify({ error: { message: String(error) } }));
    });
  });

  constructor(rows: Row[], ledger: Ledger) {
    this.#rows = new Map(rows.map((row) => [row.id, row]));
    this.#ledger = ledger;
  }

  async start(): Promise<void> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  stop(): void {
    this.#server.close().closeAllConnections();
  }

  turnsOf(row: Row): Turn[] {
    return this.#turns.get(row.id) ?? [];
  }

  /** A deadline does not wait for a restart, so a run that expires gets no answer until this. */
  noteRestart(): void {
    this.#signals.emit("restarted");
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await text(request);
    if (request.url === "/notes") {
      response.end(this.#ledger.act("http", body));
      return;
    }
    this.userAgents.add(request.headers["user-agent"] ?? "");
    const asked = JSON.parse(body) as Request;
    const history = [...(this.#conversations.get(asked.conversation ?? "") ?? []), ...asked.input];
    const row = this.#rows.get(/row\d+/.exec(JSON.stringify(history[0]))?.[0] ?? "");
    if (!row) throw new Error("The user's message is missing.");
    if (expires(row) && history.length > 1) await this.#restarted;
    if (!response.destroyed) send(response, this.#answer(row, history, asked), asked.stream);
  }

  #answer(row: Row, history: Item[], { instructions, conversation, stream }: Request): Item[] {
    if (instructions === "clerk") {
      this.#turns.set(row.id, [...this.turnsOf(row), { history, conversation, stream }]);
    }
    refuseBrokenHistory(history);
    const output = [...this.#runHostedCalls(history), ...nextTurn(row, instructions, history)];
    if (conversation) this.#conversations.set(conversation, [...history, ...output]);
    return output;
  }

  #runHostedCalls(history: Item[]): Item[] {
    const isDue = ({ type, id = "" }: Item): boolean =>
      type === "mcp_approval_request" &&
      answersTo(id, history).some(({ approve }) => approve) &&
      !history.some((item) => item.type === "mcp_call" && item.approval_request_id === id);
    return history.filter(isDue).map((request) => ({
      ...request,
      type: "mcp_call",
      id: `mcp_${request.id ?? ""}`,
      approval_request_id: request.id,
      output: this.#ledger.act("hosted_mcp", String(request.arguments)),
    }));
  }
}

/** The real API refuses a call that has no result, and an item that it is sent twice. */
function refuseBrokenHistory(history: Item[]): void {
  const ids = history.flatMap((item) => callIdOf(item) ?? []);
  for (const id of ids) {
    const [calls, results] = [ids.filter((other) => other === id), answersTo(id, history)];
    if (calls.length !== 1 || results.length !== 1) {
      throw new Error(`${id} has ${calls.length} calls and ${results.length} results.`);
    }
  }
}

function send(response: ServerResponse, output: Item[], isStreamed = false): void {
  const whole = {
    id: `resp_${crypto.randomUUID()}`,
    object: "response",
    status: "completed",
    output,
  };
  if (!isStreamed) {
    response.setHeader("content-type", "application/json").end(JSON.stringify(whole));
    return;
  }
  const events = [
    { type: "response.created", response: { ...whole, status: "in_progress", output: [] } },
    ...output.flatMap((item, output_index) => [
      ...wordsOf(item).map((delta) => ({
        type: "response.output_text.delta",
        output_index,
        delta,
      })),
      { type: "response.output_item.done", output_index, item },
    ]),
    { type: "response.completed", response: whole },
  ];
  response.setHeader("content-type", "text/event-stream");
  for (const event of events)
    response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  response.end();
}

function wordsOf({ content = [] }: Item): string[] {
  return (content as { text: string }[]).flatMap((part) => part.text.split(/(?<= )/));
}
