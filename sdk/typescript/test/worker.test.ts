import { once } from "node:events";

import { run as runPlainly, tool } from "@openai/agents";
import type { RunContext } from "@openai/agents";
import { expect, test } from "vitest";
import { z } from "zod";

import { reviewId } from "../src/index.js";
import type { Run } from "../src/index.js";
import { call, failOnce, manager, refundCall, scripted, support } from "./support/agents.js";
import { defined, edit, latch, openDesk, ownServer } from "./support/desk.js";

test("build gets the run's id and metadata, and its context replaces the stored one", async () => {
  const { agent, model } = support({
    execute: (_, run) => (run as RunContext<{ key: string }>).context.key,
  });
  const desk = await openDesk();
  const parked = await desk.park(agent, {
    context: { key: "stale" },
    metadata: { tenant: "acme" },
  });
  await desk.decide(parked);
  desk.work((job) => ({ agent, context: { key: JSON.stringify(job) } }));
  await desk.next(parked);
  expect(model.heard).toContain(`{"runId":"${parked.id}","metadata":{"tenant":"acme"}}`);
});

test("leases that share one agent run at once, each with its own gate", async () => {
  const [allInside, mayLeave] = [latch(), latch()];
  const { agent, ledger } = support({
    execute: async () => {
      if (ledger.length === 3) allInside.open();
      await mayLeave.opened;
      return reviewId();
    },
  });
  const desk = await openDesk();
  const parked = await Promise.all([1, 2, 3, 4].map(() => desk.park(agent)));
  for (const [index, run] of parked.entries()) await desk.decide(run, edit({ amount: index }));
  desk.work(agent, 3);
  await allInside.opened;

  expect((await runPlainly(agent, "Please help.")).interruptions).toHaveLength(1);
  expect(ledger).toHaveLength(3);
  mayLeave.open();
  for (const { reviews } of await Promise.all(parked.map(desk.next))) {
    expect(reviews[0]?.execution?.output).toBe(reviews[0]?.id);
  }
  expect(ledger.toSorted()).toEqual([0, 1, 2, 3]);
  expect(reviewId()).toBeUndefined();
});

test("after a model outage the run goes on from its checkpoint", async () => {
  const { refund, ledger } = support();
  let lookups = 0;
  const lookup = tool({
    name: "lookup",
    description: "Looks an order up.",
    parameters: z.object({}),
    execute: () => {
      failOnce(model);
      return ++lookups;
    },
  });
  const { agent, model } = scripted(
    "Support",
    [refund, lookup],
    [refundCall()],
    [call("lookup", {}, "call_2")],
  );
  const desk = await openDesk();
  const run = await desk.review(agent, edit({ amount: 7 }));
  expect(run.status).toBe("completed");
  expect(desk.proxy.requests(/"released".*Overloaded/)).toHaveLength(1);
  expect(desk.proxy.requests(/\/start /)).toHaveLength(1);
  expect([ledger, lookups]).toEqual([[7], 1]);
  expect(model.heard.match(/A reviewer edited/g)).toHaveLength(1);
});

test("any other error fails the run with its reason", async () => {
  const { agent } = scripted(
    "Support",
    [support().refund],
    [refundCall()],
    [call("missing", {}, "call_2")],
  );
  const run = await (await openDesk()).review(agent);
  expect(run.status).toBe("failed");
  expect(run.reason).toContain("missing");
});

test("shutdown lets a running call finish, and releases the run to the next worker", async () => {
  const [inside, mayLeave] = [latch(), latch()];
  const { agent, model, ledger } = support({
    execute: async (_args, _context, details) => {
      inside.open();
      await mayLeave.opened;
      return `aborted: ${String(details?.signal?.aborted)}`;
    },
  });
  const desk = await openDesk();
  const parked = await desk.park(agent);
  await desk.decide(parked);
  // With its one slot taken, it has no request open that could catch the released run.
  const stop = desk.work(agent, 1);
  await inside.opened;
  const stopped = stop();
  mayLeave.open();
  await stopped;
  const released = await desk.api<Run>(`/runs/${parked.id}`);
  expect(released).toMatchObject({ status: "ready", reason: "Its worker was shut down." });

  desk.work(agent);
  expect((await desk.next(parked)).status).toBe("completed");
  expect(ledger).toEqual([10]);
  expect(model.heard).toContain("aborted: false");
});

test("heartbeats keep a lease through a call that outlasts it", async () => {
  const desk = await openDesk((await ownServer("--lease-ttl", "3s")).access);
  const { agent } = support({ execute: () => desk.proxy.until(/heartbeat \{\}/, 4) });
  expect((await desk.review(agent)).status).toBe("completed");
  expect(desk.proxy.requests(/\/start /)).toHaveLength(1);
});

test("a lost lease aborts a nested agent's model call", async () => {
  const desk = await openDesk((await ownServer("--lease-ttl", "3s")).access);
  const inner = support();
  const outer = manager("Manager", inner.agent);
  const parked = await desk.park(outer.agent);
  const aborted = latch();
  inner.model.onRequest = async ({ signal }) => {
    await Promise.all([once(defined(signal), "abort"), desk.api(`/runs/${parked.id}/cancel`, {})]);
    aborted.open();
    signal?.throwIfAborted();
  };
  await desk.decide(parked);
  const stop = desk.work(outer.agent);
  await aborted.opened;
  await stop();
  expect(outer.model.inputs).toHaveLength(1);
  expect((await desk.kessai.wait(parked.id)).status).toBe("cancelled");
});

test("a worker with a bad token stops with Kessai's answer", async () => {
  const { kessai } = await openDesk(undefined, { token: "wrong" });
  await expect(kessai.work(() => support().agent)).rejects.toMatchObject({ status: 401 });
});
