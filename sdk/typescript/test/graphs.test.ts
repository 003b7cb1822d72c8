import { expect, test } from "vitest";

import { reviewId } from "../src/index.js";
import {
  call,
  failOnce,
  manager,
  refundCall,
  refundTool,
  scripted,
  support,
} from "./support/agents.js";
import { approve, CHECKPOINT, executions, openDesk, reject } from "./support/desk.js";

const ask = (name: string, callId: string) => call(name, { input: "Go." }, callId);

test("the top agent can pause after a nested one has", async () => {
  const inner = support();
  const tools = [inner.agent.asTool({ toolName: "ask" }), inner.refund];
  const { agent } = scripted("Manager", tools, [ask("ask", "call_0")], [refundCall(2)]);
  const desk = await openDesk();
  const paused = await desk.review(agent);
  expect(paused.reviews.map((review) => review.agent)).toEqual(["Support", "Manager"]);
  await desk.decide(paused);
  expect((await desk.next(paused)).status).toBe("completed");
  expect(inner.ledger).toEqual([10, 2]);
});

test("a call three agents deep, all with one call id, runs once through a retry", async () => {
  const { agent, ledger } = support();
  const middle = manager("Lead", agent, { onStream: () => undefined }).agent;
  const desk = await openDesk();
  desk.proxy.inject(CHECKPOINT, "reject");
  const run = await desk.review(manager("Director", manager("Manager", middle).agent).agent);
  expect(run.status).toBe("completed");
  expect(desk.proxy.requests(/\/start /)).toHaveLength(2);
  expect(ledger).toEqual([10]);
});

test("agents with the same tool, call id and arguments are decided apart", async () => {
  const { refund, ledger } = refundTool();
  const left = scripted("Left", [refund], [refundCall()]);
  const right = scripted("Right", [refund], [refundCall()]);
  const tools = [left.agent.asTool({}), right.agent.asTool({})];
  const { agent } = scripted("Manager", tools, [ask("Left", "a"), ask("Right", "b")]);
  const run = await (await openDesk()).review(agent, reject("Not you."), approve);
  expect(executions(run)).toEqual([undefined, "succeeded"]);
  expect(ledger).toEqual([10]);
  expect(left.model.heard).toContain("Not you.");
  expect(right.model.heard).toContain("Refunded 10.");
});

test("an approval does not cover a later nested call with the same id and arguments", async () => {
  const inner = support();
  const tools = [inner.agent.asTool({ toolName: "ask" })];
  const outer = scripted("Manager", tools, [ask("ask", "a")], [ask("ask", "b")]);
  const desk = await openDesk();
  const run = await desk.review(outer.agent);
  expect(run.status).toBe("completed");
  expect(inner.ledger).toEqual([10]);
  expect(inner.model.heard).toContain("that approval is spent");
});

test("a gated agent is journalled, and may pause for a gated call of its own", async () => {
  const { agent, ledger } = support();
  const desk = await openDesk();
  const paused = await desk.review(manager("Manager", agent, { needsApproval: true }).agent);
  expect(paused.reviews.map((review) => review.tool)).toEqual(["ask", "refund"]);
  expect(ledger).toEqual([]);

  await desk.decide(paused);
  const run = await desk.next(paused);
  expect(run.status).toBe("completed");
  expect(executions(run)).toEqual(["succeeded", "succeeded"]);
  expect(ledger).toEqual([10]);
});

test("a gated agent's own tools neither get its review id nor fail it", async () => {
  const ids: unknown[] = [];
  const execute = () => {
    ids.push(reviewId());
    throw new Error("It broke.");
  };
  const { agent } = support({ needsApproval: false, execute });
  const run = await (
    await openDesk()
  ).review(manager("Manager", agent, { needsApproval: true }).agent);
  expect(run.reviews[0]?.execution).toMatchObject({ status: "succeeded", output: "Done." });
  expect(ids).toEqual([undefined]);
});

test("a gated agent whose pause was not stored is not started again", async () => {
  const inner = support();
  const outer = manager("Manager", inner.agent, { needsApproval: true });
  const desk = await openDesk();
  desk.proxy.inject(/settle \{"outcome":"paused"/, () => '{"outcome":"released"}');
  const run = await desk.review(outer.agent);
  expect(run.status).toBe("completed");
  expect(inner.model.inputs).toHaveLength(1);
  expect(outer.model.heard).toContain("its progress was lost");
});

test("an outage of a nested agent's model releases the run", async () => {
  const inner = support();
  const outer = manager("Manager", inner.agent);
  const desk = await openDesk();
  const parked = await desk.park(outer.agent);
  await desk.decide(parked);
  failOnce(inner.model);
  desk.work(outer.agent);
  expect((await desk.next(parked)).status).toBe("completed");
  expect(desk.proxy.requests(/"released".*model is unavailable/)).toHaveLength(1);
  expect(inner.ledger).toEqual([10]);
  expect(outer.model.heard).not.toContain("error");
});
