import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

import { expect } from "@playwright/test";

/** A request that waits for the test's answer. */
export class Exchange {
  readonly request: IncomingMessage;
  readonly body: string;
  readonly response: ServerResponse;

  constructor(request: IncomingMessage, body: string, response: ServerResponse) {
    this.request = request;
    this.body = body;
    this.response = response;
  }

  /** Such as `GET /orders/1`. */
  get line(): string {
    return [this.request.method, this.request.url].join(" ");
  }

  answer(json: unknown, status = 200): void {
    this.response.writeHead(status, { "content-type": "application/json" });
    this.response.end(JSON.stringify(json));
  }
}

/** A loopback HTTP server that hands its requests to the test, in order. */
export class Endpoint {
  /** While this is set, every request gets a 503 and is not recorded. */
  isDown = false;
  readonly received: Exchange[] = [];
  #taken = 0;
  readonly #server = createServer((request, response) => {
    void text(request).then((body) => {
      const exchange = new Exchange(request, body, response);
      if (this.isDown) exchange.answer({ error: { message: "down for repairs" } }, 503);
      else this.received.push(exchange);
    });
  });

  static async listen(): Promise<Endpoint> {
    const endpoint = new Endpoint();
    await once(endpoint.#server.listen(0, "127.0.0.1"), "listening");
    return endpoint;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  async next(): Promise<Exchange> {
    const index = this.#taken++;
    await expect
      .poll(() => this.received.length, { message: "requests received", intervals: [20] })
      .toBeGreaterThan(index);
    return this.received[index] as Exchange;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }
}
