import { once } from "node:events";

import { setTraceProcessors, setTracingDisabled } from "@openai/agents";
import { expect, onTestFinished, test } from "vitest";

import { support } from "./support/agents.js";
import { CHECKPOINT, defined, edit, executions, openDesk, ownServer } from "./support/desk.js";

test("lost replies are repeated unchanged, and the tool runs once", async () => {
  const { agent, ledger } = support();
  const desk = await openDesk();
  const routes = [/\/runs /, /\/start /, /\/finish /, /\/settle /];
  for (const route of routes) desk.proxy.inject(route, "lose-reply");
  const run = await desk.review(agent);
  await desk.proxy.until(/\/settle /, 2);

  expect(run.status).toBe("completed");
  expect(ledger).toEqual([10]);
  for (const [first, ...repeats] of routes.map(desk.proxy.requests))
    expect(repeats).toEqual([first]);
  const { runs } = await desk.api<{ runs: { workflow: string }[] }>("/runs?limit=200");
  expect(runs.filter(({ workflow }) => workflow === desk.workflow)).toHaveLength(1);
});

test("a tool does not run while Kessai cannot be reached", async () => {
  const { agent, ledger } = support();
  const desk = await openDesk((await ownServer("--lease-ttl", "2s", "--max-attempts", "1")).access);
  desk.proxy.inject(/\/leases\//, "cut", Infinity);
  const run = await desk.review(agent);
  expect(run.status).toBe("stuck");
  expect(desk.proxy.requests(/\/start /)).not.toEqual([]);
  expect(ledger).toEqual([]);
});

test("a result is still delivered after the lease is lost, and frees the run", async () => {
  const desk = await openDesk((await ownServer("--lease-ttl", "2s")).access);
  const outage = desk.proxy.inject(/\/(finish|heartbeat) /, "cut", Infinity);
  const { agent, model, ledger } = support();
  const stuck = await desk.review(agent);
  expect(executions(stuck)).toEqual(["unknown"]);

  outage.times = 0;
  await desk.proxy.until(/"completed"/);
  expect(executions(await desk.kessai.wait(stuck.id))).toEqual(["succeeded"]);
  expect(ledger).toEqual([10]);
  expect(model.heard).toContain("Refunded 10.");
});

test("a tool that its timeout cut short has an unknown outcome", async () => {
  const { agent } = support({
    timeoutMs: 2000,
    execute: async (_args, _context, details) => {
      await once(defined(details?.signal), "abort");
      details?.signal?.throwIfAborted();
    },
  });
  const run = await (await openDesk()).review(agent);
  expect(run.status).toBe("stuck");
  expect(executions(run)).toEqual(["unknown"]);
});

test("a failure is replayed as the model first heard it", async () => {
  const { agent, model, ledger } = support({
    execute: () => Promise.reject(new Error("Card expired")),
    errorFunction: (_context, error) => `Failed with ${String(error)}`,
  });
  const desk = await openDesk();
  desk.proxy.inject(CHECKPOINT, "reject");
  const run = await desk.review(agent);
  expect(run.reviews[0]?.execution).toMatchObject({
    status: "failed",
    error: "Failed with Error: Card expired",
  });
  expect(ledger).toEqual([10]);
  expect(model.heard).toContain("Failed with Error: Card expired");
});

test("an exception that the SDK lets through fails both the call and the run", async () => {
  const { agent } = support({
    execute: () => Promise.reject(new Error("Card expired \ud83d")),
    errorFunction: null,
  });
  const run = await (await openDesk()).review(agent);
  expect(run).toMatchObject({ status: "failed", reviews: [{ execution: { status: "failed" } }] });
  expect(run.reason).toContain("Card expired");
});

test("a result that JSON cannot carry is still recorded", async () => {
  const { agent } = support({ execute: () => ({ id: 12n, receipt: Buffer.from("hi") }) });
  const run = await (await openDesk()).review(agent);
  expect(run.reviews[0]?.execution?.output).toEqual({ id: "12", receipt: "aGk=" });
});

test("a failure is noticed while tracing is on, too", async () => {
  setTraceProcessors([]);
  setTracingDisabled(false);
  onTestFinished(() => {
    setTracingDisabled(true);
  });
  const desk = await openDesk();
  const run = await desk.review(support({ execute: () => Promise.reject(new Error("No")) }).agent);
  expect(executions(run)).toEqual(["failed"]);
  expect(desk.proxy.requests(/\/runs .*"trace_[0-9a-f]+/)).toHaveLength(1);
});

test("a tool that ends the run gives the same final output when it is replayed", async () => {
  const { agent, ledger } = support();
  agent.toolUseBehavior = "stop_on_first_tool";
  const desk = await openDesk();
  desk.proxy.inject(/\/settle /, () => '{"outcome":"released"}');
  expect((await desk.review(agent, edit({ amount: 7 }))).output).toBe("Refunded 7.");
  expect(ledger).toEqual([7]);
});
