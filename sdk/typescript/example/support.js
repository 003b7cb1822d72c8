// What the app and the worker share: the agent, and the Kessai workflow that it runs under.

import {
  Agent,
  setTracingDisabled,
  tool,
  ToolGuardrailFunctionOutputFactory,
} from "@openai/agents";
import { Kessai, withBefore } from "kessai";
import { z } from "zod";

import { scriptedModel } from "./scripted-model.js";

setTracingDisabled(true);

const order = { order_id: "A-1042", amount: 120, status: "delivered" };
const refundArguments = z.object({ order_id: z.string(), amount: z.number(), reason: z.string() });

const refund = tool({
  name: "refund",
  description: "Refund an order to the card that paid for it.",
  parameters: refundArguments,
  needsApproval: true,
  inputGuardrails: [
    {
      name: "refund_limit",
      run: async ({ toolCall }) => {
        const { amount } = refundArguments.parse(JSON.parse(toolCall.arguments));
        const outputInfo = { amount, limit: 500 };
        return amount <= outputInfo.limit
          ? ToolGuardrailFunctionOutputFactory.allow(outputInfo)
          : ToolGuardrailFunctionOutputFactory.rejectContent("That is over the limit.", outputInfo);
      },
    },
  ],
  execute: ({ order_id, amount }) => {
    console.log(`refund ran: ${amount} for order ${order_id}`);
    return `Refunded ${amount} for order ${order_id}.`;
  },
});

// Only on request, so that a key which happens to be in the environment is never spent.
const isLive = process.argv.includes("--live");
if (!isLive)
  console.error("Using a scripted model. For a real one, set OPENAI_API_KEY and pass --live.");

export const agent = new Agent({
  name: "Support",
  instructions: "Help customers with their orders. Refund damaged goods.",
  model: isLive ? undefined : scriptedModel,
  tools: [withBefore(refund, () => order)],
  inputGuardrails: [
    {
      name: "no_card_numbers",
      execute: async ({ input }) => {
        const found = JSON.stringify(input).match(/\b(?:\d[ -]?){13,19}\b/g)?.length ?? 0;
        return { tripwireTriggered: found > 0, outputInfo: { card_numbers_found: found } };
      },
    },
  ],
});

export const kessai = new Kessai({ workflow: "support" });
