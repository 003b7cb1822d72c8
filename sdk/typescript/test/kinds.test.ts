/** What can go wrong with each kind of call. Decisions are tested in end2end/scenarios. */

import { applyPatchTool, computerTool, shellTool, toolNamespace } from "@openai/agents";
import type { AgentOutputItem, Computer, Tool } from "@openai/agents";
import { describe, expect, test } from "vitest";

import { refundCall, refundTool, scripted } from "./support/agents.js";
import { CHECKPOINT, defined, edit, executions, openDesk } from "./support/desk.js";

interface Kind {
  /** The tool passes `act` the number in its arguments, and answers with what `act` returns. */
  tool: (act: (value: number) => string) => Tool;
  call: AgentOutputItem;
}

const common = { callId: "call_1", status: "completed" } as const;
const functionTool = (act: (value: number) => string) =>
  refundTool({ execute: ({ amount }) => act(amount) }).refund;

const kinds: Record<string, Kind> = {
  "a function": { tool: functionTool, call: refundCall() },
  "a function in a namespace": {
    tool: (act) =>
      defined(
        toolNamespace({ name: "billing", description: "Billing.", tools: [functionTool(act)] })[0],
      ),
    call: { ...refundCall(), namespace: "billing" } as AgentOutputItem,
  },
  "a shell": {
    tool: (act) =>
      shellTool({
        needsApproval: true,
        shell: {
          run: async ({ commands }) => ({
            output: [
              {
                stdout: act(Number(commands[0])),
                stderr: "",
                outcome: { type: "exit", exitCode: 0 },
              },
            ],
          }),
        },
      }),
    call: { type: "shell_call", ...common, action: { commands: ["10"] } },
  },
  "a patch": {
    tool: (act) => {
      const change = async ({ path }: { path: string }) => ({ output: act(Number(path)) });
      return applyPatchTool({
        needsApproval: true,
        editor: { createFile: change, updateFile: change, deleteFile: change },
      });
    },
    call: { type: "apply_patch_call", ...common, operation: { type: "delete_file", path: "10" } },
  },
  "a computer": {
    tool: (act) =>
      computerTool({
        needsApproval: true,
        computer: () => {
          let screen = "";
          const type = (text: string) => void (screen = act(Number(text)));
          const unused = ["click", "doubleClick", "drag", "keypress", "move", "scroll", "wait"];
          const others = Object.fromEntries(unused.map((name) => [name, () => undefined]));
          return { ...others, type, screenshot: () => screen } as Partial<Computer> as Computer;
        },
      }),
    call: { type: "computer_call", ...common, actions: [{ type: "type", text: "10" }] },
  },
};

describe.for(Object.entries(kinds))("%s call", ([, { tool, call }]) => {
  function arrange(answer = (value: number) => `result-${value}`) {
    const ledger: number[] = [];
    const act = (value: number) => (ledger.push(value), answer(value));
    return { ledger, ...scripted("Worker", [tool(act)], [call]) };
  }

  test("is replayed, not repeated, when its resume is retried", async () => {
    const { agent, model, ledger } = arrange();
    const desk = await openDesk();
    desk.proxy.inject(CHECKPOINT, "reject");
    const run = await desk.review(agent);
    expect(run.status).toBe("completed");
    expect(desk.proxy.requests(/\/start /)).toHaveLength(2);
    expect(ledger).toEqual([10]);
    expect(model.heard).toContain("result-10");
  });

  test("does not run when Kessai refuses its arguments", async () => {
    const { agent, model, ledger } = arrange();
    const desk = await openDesk();
    desk.proxy.inject(/\/start /, (body) => body.replace("10", "99"));
    const run = await desk.review(agent);
    expect(executions(run)).toEqual(["refused"]);
    expect(ledger).toEqual([]);
    expect(model.heard).toContain("Kessai refused to run this call");
  });

  test("is recorded as failed when it throws", async () => {
    const { agent, ledger } = arrange(() => {
      throw new Error("It broke.");
    });
    const run = await (await openDesk()).review(agent);
    expect(run.status).toBe("completed");
    expect(executions(run)).toEqual(["failed"]);
    expect(ledger).toEqual([10]);
  });
});

test("a function in a namespace runs as edited", async () => {
  const { tool, call } = defined(kinds["a function in a namespace"]);
  const { agent, model } = scripted("Worker", [tool((value) => `result-${value}`)], [call]);
  const run = await (await openDesk()).review(agent, edit({ amount: 7 }));
  expect(executions(run)).toEqual(["succeeded"]);
  expect(model.heard).toMatch(/result-7.*A reviewer edited your call/);
});
