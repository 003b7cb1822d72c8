import { isDeepStrictEqual } from "node:util";

import { RunInputItem, user } from "@openai/agents";
import type { AgentInputItem, ModelInputData } from "@openai/agents";

import type { RunWatcher } from "../intercept.js";
import type { AnyAgent, State } from "../sdk.js";
import type { LeaseDecision } from "../wire.js";

export const NOTICE_PREFIX = "[Kessai] A reviewer edited";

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
    } else if (this.state._conversationId ?? this.state._previousResponseId) {
      // The provider keeps the history, and the SDK does not know that it has the notice.
      request.input = request.input.filter((item) => !isDeepStrictEqual(item, this.#message));
    }
  }
}
