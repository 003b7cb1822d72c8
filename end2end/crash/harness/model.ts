import { runtimeOf, scriptOf } from "../script.ts";
import type { Chaos } from "./chaos.ts";
import type { Handler, Reply } from "./loopback.ts";

interface Message {
  role: string;
  content: string | { text: string }[];
  tool_call_id?: string;
}

const textOf = ({ content }: Message) =>
  typeof content === "string" ? content : content.map(({ text }) => text).join("");

/**
 * Chat Completions that follow a run's script. The final answer lists each call's id with what
 * the model was told of it, for the verifier to compare with the ledger.
 */
export function scriptedModel(seed: string, chaos: Chaos): Handler {
  return async ({ headers }, body) => {
    const { messages, stream } = JSON.parse(body) as { messages: Message[]; stream?: boolean };
    const input = messages.find(({ role }) => role === "user");
    if (!input) throw new Error(`The model got no input: ${body}`);
    const run = textOf(input);
    const results = messages.filter(({ role }) => role === "tool");
    const told = results.map((result) => [result.tool_call_id, textOf(result)] as const);

    if (told.at(-1)?.[1].startsWith("Receipt")) {
      const [runtime, caller] = [runtimeOf(run), headers.authorization?.replace("Bearer ", "")];
      await chaos.reach("mid-model", runtime, caller, runtime === "built-in" ? caller : undefined);
    }
    if (chaos.shouldDrop("model replies")) return undefined;

    const answered = new Set(told.map(([callId]) => callId));
    const pause = scriptOf(seed, run).find((calls) =>
      calls.every(({ callId }) => !answered.has(callId)),
    );
    if (!pause) return completion({ content: JSON.stringify(told) }, "stop", stream);
    const calls = pause.map(({ callId, asked }, index) => ({
      index,
      id: callId,
      type: "function",
      function: { name: "pay", arguments: JSON.stringify(asked) },
    }));
    return completion({ content: null, tool_calls: calls }, "tool_calls", stream);
  };
}

function completion(said: object, finish_reason: string, stream = false): Reply {
  const choice = { [stream ? "delta" : "message"]: { role: "assistant", ...said }, finish_reason };
  const json = JSON.stringify({ id: "scripted", choices: [{ index: 0, ...choice }] });
  return stream
    ? { status: 200, body: `data: ${json}\n\ndata: [DONE]\n\n`, type: "text/event-stream" }
    : { status: 200, body: json };
}
