/** The MCP server of every runtime. Its argument is the ledger's path. */

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

import { act } from "./ledger.js";

const [ledger = ""] = process.argv.slice(2);
const server = new McpServer({ name: "notes", version: "1.0.0" });
server.registerTool("mcp_note", { inputSchema: { note: z.string() } }, ({ note }) => ({
  content: [{ type: "text", text: act(ledger, "mcp", note) }],
}));
await server.connect(new StdioServerTransport());
