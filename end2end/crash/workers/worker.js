// An app and a worker on the TypeScript adapter. Each line of input is a run to begin.

/* global console, fetch, process */

import { createInterface } from "node:readline";

import { Agent, OpenAIChatCompletionsModel, setTracingDisabled, tool } from "@openai/agents";
import { Kessai, reviewId } from "kessai";
import OpenAI from "openai";
import { z } from "zod";

const { CALLER, LEDGER_URL, MODEL_URL, PROXY_URL } = process.env;
setTracingDisabled(true);

const pay = tool({
  name: "pay",
  description: "Make a payment.",
  parameters: z.object({ reference: z.string(), amount: z.number().int() }),
  needsApproval: true,
  async execute(payment) {
    const headers = { "idempotency-key": reviewId(), "x-caller": CALLER };
    const reply = await fetch(LEDGER_URL, {
      method: "POST",
      headers,
      body: JSON.stringify(payment),
    });
    if (!reply.ok) throw new Error(await reply.text());
    return reply.text();
  },
});

const provider = new OpenAI({ baseURL: MODEL_URL, apiKey: CALLER, maxRetries: 0 });
const model = new OpenAIChatCompletionsModel(provider, "scripted");
const agent = new Agent({ name: "payer", model, tools: [pay] });
const onError = (error) => console.error(String(error));
const kessai = new Kessai({ workflow: "typescript", url: `${PROXY_URL}/${CALLER}`, onError });

createInterface(process.stdin)
  .on("line", async (name) => {
    await kessai.run(agent, name, { metadata: { name } }).catch(onError);
    console.log(name);
  })
  .on("close", () => process.exit());

console.log("ready");
await kessai.work(() => agent);
