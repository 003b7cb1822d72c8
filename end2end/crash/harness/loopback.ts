import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Reply {
  status: number;
  body: string;
  type?: string;
}

/** Without a reply, the connection is cut. `hungUp` aborts when the caller goes away. */
export type Handler = (
  request: IncomingMessage,
  body: string,
  hungUp: AbortSignal,
) => Promise<Reply | undefined>;

export interface Loopback {
  url: string;
  close(): void;
}

export async function listen(handle: Handler): Promise<Loopback> {
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const hangUp = new AbortController();
    response.on("close", () => {
      if (!response.writableEnded) hangUp.abort();
    });
    void text(request).then(
      async (body) => {
        const reply = await handle(request, body, hangUp.signal);
        if (!reply) return void response.destroy();
        response.writeHead(reply.status, { "content-type": reply.type ?? "application/json" });
        response.end(reply.body);
      },
      // The caller was killed while it sent the request.
      () => response.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.close().closeAllConnections();
    },
  };
}
