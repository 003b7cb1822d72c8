import { MemorySession } from "@openai/agents";
import type { Session } from "@openai/agents";
import { describe, expect, test } from "vitest";

import { failOnce, manager, refundCall, refundTool, scripted, support } from "./support/agents.js";
import { CHECKPOINT, edit, openDesk } from "./support/desk.js";

const TURN = ["user", "function_call", "function_call_result", "assistant"];

const outline = async (session: Session) =>
  (await session.getItems()).map((item) => ("role" in item ? item.role : item.type));

/** Only the required methods, so the SDK cannot use transactions. */
function plainSession(): Session {
  const store = new MemorySession();
  return {
    getSessionId: () => store.getSessionId(),
    getItems: (limit) => store.getItems(limit),
    addItems: (items) => store.addItems(items),
    popItem: () => store.popItem(),
    clearSession: () => store.clearSession(),
  };
}

const settleAsReleased = () => '{"outcome":"released"}';

describe.for([
  { name: "a plain session", create: plainSession },
  { name: "a session with transactions", create: () => new MemorySession() },
])("$name gets each item once", ({ create }) => {
  const retries = ["none", "before the checkpoint", "at the model", "at the end"];
  const shapes = ["one agent", "nested agents"];

  test.for(shapes.flatMap((shape) => retries.map((retry) => ({ shape, retry }))))(
    "with $shape, retry: $retry",
    async ({ shape, retry }) => {
      const inner = support();
      const { agent, model } = shape === "one agent" ? inner : manager("Manager", inner.agent);
      const [session, desk] = [create(), await openDesk()];
      const parked = await desk.park(agent, { session });
      if (retry === "before the checkpoint") desk.proxy.inject(CHECKPOINT, "reject");
      if (retry === "at the model") failOnce(model);
      if (retry === "at the end") desk.proxy.inject(/\/settle /, settleAsReleased);
      await desk.decide(parked);
      desk.work({ agent, session });
      const run = await desk.next(parked);
      expect(run.status, run.reason).toBe("completed");
      expect(await outline(session)).toEqual(TURN);
    },
  );

  test("when an earlier turn used the same call id and words", async () => {
    const [session, desk, { agent }] = [create(), await openDesk(), support()];
    await desk.review({ agent, session });
    desk.proxy.inject(CHECKPOINT, "reject");
    await desk.review({ agent, session });
    expect(await outline(session)).toEqual([...TURN, ...TURN]);
  });

  test("with an output guardrail, and an ungated call before the checkpoint", async () => {
    const { refund } = refundTool({
      needsApproval: async (_, { amount }) => amount > 5,
      execute: ({ amount }) => {
        if (amount === 1) failOnce(model);
        return "Refunded.";
      },
    });
    const { agent, model } = scripted(
      "Support",
      [refund],
      [refundCall()],
      [refundCall(1, "call_2")],
    );
    agent.outputGuardrails = [
      { name: "tone", execute: async () => ({ tripwireTriggered: false, outputInfo: 1 }) },
    ];
    const session = create();
    const run = await (await openDesk()).review({ agent, session });
    expect(run.status, run.reason).toBe("completed");
    expect(await outline(session)).toEqual(TURN.toSpliced(3, 0, ...TURN.slice(1, 3)));
  });

  test("with the notice of an edit", async () => {
    const [session, desk, { agent }] = [create(), await openDesk(), support()];
    desk.proxy.inject(/\/settle /, settleAsReleased);
    await desk.review({ agent, session }, edit({ amount: 7 }));
    expect(await outline(session)).toEqual(TURN.toSpliced(3, 0, "user"));
  });

  test("and no placeholder for a call that could not start", async () => {
    const [session, desk, { agent }] = [create(), await openDesk(), support()];
    desk.proxy.inject(/\/start /, "reject");
    await desk.review({ agent, session });
    expect(await outline(session)).toEqual(TURN);
    expect(JSON.stringify(await session.getItems())).toContain("Refunded 10.");
  });
});
