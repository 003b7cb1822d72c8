/** Calls whose tool cannot be wrapped. They are started ahead, and finished from the run's state. */

import type { AgentInputItem, Computer, ComputerTool, ModelInputData } from "@openai/agents";

import type { RunWatcher } from "../intercept.js";
import { textOf } from "../json.js";
import { actionsOf } from "../sdk.js";
import type { PlannedCall, State } from "../sdk.js";
import type { StartAnswer, ToolResult } from "../wire.js";
import type { JournalEntry } from "./journal.js";

const SCREENSHOT_PREFIX = "data:image/png;base64,";

/** Why the model's call is declined although it was approved. */
export function explanation(answer: Exclude<StartAnswer, { action: "run" }>): string {
  if (answer.action === "refuse") return answer.message;
  const result =
    "error" in answer ? `failed: ${textOf(answer.error)}` : `returned: ${textOf(answer.output)}`;
  return `This call has already run and must not be repeated. It ${result}`;
}

/** The model's provider runs a hosted MCP call during the request that carries its approval. */
export class HostedCall implements RunWatcher {
  #stage: "unsent" | "sent" | "over" = "unsent";
  readonly #earlierResponses: number;

  constructor(
    private readonly state: State,
    private readonly entry: JournalEntry,
    private readonly args: string,
  ) {
    this.#earlierResponses = state._modelResponses.length;
  }

  async beforeModel(request: ModelInputData): Promise<void> {
    if (this.#stage !== "unsent") return this.ended();
    const answer = await this.entry.start(this.args);
    this.#stage = answer.action === "run" ? "sent" : "over";
    if (answer.action !== "run") this.#withdraw(explanation(answer), request.input);
  }

  async ended(): Promise<void> {
    const stage = this.#stage;
    this.#stage = "over";
    if (stage === "unsent") {
      // The next lease could not journal it, since its review belongs to this pause.
      this.#withdraw("The run paused again before this call could be made. Request it again.");
    } else if (stage === "sent") {
      const result = this.#result();
      if (result) await this.entry.finish(result);
      else this.entry.abandon(`The model did not say what became of ${this.entry.decision.tool}.`);
    }
  }

  #result(): ToolResult | undefined {
    const { call_id, tool } = this.entry.decision;
    const output = this.state._modelResponses[this.#earlierResponses]?.output ?? [];
    const calls = output.flatMap((item) =>
      item.type === "hosted_tool_call" && item.providerData?.type === "mcp_call" ? [item] : [],
    );
    const untagged = calls.filter(({ providerData: data }) => {
      return !data?.approval_request_id && data?.name === tool && data.arguments === this.args;
    });
    const call =
      calls.find((item) => item.providerData?.approval_request_id === call_id) ??
      (untagged.length === 1 ? untagged[0] : undefined);
    if (!call) return undefined;
    const error: unknown = call.providerData?.error;
    return error ? { error } : { output: call.output };
  }

  #withdraw(reason: string, input: AgentInputItem[] = []): void {
    for (const item of [...input, ...this.state._generatedItems.map(({ rawItem }) => rawItem)]) {
      if (item.type !== "hosted_tool_call" || item.name !== "mcp_approval_response") continue;
      if (item.providerData?.approval_request_id === this.entry.decision.call_id) {
        item.providerData = { ...item.providerData, approve: false, reason };
      }
    }
  }
}

/**
 * The SDK ties each run's computer to the tool's identity, so a copy of the tool could drive
 * another run's computer. Returns a watcher, or else the reason why the call may not run.
 */
export async function startComputerCall(
  state: State,
  call: Extract<PlannedCall, { computer: unknown }>,
  entry: JournalEntry,
): Promise<RunWatcher[] | string> {
  const answer = await entry.start(JSON.stringify(actionsOf(call.toolCall)));
  if (answer.action === "replay" && "output" in answer && isScreenshot(answer.output)) {
    call.computer = showing(answer.output, call.computer);
    return [];
  }
  if (answer.action !== "run") return explanation(answer);

  let isOpen = true;
  const finish = async () => {
    if (!isOpen) return;
    isOpen = false;
    const result = computerResult(state, call.toolCall.callId);
    if (result) await entry.finish(result);
    else entry.abandon("The computer's actions were cut short.");
  };
  return [{ beforeModel: finish, ended: finish }];
}

function computerResult(state: State, callId: string): ToolResult | undefined {
  for (const item of state._generatedItems) {
    if (item.type !== "tool_call_output_item") continue;
    const { rawItem } = item;
    if (rawItem.type !== "computer_call_result" || rawItem.callId !== callId) continue;
    if (rawItem.output.providerData?.approvalStatus === "rejected") {
      return { error: "A safety check was not acknowledged." };
    }
    if (item.executionStatus !== "executed") return undefined;
    return rawItem.output.data ? { output: rawItem.output.data } : { error: "An action failed." };
  }
  return undefined;
}

function isScreenshot(output: unknown): output is string {
  return typeof output === "string" && output.startsWith(SCREENSHOT_PREFIX);
}

/** A tool that does nothing but show the stored screenshot. */
function showing(screenshot: string, tool: ComputerTool): ComputerTool {
  const skip = () => undefined;
  const computer: Computer = {
    screenshot: () => screenshot.slice(SCREENSHOT_PREFIX.length),
    ...{ click: skip, doubleClick: skip, drag: skip, keypress: skip },
    ...{ move: skip, scroll: skip, type: skip, wait: skip },
  };
  return { ...tool, computer };
}
