import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

let total = 0;
const server = new McpServer({ name: "ledger", version: "1.0.0" });
server.registerTool("add", { inputSchema: { amount: z.number() } }, ({ amount }) => {
  total += amount;
  return { content: [{ type: "text", text: `The total is ${total}.` }] };
});
await server.connect(new StdioServerTransport());
