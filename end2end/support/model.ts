import type { Endpoint, Exchange } from "./endpoint.ts";

interface ChatRequest {
  model: string;
  messages: { role: string; content: string | null }[];
  tools?: { function: { name: string; description: string; parameters: object } }[];
}

/** One request to the model, and the means to stream its reply. */
export class Turn {
  readonly request: ChatRequest;
  readonly exchange: Exchange;

  constructor(exchange: Exchange) {
    this.exchange = exchange;
    this.request = JSON.parse(exchange.body) as ChatRequest;
  }

  get instructions(): string | null | undefined {
    return this.request.messages.find(({ role }) => role === "system")?.content;
  }

  /** What the model was told last: the input, or a tool's result. */
  get heard(): string {
    return this.request.messages.at(-1)?.content ?? "";
  }

  /** Sends a piece of text, and leaves the reply open. */
  write(content: string): void {
    this.#send({ content }, null);
  }

  say(content: string): void {
    this.#send({ content }, "stop");
  }

  call(name: string, args: object = {}): void {
    const id = `call_${this.request.messages.length}`;
    const call = { index: 0, id, function: { name, arguments: JSON.stringify(args) } };
    this.#send({ tool_calls: [call] }, "tool_calls");
  }

  #send(delta: object, finish_reason: string | null): void {
    const { response } = this.exchange;
    if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(
      `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`,
    );
    if (finish_reason) response.end("data: [DONE]\n\n");
  }
}

/** A Chat Completions server. The test takes each turn, so nothing happens before it is ready. */
export class Model {
  readonly endpoint: Endpoint;

  constructor(endpoint: Endpoint) {
    this.endpoint = endpoint;
  }

  get url(): string {
    return `${this.endpoint.url}/v1`;
  }

  async next(): Promise<Turn> {
    return new Turn(await this.endpoint.next());
  }

  /** Answers the next request with a text, and gives what the model had been told last. */
  async say(text: string): Promise<string> {
    const turn = await this.next();
    turn.say(text);
    return turn.heard;
  }

  /** Answers the next request with a call, and gives what the model had been told last. */
  async call(tool: string, args?: object): Promise<string> {
    const turn = await this.next();
    turn.call(tool, args);
    return turn.heard;
  }
}
