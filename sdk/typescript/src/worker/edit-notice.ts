import { isDeepStrictEqual } from "node:util";

import { RunInputItem, user } from "@openai/agents";
import type { AgentInputItem, ModelInputData } from "@openai/agents";

import type { RunWatcher } from "../intercept.js";
import type { AnyAgent, State } from "../sdk.js";
import type { LeaseDecision } from "../wire.js";

const NOTICE_PREFIX = "[Kessai] A reviewer edited";

export function isEditNotice(item: AgentInputItem): boolean {
  return (
    "role" in item && item.role === "user" && JSON.stringify(item.content).includes(NOTICE_PREFIX)
  );
}

const providerKeepsHistory = (state: State) =>
  Boolean(state._conversationId ?? state._previousResponseId);

/**
 * Tells the model of an edit, after the call's result. `state.addInput` would do, but it throws
 * if a tool may end the run, and it puts the notice through the input guardrails.
 */
export class EditNotice implements RunWatcher {
  readonly #message: AgentInputItem;
  #saved: RunInputItem | undefined;

  constructor(
    private readonly state: State,
    decision: LeaseDecision,
  ) {
    this.#message = user(
      `${NOTICE_PREFIX} your call to ${decision.tool} before approving it. ` +
        `These arguments were used in place of yours: ${decision.arguments}`,
    );
  }

  beforeModel(request: ModelInputData, agent: AnyAgent): void {
    if (!this.#saved) {
      this.#saved = new RunInputItem(this.#message, agent);
      this.state._generatedItems.push(this.#saved);
      request.input.push(structuredClone(this.#message));
    } else if (providerKeepsHistory(this.state)) {
      // The SDK does not know that the provider has the notice already.
      request.input = request.input.filter((item) => !isDeepStrictEqual(item, this.#message));
    }
  }
}

/** The SDK assumes that the provider has a checkpoint's notices, even if no answer followed them. */
export function resendingNotices(state: State): RunWatcher {
  const items = state._generatedItems.map(({ rawItem }) => rawItem);
  const unanswered = items.slice(items.findLastIndex((item) => !isEditNotice(item)) + 1);
  return {
    beforeModel(request) {
      if (providerKeepsHistory(state)) request.input.push(...unanswered.splice(0));
    },
  };
}
