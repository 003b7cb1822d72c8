import { fileURLToPath } from "node:url";

import { getAllMcpTools, MCPServerStdio } from "@openai/agents";
import type { FunctionTool } from "@openai/agents";
import { expect, onTestFinished, test } from "vitest";

import { call, scripted } from "./support/agents.js";
import { CHECKPOINT, edit, executions, openDesk } from "./support/desk.js";

async function connect(name: string) {
  const args = [fileURLToPath(new URL("support/mcp-server.js", import.meta.url))];
  const server = new MCPServerStdio({
    name,
    command: process.execPath,
    args,
    clientSessionTimeoutSeconds: 50,
  });
  await server.connect();
  onTestFinished(() => server.close());
  const tools = (await getAllMcpTools([server])) as FunctionTool[];
  for (const tool of tools) tool.needsApproval = async () => true;
  const turns = [[call("add", { amount: 10 })], [call("add", { amount: 1 }, "call_2")]];
  return {
    total: () => server.callTool("add", { amount: 0 }),
    ...scripted("Worker", tools, ...turns),
  };
}

test("local MCP calls are edited, journalled and made once", async () => {
  const { agent, model, total } = await connect("ledger");
  const desk = await openDesk();
  desk.proxy.inject(CHECKPOINT, "reject");
  const paused = await desk.review(agent, edit({ amount: 7 }));
  expect(model.heard).toContain("The total is 7.");
  await desk.decide(paused);
  expect(executions(await desk.next(paused))).toEqual(["succeeded", "succeeded"]);
  expect(await total()).toMatchObject([{ text: "The total is 8." }]);
});

test("an approved call does not go to another server with the same tool", async () => {
  const [first, other] = await Promise.all([connect("ledger"), connect("another")]);
  const desk = await openDesk();
  const parked = await desk.park(first.agent);
  await desk.decide(parked);
  desk.work(other.agent);
  expect((await desk.next(parked)).reason).toContain("no longer belongs to the same MCP server");
  expect(await other.total()).toMatchObject([{ text: "The total is 0." }]);
});
