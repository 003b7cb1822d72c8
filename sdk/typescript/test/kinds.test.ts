import { applyPatchTool, computerTool, shellTool, toolNamespace } from "@openai/agents";
import type { AgentOutputItem, Computer, Tool } from "@openai/agents";
import { describe, expect, test } from "vitest";

import { refundCall, refundTool, manager, scripted } from "./support/agents.js";
import {
  approve,
  CHECKPOINT,
  defined,
  edit,
  executions,
  openDesk,
  ownServer,
  reject,
} from "./support/desk.js";

interface Kind {
  kind: string;
  /** The tool passes `act` the number in its arguments, and answers with what `act` returns. */
  tool: (act: (value: number) => string) => Tool;
  call: AgentOutputItem;
  /** Arguments that hold 7 where the model's hold 10. */
  edited: unknown;
}

const common = { callId: "call_1", status: "completed" } as const;
const functionTool = (act: (value: number) => string) =>
  refundTool({ execute: ({ amount }) => act(amount) }).refund;

const kinds: Record<string, Kind> = {
  "a function": { kind: "function", tool: functionTool, call: refundCall(), edited: { amount: 7 } },
  "a function in a namespace": {
    kind: "function",
    tool: (act) =>
      defined(
        toolNamespace({ name: "billing", description: "Billing.", tools: [functionTool(act)] })[0],
      ),
    call: { ...refundCall(), namespace: "billing" } as AgentOutputItem,
    edited: { amount: 7 },
  },
  "a shell": {
    kind: "shell",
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
    edited: { commands: ["7"] },
  },
  "a patch": {
    kind: "apply_patch",
    tool: (act) => {
      const change = async ({ path }: { path: string }) => ({ output: act(Number(path)) });
      return applyPatchTool({
        needsApproval: true,
        editor: { createFile: change, updateFile: change, deleteFile: change },
      });
    },
    call: { type: "apply_patch_call", ...common, operation: { type: "delete_file", path: "10" } },
    edited: { type: "delete_file", path: "7" },
  },
  "a computer": {
    kind: "computer",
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
    edited: [{ type: "type", text: "7" }],
  },
};

describe.for(Object.entries(kinds))("%s call", ([, { kind, tool, call, edited }]) => {
  function arrange(answer = (value: number) => `result-${value}`) {
    const ledger: number[] = [];
    const act = (value: number) => (ledger.push(value), answer(value));
    return { ledger, ...scripted("Worker", [tool(act)], [call]) };
  }

  test("runs once when approved, and is journalled", async () => {
    const { agent, model, ledger } = arrange();
    const run = await (await openDesk()).review(agent, approve);
    expect(run).toMatchObject({ status: "completed", output: "Done.", reviews: [{ kind }] });
    expect(executions(run)).toEqual(["succeeded"]);
    expect(JSON.stringify(run.reviews[0]?.execution?.output)).toContain("result-10");
    expect(ledger).toEqual([10]);
    expect(model.heard).toContain("result-10");
  });

  test.for(["at the top", "in a nested agent"])(
    "runs as edited %s, and the model is told",
    async (place) => {
      const { agent, model, ledger } = arrange();
      const top = place === "at the top" ? agent : manager("Manager", agent).agent;
      const run = await (await openDesk()).review(top, edit(edited));
      expect(run.status).toBe("completed");
      expect(executions(run)).toEqual(["succeeded"]);
      expect(ledger).toEqual([7]);
      expect(model.heard).toMatch(/result-7.*A reviewer edited your call/);
    },
  );

  test("does not run when rejected, and the model gets the message", async () => {
    const { agent, model, ledger } = arrange();
    const run = await (await openDesk()).review(agent, reject("Ask for a photo."));
    expect(run.status).toBe("completed");
    expect(ledger).toEqual([]);
    expect(model.heard).toContain("Ask for a photo.");
  });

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

test("no kind of call runs once its deadline has passed", async () => {
  const desk = await openDesk((await ownServer("--deadline", "1s")).access);
  const ledger: number[] = [];
  const agents = Object.values(kinds).map(
    ({ tool, call }) =>
      scripted("Worker", [tool((value) => String(ledger.push(value)))], [call]).agent,
  );
  const runs = await Promise.all(agents.map((agent, metadata) => desk.park(agent, { metadata })));
  desk.work(({ metadata }) => defined(agents[metadata as number]));
  for (const run of runs) {
    expect(await desk.next(run)).toMatchObject({
      status: "completed",
      reviews: [{ status: "expired" }],
    });
  }
  expect(ledger).toEqual([]);
});
