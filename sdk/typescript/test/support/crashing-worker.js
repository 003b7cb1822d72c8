// Parks a run and works on it. The tool prints a line, and then kills its own process.

import { writeSync } from "node:fs";

import { Agent, tool } from "@openai/agents";
import { Kessai } from "kessai";
import { z } from "zod";

import { scriptedModel } from "../../example/scripted-model.js";

const refund = tool({
  name: "refund",
  description: "Refunds money.",
  parameters: z.object({ order_id: z.string(), amount: z.number(), reason: z.string() }),
  needsApproval: true,
  execute: () => {
    writeSync(process.stdout.fd, "refund ran\n");
    process.kill(process.pid, "SIGKILL");
  },
});
const agent = new Agent({ name: "Support", model: scriptedModel, tools: [refund] });
const kessai = new Kessai({ workflow: "crash" });

if (process.argv.includes("park"))
  console.log(JSON.stringify((await kessai.run(agent, "Help.")).parked));
else await kessai.work(() => agent);
