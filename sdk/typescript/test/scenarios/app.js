/** The TypeScript SDK's part in end2end/scenarios: `app.js park|work PLAN`. */

import { readFileSync } from "node:fs";

import { Agent, MCPServerStdio, OpenAIProvider, setTracingDisabled } from "@openai/agents";
import { Kessai } from "kessai";

import { gatedTools } from "./tools.js";

/**
 * @typedef {{ id: string, entry: string, guarded: boolean, streamed: boolean, conversation?: string }} Job
 * @typedef {{ url: string, token: string, jobs: Job[] }} Queue
 * @typedef {{ ledger: string, modelUrl: string, mcpCommand: [string, ...string[]], queues: Queue[] }} Plan
 */

setTracingDisabled(true);
const [mode, planPath = ""] = process.argv.slice(2);
/** @type {unknown} */
const json = JSON.parse(readFileSync(planPath, "utf8"));
const plan = /** @type {Plan} */ (json);

const [command, ...args] = plan.mcpCommand;
const mcpServer = new MCPServerStdio({ command, args, clientSessionTimeoutSeconds: 60 });
await mcpServer.connect();
const tools = await gatedTools(plan, mcpServer);
const provider = new OpenAIProvider({ baseURL: plan.modelUrl, apiKey: "unused" });
const model = await provider.getModel("scripted");

/** @type {import("@openai/agents").OutputGuardrail} */
const discretion = {
  name: "discretion",
  execute: async ({ agentOutput }) => ({
    tripwireTriggered: agentOutput.includes("confidential"),
    outputInfo: { checked: true },
  }),
};

/** @param {Job} job */
function agentFor({ entry, guarded }) {
  const outputGuardrails = guarded ? [discretion] : [];
  const clerk = new Agent({ name: "clerk", instructions: "clerk", model, tools, outputGuardrails });
  const top = { name: entry, instructions: entry, model };
  if (entry === "triage") return new Agent({ ...top, handoffs: [clerk] });
  if (entry === "manager") return new Agent({ ...top, tools: [clerk.asTool({ toolName: "ask" })] });
  return clerk;
}

/**
 * @param {Kessai<Job>} kessai
 * @param {Job} job
 */
async function park(kessai, job) {
  const options = { metadata: job, conversationId: job.conversation };
  if (!job.streamed) {
    const { parked } = await kessai.run(agentFor(job), job.id, options);
    return { runId: parked?.id };
  }
  const stream = await kessai.stream(agentFor(job), job.id, options);
  let text = "";
  for await (const event of stream) {
    if (event.type !== "raw_model_stream_event") continue;
    if (event.data.type === "output_text_delta") text += event.data.delta;
  }
  return { runId: (await stream.parked)?.id, text };
}

/** @type {Record<string, object>} */
const parked = {};
if (mode === "work") console.log("working");
await Promise.all(
  plan.queues.map(async ({ url, token, jobs }) => {
    /** @type {Kessai<Job>} */
    const kessai = new Kessai({ workflow: "scenarios", url, token });
    if (mode === "work") return kessai.work(({ metadata }) => agentFor(metadata));
    for (const job of jobs) {
      try {
        parked[job.id] = await park(kessai, job);
      } catch (error) {
        parked[job.id] = { error: String(error) };
      }
    }
  }),
);
console.log(JSON.stringify(parked));
await mcpServer.close();
