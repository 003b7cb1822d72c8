import { Usage } from "@openai/agents";
import { assistantMessage, functionCall } from "@openai/agents/testing";

/**
 * Asks for a refund, then quotes the answer that it got.
 * @type {import("@openai/agents").Model}
 */
export const scriptedModel = {
  async getResponse({ input }) {
    const items = typeof input === "string" ? [] : input;
    const answer = items.findLast((item) => item.type === "function_call_result")?.output;
    if (answer === undefined) {
      const args = { order_id: "A-1042", amount: 120, reason: "Arrived damaged" };
      return { usage: new Usage(), output: [functionCall("refund", args, { callId: "call_1" })] };
    }
    const text =
      typeof answer === "object" && "text" in answer ? answer.text : JSON.stringify(answer);
    return { usage: new Usage(), output: [assistantMessage(`About your refund: "${text}"`)] };
  },
  getStreamedResponse() {
    throw new Error("The scripted model does not stream.");
  },
};
