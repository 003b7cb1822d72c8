import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

import { onTestFinished } from "vitest";

type Handler = (request: IncomingMessage, body: string, response: ServerResponse) => Promise<void>;

/** Serves on loopback until the test ends. A handler that throws cuts the connection. */
export async function listen(handle: Handler): Promise<string> {
  const server = createServer((request, response) => {
    text(request)
      .then((body) => handle(request, body, response))
      .catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export interface Fault {
  /** Tested against the path, a space and the body. */
  match: RegExp;
  /** `cut` and `reject` never reach Kessai. `lose-reply` does. A function changes the body. */
  effect: "cut" | "reject" | "lose-reply" | ((body: string) => string);
  times: number;
}

/** Stands between the adapter and Kessai, to count requests and to make them fail. */
export async function startProxy(target: string) {
  const faults: Fault[] = [];
  const seen: string[] = [];
  const events = new EventEmitter();

  const url = await listen(async (request, body, response) => {
    const line = `${request.url ?? ""} ${body}`;
    const fault = faults.find(({ match, times }) => times > 0 && match.test(line));
    if (fault) fault.times -= 1;
    const effect = fault?.effect;
    seen.push(line);
    events.emit("request");
    if (effect === "cut") throw new Error("cut");
    if (effect === "reject") return void response.writeHead(400).end("rejected by the test");

    const left = new AbortController();
    response.on("close", () => {
      left.abort();
    });
    const passed = ["authorization", "content-type", "idempotency-key"];
    const answer = await fetch(target + (request.url ?? ""), {
      method: request.method,
      headers: Object.entries(request.headers).flatMap(([name, value]): [string, string][] =>
        passed.includes(name) ? [[name, String(value)]] : [],
      ),
      body: (typeof effect === "function" ? effect(body) : body) || undefined,
      signal: left.signal,
    });
    const reply = await answer.text();
    if (effect === "lose-reply") throw new Error("lost");
    response.writeHead(answer.status).end(reply);
  });

  const requests = (match: RegExp) => seen.filter((line) => match.test(line));
  return {
    url,
    requests,
    inject(match: RegExp, effect: Fault["effect"], times = 1): Fault {
      const fault = { match, effect, times };
      faults.push(fault);
      return fault;
    },
    async until(match: RegExp, count = 1) {
      while (requests(match).length < count) await once(events, "request");
    },
  };
}
