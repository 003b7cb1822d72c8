import {
  InputGuardrailTripwireTriggered,
  ToolCallError,
  ToolGuardrailFunctionOutputFactory as Answer,
} from "@openai/agents";
import type { ToolInputGuardrailData } from "@openai/agents";
import { expect, test } from "vitest";

import { escalate, withBefore } from "../src/index.js";
import type { Run } from "../src/index.js";
import {
  call,
  refundArguments,
  refundCall,
  refundTool,
  scripted,
  support,
} from "./support/agents.js";
import { edit, executions, latch, openDesk } from "./support/desk.js";

const amountOf = ({ toolCall }: ToolInputGuardrailData) =>
  refundArguments.parse(JSON.parse(toolCall.arguments)).amount;

const limit = {
  name: "limit",
  run: async (data: ToolInputGuardrailData) => {
    const amount = amountOf(data);
    return amount > 100
      ? Answer.rejectContent("Over the limit.", { amount })
      : Answer.allow({ amount });
  },
};

const judging = (name: string, tripwireTriggered: boolean, outputInfo?: unknown) => ({
  name,
  execute: async () => ({ tripwireTriggered, outputInfo }),
});

const findings = (run: Run) =>
  run.reviews.map(({ guardrails }) => guardrails.map((result) => result.output_info));

test("tool guardrail results reach their own calls, in whatever order they finish", async () => {
  const secondIsDone = latch();
  const run = async (data: ToolInputGuardrailData) => {
    if (amountOf(data) === 1) await secondIsDone.opened;
    else setImmediate(secondIsDone.open);
    return limit.run(data);
  };
  const { refund } = refundTool({ inputGuardrails: [{ name: "limit", run }] });
  const { agent } = scripted("Support", [refund], [refundCall(1), refundCall(2, "call_2")]);
  const parked = await (await openDesk()).park(agent);
  expect(findings(parked)).toEqual([[{ amount: 1 }], [{ amount: 2 }]]);
  expect(parked.guardrails).toHaveLength(2);
});

test("evidence follows colliding call ids into nested agents", async () => {
  const { refund } = refundTool({ inputGuardrails: [limit] });
  withBefore(refund, ({ amount }: { amount: number }) => ({ owed: amount }));
  const tools = [1, 2].map((amount) =>
    scripted(`Inner${amount}`, [refund], [refundCall(amount)]).agent.asTool({}),
  );
  const { agent } = scripted(
    "Manager",
    tools,
    tools.map(({ name }) => call(name, { input: "Go." }, name)),
  );
  const parked = await (await openDesk()).park(agent);
  expect(findings(parked)).toEqual([[{ amount: 1 }], [{ amount: 2 }]]);
  expect(parked.reviews.map((review) => review.before)).toEqual([{ owed: 1 }, { owed: 2 }]);
});

test("a worker's pause carries evidence too", async () => {
  const { refund } = refundTool({ inputGuardrails: [limit] });
  const tools = [withBefore(refund, () => "the record")];
  const { agent } = scripted("Support", tools, [refundCall(1)], [refundCall(2, "call_2")]);
  const paused = await (await openDesk()).review(agent);
  expect(findings(paused)).toEqual([[{ amount: 1 }], [{ amount: 2 }]]);
  expect(paused.reviews[1]?.before).toBe("the record");
});

test("a before hook that throws is reported, and the call is still reviewed", async () => {
  const { agent, refund } = support();
  withBefore(refund, () => Promise.reject(new Error("No such order.")));
  const desk = await openDesk();
  expect((await desk.park(agent)).reviews[0]).not.toHaveProperty("before");
  expect(desk.errors).toEqual([new Error("No such order.")]);
});

test("guardrails check the edited arguments, and can still block them", async () => {
  const { agent, model, ledger } = support({ inputGuardrails: [limit] });
  const run = await (await openDesk()).review(agent, edit({ amount: 500 }));
  expect(executions(run)).toEqual(["not_run"]);
  expect(run.guardrails).toContainEqual({
    stage: "tool_input",
    name: "limit",
    tripped: true,
    output_info: { amount: 500 },
  });
  expect(ledger).toEqual([]);
  expect(model.heard).toContain("Over the limit.");
});

test("escalate pauses only the calls with a finding, and shows that very finding", async () => {
  const { refund, ledger } = refundTool({ needsApproval: false });
  let checks = 0;
  escalate(
    refund,
    "large",
    ({ amount }: { amount: number }) => amount > 100 && { check: ++checks },
  );
  const { agent } = scripted("Support", [refund], [refundCall(5), refundCall(500, "call_2")]);
  const run = await (await openDesk()).review(agent);
  expect(run.reviews).toMatchObject([
    { call_id: "call_2", guardrails: [{ name: "large", output_info: { check: 1 } }] },
  ]);
  expect(ledger).toEqual([5, 500]);
});

test("escalate keeps the tool's own need for approval", async () => {
  const { agent, refund } = support();
  escalate(refund, "never", () => undefined);
  expect((await (await openDesk()).park(agent)).reviews).toHaveLength(1);
});

test("an input guardrail without outputInfo does not spoil the state", async () => {
  const { agent } = support();
  agent.inputGuardrails = [judging("quiet", false)];
  expect((await (await openDesk()).review(agent)).status).toBe("completed");
});

test.for([
  { tripped: false, status: "completed" },
  { tripped: true, status: "blocked" },
])("an output guardrail's result reaches a $status run", async ({ tripped, status }) => {
  const { agent } = support();
  agent.outputGuardrails = [judging("tone", tripped, { score: 3 })];
  const run = await (await openDesk()).review(agent);
  expect(run.status).toBe(status);
  expect(run.guardrails).toEqual([
    { stage: "output", name: "tone", tripped, output_info: { score: 3 } },
  ]);
});

test("a tool output tripwire blocks the run after one execution", async () => {
  const { agent, ledger } = support({
    outputGuardrails: [{ name: "leak", run: async () => Answer.throwException("card") }],
  });
  const run = await (await openDesk()).review(agent);
  expect(run).toMatchObject({
    status: "blocked",
    guardrails: [{ stage: "tool_output", output_info: "card" }],
  });
  expect(ledger).toEqual([10]);
});

test.for(["run", "stream"] as const)(
  "%s records tripwires as blocked runs, and still throws",
  async (method) => {
    const { kessai } = await openDesk();
    const start = async (agent: ReturnType<typeof support>["agent"]) =>
      (await kessai[method](agent, "Please help.")).parked;
    const early = support().agent;
    early.inputGuardrails = [judging("topic", true, { topic: "poetry" })];
    await expect(start(early)).rejects.toThrow(InputGuardrailTripwireTriggered);
    const late = support({
      inputGuardrails: [{ name: "fraud", run: async () => Answer.throwException("stolen") }],
    });
    await expect(start(late.agent)).rejects.toThrow(ToolCallError);

    const recorded = [];
    for await (const { run } of kessai.ended()) recorded.push(run);
    expect(recorded).toMatchObject([
      {
        status: "blocked",
        guardrails: [{ stage: "input", tripped: true, output_info: { topic: "poetry" } }],
      },
      {
        status: "blocked",
        guardrails: [{ stage: "tool_input", tripped: true, output_info: "stolen" }],
      },
    ]);
  },
);
