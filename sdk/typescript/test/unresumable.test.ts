import { RunState } from "@openai/agents";
import { SandboxAgent } from "@openai/agents/sandbox";
import { expect, onTestFinished, test, vi } from "vitest";

import type { Build } from "../src/index.js";
import type { AnyAgent } from "../src/sdk.js";
import { manager, scripted, support } from "./support/agents.js";
import { openDesk } from "./support/desk.js";

/** Approves a run of `agent` and gives it to `build`. It must end stuck, and never start a call. */
async function reasonForSticking(agent: AnyAgent, build: Build, alter = (body: string) => body) {
  const desk = await openDesk();
  desk.proxy.inject(/\/runs /, alter);
  const parked = await desk.park(agent);
  await desk.decide(parked);
  desk.work(build);
  const run = await desk.kessai.wait(parked.id);
  expect(run.status).toBe("stuck");
  expect(desk.proxy.requests(/\/start /)).toEqual([]);
  return run.reason;
}

test("a build that throws leaves the run stuck with its error", async () => {
  const build = () => Promise.reject(new Error("No such tenant."));
  expect(await reasonForSticking(support().agent, build)).toContain("No such tenant.");
});

test("an agent that has lost the tool leaves the run stuck", async () => {
  const build = () => scripted("Support", []).agent;
  expect(await reasonForSticking(support().agent, build)).toContain("refund");
});

test("a state from a newer SDK leaves the run stuck", async () => {
  const { agent } = support();
  const newer = (body: string) => body.replace(/(schemaVersion\\":\\")[\d.]+/, "$11.99");
  expect(await reasonForSticking(agent, () => agent, newer)).toContain("1.99");
});

test("a nested state that cannot be resumed is not passed over", async () => {
  const inner = support();
  const options = {
    inputBuilder: () => {
      if (inner.model.inputs.length > 0) throw new Error("Gone.");
      return "Go.";
    },
  };
  const outer = manager("Manager", inner.agent, options);
  const reason = await reasonForSticking(outer.agent, () => outer.agent);
  expect(reason).toContain("The agent that called refund could not be resumed.");
  expect(outer.model.inputs).toHaveLength(1);
});

test("a call whose tool the SDK would replace is not approved", async () => {
  const { agent, refund, model, ledger } = support();
  const build = () => new SandboxAgent({ name: agent.name, model, tools: [refund] });
  expect(await reasonForSticking(agent, build)).toContain("cannot be gated");
  expect(ledger).toEqual([]);
});

test("pausing again on the decided call does not ask the reviewer again", async () => {
  const deaf = vi.spyOn(RunState.prototype, "approve").mockReturnValue();
  onTestFinished(() => {
    deaf.mockRestore();
  });
  const { agent, ledger } = support();
  expect(await reasonForSticking(agent, () => agent)).toContain("paused again");
  expect(ledger).toEqual([]);
});
