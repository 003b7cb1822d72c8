import { Agent, tool, Usage } from "@openai/agents";
import type {
  AgentInputItem,
  AgentOutputItem,
  Model,
  ModelRequest,
  protocol,
  StreamEvent,
  Tool,
  ToolOptions,
} from "@openai/agents";
import { z } from "zod";

export function call(name: string, args: object, callId = "call_1"): AgentOutputItem {
  return { type: "function_call", name, callId, arguments: JSON.stringify(args) };
}

export const refundCall = (amount = 10, callId?: string) => call("refund", { amount }, callId);

/**
 * Gives the first of its turns that is not yet in the input, and then "Done.". It keeps no
 * position, so a resume that is retried gets the same answers.
 */
export class Script implements Model {
  readonly inputs: AgentInputItem[][] = [];
  /** Runs before each answer, to delay it or to fail. */
  onRequest?: (request: ModelRequest) => Promise<void> | void;

  constructor(private readonly turns: AgentOutputItem[][]) {}

  /** The latest input, as text. */
  get heard(): string {
    return JSON.stringify(this.inputs.at(-1)).replace(/\\+"/g, '"');
  }

  async getResponse(request: ModelRequest) {
    const input = request.input as AgentInputItem[];
    this.inputs.push(input);
    await this.onRequest?.(request);
    const asked = input.findLastIndex((item) => JSON.stringify(item).includes("Please help."));
    const made = input.slice(asked + 1).map((item) => "callId" in item && item.callId);
    const turn = this.turns.find(
      ([first]) => first && "callId" in first && !made.includes(first.callId),
    );
    const done: AgentOutputItem = {
      type: "message",
      role: "assistant",
      status: "completed",
      content: [{ type: "output_text", text: "Done." }],
    };
    return { usage: new Usage(), output: structuredClone(turn) ?? [done] };
  }

  async *getStreamedResponse(request: ModelRequest): AsyncIterable<StreamEvent> {
    const { usage, output } = await this.getResponse(request);
    yield {
      type: "response_done",
      response: { id: "response", usage, output: output as protocol.OutputModelItem[] },
    };
  }
}

export function scripted(name: string, tools: Tool[], ...turns: AgentOutputItem[][]) {
  const model = new Script(turns);
  return { model, agent: new Agent({ name, model, tools }) };
}

export const refundArguments = z.object({ amount: z.number() });
type RefundOptions = Partial<Extract<ToolOptions<typeof refundArguments>, { strict?: true }>>;

/** A gated tool that writes each amount to `ledger` before it does anything else. */
export function refundTool({ execute, ...options }: RefundOptions = {}) {
  const ledger: number[] = [];
  const refund = tool({
    name: "refund",
    description: "Refunds money.",
    parameters: refundArguments,
    needsApproval: true,
    ...(options as object),
    execute: (args, context, details) => {
      ledger.push(args.amount);
      return execute ? execute(args, context, details) : `Refunded ${args.amount}.`;
    },
  });
  return { refund, ledger };
}

/** An agent that asks for one refund of 10. */
export function support(options?: RefundOptions) {
  const { refund, ledger } = refundTool(options);
  return { ...scripted("Support", [refund], [refundCall()]), refund, ledger };
}

/** An agent that hands the whole job to `inner`, as a tool. */
export function manager(name: string, inner: Agent, options: object = {}) {
  const ask = inner.asTool({ ...options, toolName: "ask" });
  return scripted(name, [ask], [call("ask", { input: "Go." })]);
}

/** Makes a model's next request fail as a provider's outage does. */
export function failOnce(model: Script): void {
  model.onRequest = () => {
    model.onRequest = undefined;
    throw Object.assign(new Error("Overloaded"), { status: 503 });
  };
}
