import { RunState } from "@openai/agents";
import type { CallModelInputFilter } from "@openai/agents";
import { expect, inject, test, vi } from "vitest";

import { Kessai, KessaiError } from "../src/index.js";
import { refundCall, refundTool, scripted, support } from "./support/agents.js";
import { defined, openDesk, ownServer } from "./support/desk.js";

test("the suite runs on the SDK release that it names", async () => {
  const named = (await import(inject("sdk"))) as { RunState: unknown };
  expect(RunState).toBe(named.RunState);
});

test("a run that does not pause is not sent to Kessai", async () => {
  const { kessai, proxy } = await openDesk();
  const { result, parked } = await kessai.run(support({ needsApproval: false }).agent, "Hello");
  expect([result.finalOutput, parked]).toEqual(["Done.", undefined]);
  expect(proxy.requests(/./)).toEqual([]);
});

test("a paused run is parked with its version, requester and metadata", async () => {
  const { agent, ledger } = support();
  const desk = await openDesk(undefined, { version: "2" });
  const parked = await desk.park(agent, { requestedBy: "customer@example.com", metadata: [1] });
  expect(parked).toMatchObject({
    status: "paused",
    version: "2",
    requested_by: "customer@example.com",
    metadata: [1],
    reviews: [{ tool: "refund", arguments: '{"amount":10}' }],
  });
  expect(ledger).toEqual([]);
});

test("the runner's config and the app's own input filter still apply", async () => {
  const { agent, model } = support();
  agent.model = "";
  const runConfig = {
    model,
    callModelInputFilter: vi.fn<CallModelInputFilter>(({ modelData }) => modelData),
  };
  expect((await (await openDesk()).review({ agent, runConfig })).status).toBe("completed");
  expect(runConfig.callModelInputFilter).toHaveBeenCalledTimes(2);
});

test("a streamed run has been parked when its events end, and resumes", async () => {
  const { agent, ledger } = support();
  const desk = await openDesk();
  const streamed = await desk.kessai.stream(agent, "Please help.");
  const names = [];
  for await (const event of streamed) if ("name" in event) names.push(event.name);
  expect(names).toContain("tool_approval_requested");
  expect(desk.proxy.requests(/\/runs /)).toHaveLength(1);

  const parked = defined(await streamed.parked);
  await desk.decide(parked);
  desk.work(agent);
  expect((await desk.kessai.wait(parked.id)).output).toBe("Done.");
  expect(ledger).toEqual([10]);
});

test("parking throws when Kessai stays unreachable, and the tool has not run", async () => {
  const { agent, ledger } = support();
  const desk = await openDesk(undefined, { parkRetryMs: 200 });
  desk.proxy.inject(/./, "cut", Infinity);
  await expect(desk.park(agent)).rejects.toThrow(KessaiError);
  expect(ledger).toEqual([]);
});

test("wait and the worker outlast a restart of Kessai and a second pause", async () => {
  const server = await ownServer();
  const desk = await openDesk(server.access);
  const { agent } = scripted(
    "Support",
    [refundTool().refund],
    [refundCall()],
    [refundCall(2, "call_2")],
  );
  const parked = await desk.park(agent);
  const answer = desk.kessai.wait(parked.id);
  desk.work(agent);
  await desk.proxy.until(/wait/, 2);
  await server.restart();
  await desk.decide(parked);
  await desk.decide(await desk.next(parked));
  expect(await answer).toMatchObject({ status: "completed", pauses: 2, output: "Done." });
});

test("ended goes on from any cursor, and can follow new runs", async () => {
  const desk = await openDesk();
  const { agent } = support();
  desk.work(agent);
  for (const metadata of ["first", "second"]) {
    const parked = await desk.park(agent, { metadata });
    await desk.decide(parked);
    await desk.next(parked);
  }
  const ended = [];
  for await (const entry of desk.kessai.ended()) ended.push(entry);
  expect(ended.map(({ run }) => run.metadata)).toEqual(["first", "second"]);

  const following = desk.kessai.ended({ after: ended[0]?.cursor, follow: true });
  expect((await following.next()).value).toEqual(ended[1]);
  const [next, third] = await Promise.all([following.next(), desk.review(agent)]);
  expect(next.value).toMatchObject({ run: { id: third.id } });
});

test("a missing token is refused at once", () => {
  expect(() => new Kessai({ workflow: "support", token: "" })).toThrow("KESSAI_TOKEN");
});
