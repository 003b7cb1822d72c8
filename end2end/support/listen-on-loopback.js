// Preloaded into the reference MCP server, which would otherwise listen on every interface.
import { Server } from "node:http";
import { stdout } from "node:process";

const listen = Server.prototype.listen;

Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => {
    const { address, port } = this.address();
    stdout.write(`Listening on http://${address}:${port}\n`);
  });
};
