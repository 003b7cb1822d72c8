/** What depends on the Responses API, through the SDK's own client and a scripted endpoint. */

import { Agent, hostedMcpTool, OpenAIProvider } from "@openai/agents";
import type { Tool } from "@openai/agents";
import { expect, test } from "vitest";

import { refundCall, refundTool, scripted } from "./support/agents.js";
import { CHECKPOINT, edit, executions, openDesk } from "./support/desk.js";
import { listen } from "./support/http.js";

type Item = Record<string, unknown>;
interface Request {
  input: Item[];
  conversation?: string;
}

const done = {
  type: "message",
  id: "msg_1",
  role: "assistant",
  status: "completed",
  content: [{ type: "output_text", text: "Done." }],
};

/** `answer` gives the response's output, or the status with which to fail. */
async function agentOn(
  tools: Tool[],
  answer: (request: Request, index: number) => Item[] | number,
) {
  const requests: Request[] = [];
  const baseURL = await listen(async (_request, body, response) => {
    const request = JSON.parse(body) as Request;
    const output = answer(request, requests.push(request) - 1);
    const headers = { "content-type": "application/json", "x-should-retry": "false" };
    response.writeHead(typeof output === "number" ? output : 200, headers);
    response.end(JSON.stringify({ id: `resp_${requests.length}`, status: "completed", output }));
  });
  const model = await new OpenAIProvider({ baseURL, apiKey: "unused" }).getModel("scripted");
  return { requests, agent: new Agent({ name: "Support", model, tools }) };
}

const mcpCall = { server_label: "crm", name: "delete_contact", arguments: '{"id":10}' };
const crm = () =>
  hostedMcpTool({
    serverLabel: "crm",
    serverUrl: "https://crm.invalid",
    requireApproval: "always",
  });
const approvalIn = ({ input }: Request) =>
  input.find((item) => item.type === "mcp_approval_response");

async function hosted(result: Item | number = { output: "Deleted." }) {
  const ledger: Request[] = [];
  const built = await agentOn([crm()], (request) => {
    const approval = approvalIn(request);
    if (!approval) return [{ type: "mcp_approval_request", id: "mcpr_1", ...mcpCall }];
    if (!approval.approve) return [done];
    ledger.push(request);
    if (typeof result === "number") return result;
    return [
      { type: "mcp_call", id: "mcp_1", approval_request_id: "mcpr_1", ...mcpCall, ...result },
      done,
    ];
  });
  return { ...built, ledger, lastApproval: () => built.requests.map(approvalIn).at(-1) };
}

test("no checkpoint holds a hosted approval that is yet to be sent", async () => {
  const desk = await openDesk();
  await desk.review((await hosted()).agent);
  expect(desk.proxy.requests(CHECKPOINT)).toEqual([]);
});

test("a hosted MCP call's error is recorded", async () => {
  const run = await (await openDesk()).review((await hosted({ error: "No such contact." })).agent);
  expect(run.reviews[0]?.execution).toMatchObject({ status: "failed", error: "No such contact." });
});

test("a hosted MCP call that Kessai refuses is declined", async () => {
  const { agent, ledger } = await hosted();
  const desk = await openDesk();
  desk.proxy.inject(/\/start /, (body) => body.replace("10", "99"));
  expect(executions(await desk.review(agent))).toEqual(["refused"]);
  expect(ledger).toEqual([]);
});

test("a retried resume tells the model a hosted call's result in place of approving it again", async () => {
  const { agent, ledger, lastApproval } = await hosted();
  const desk = await openDesk();
  desk.proxy.inject(/\/settle /, () => '{"outcome":"released"}');
  expect((await desk.review(agent)).status).toBe("completed");
  expect(ledger).toHaveLength(1);
  expect(lastApproval()?.reason).toContain("It returned: Deleted.");
});

test("a hosted MCP call whose request failed has an unknown outcome", async () => {
  const { agent, ledger } = await hosted(500);
  const run = await (await openDesk()).review(agent);
  expect([run.status, ...executions(run)]).toEqual(["stuck", "unknown"]);
  expect(ledger).toHaveLength(1);
});

test("a hosted approval is withdrawn if the run pauses again before it is sent", async () => {
  const inner = scripted(
    "Inner",
    [refundTool().refund],
    [refundCall(1)],
    [refundCall(2, "call_2")],
  );
  const { agent, requests } = await agentOn([crm(), inner.agent.asTool({})], (_, index) =>
    index > 0
      ? [done]
      : [
          { type: "mcp_approval_request", id: "mcpr_1", ...mcpCall },
          { type: "function_call", call_id: "a", name: "Inner", arguments: '{"input":"Go."}' },
        ],
  );
  const desk = await openDesk();
  const paused = await desk.review(agent);
  await desk.decide(paused);
  expect((await desk.next(paused)).status).toBe("completed");
  const answers = requests.flatMap(({ input }) => input.filter((item) => "approve" in item));
  expect(answers).toMatchObject([{ approve: false }]);
});

test.for([false, true])(
  "a conversation gets the result and the edit notice once (outage: %s)",
  async (hasOutage) => {
    const { refund, ledger } = refundTool({ needsApproval: async (_, { amount }) => amount > 5 });
    const asking = (amount: number) => [
      {
        type: "function_call",
        call_id: `call_${amount}`,
        name: "refund",
        arguments: `{"amount":${amount}}`,
      },
    ];
    const answers = [asking(10), ...(hasOutage ? [503] : []), asking(1), [done]];
    const { agent, requests } = await agentOn([refund], (_, index) => answers[index] ?? 400);
    const desk = await openDesk();
    const parked = await desk.park(agent, { conversationId: "conv_1" });
    await desk.decide(parked, edit({ amount: 7 }));
    desk.work(agent);

    expect((await desk.next(parked)).status).toBe("completed");
    expect(ledger).toEqual([7, 1]);
    expect(requests.slice(-2)).toMatchObject([
      { conversation: "conv_1", input: [{ output: "Refunded 7." }, { role: "user" }] },
      { conversation: "conv_1", input: [{ output: "Refunded 1." }] },
    ]);
  },
);
