import type { RunToolApprovalItem } from "@openai/agents";

import type { RunWatcher } from "../intercept.js";
import { callIdOf, checkMcpServer, isSameCall, plannedCall } from "../sdk.js";
import type { PlannedCall, State } from "../sdk.js";
import type { LeaseDecision } from "../wire.js";
import { EditNotice } from "./edit-notice.js";
import { gatedApplyPatch, gatedFunction, gatedShell } from "./gated-tools.js";
import { JournalEntry } from "./journal.js";
import type { HeldLease } from "./lease.js";
import { HostedCall, startComputerCall } from "./watched-calls.js";

const APPROVAL_SPENT = "A call with this id has been approved once, and that approval is spent.";

interface DecidedCall {
  item: RunToolApprovalItem;
  decision: LeaseDecision;
  isApplied: boolean;
}

/**
 * Applies a lease's decisions. The SDK learns of an approval only when the state that owns the
 * call is resumed and the call has been tied to the journal, so a call out of reach cannot run.
 */
export class Gate {
  readonly #calls: DecidedCall[];

  constructor(
    private readonly lease: HeldLease,
    state: State,
  ) {
    const { decisions } = lease.granted;
    const items = state.getInterruptions();
    if (items.length !== decisions.length) {
      throw new Error(`It has ${items.length} pending calls and ${decisions.length} decisions.`);
    }
    this.#calls = items.map((item, index) => {
      const decision = decisions[index];
      if (!decision || decision.call_id !== callIdOf(item)) {
        throw new Error(`Decision ${index} is not about pending call ${index}.`);
      }
      return { item, decision, isApplied: false };
    });
  }

  /** Applies the decisions on this state's own calls. Nested states come here in their turn. */
  async admit(state: State): Promise<RunWatcher[]> {
    const watchers: RunWatcher[] = [];
    for (const call of this.#calls) {
      const item = state.getInterruptions().find((pending) => isSameCall(pending, call.item));
      const planned = item && plannedCall(state, item);
      if (!planned || call.isApplied) continue;
      call.isApplied = true;
      const { decision } = call;
      if (decision.verdict === "approve") {
        watchers.push(...(await this.#approve(state, item, planned, decision)));
        if (decision.edited) watchers.push(new EditNotice(state, decision));
      } else {
        state.reject(item, { message: decision.message ?? undefined });
      }
    }
    return watchers;
  }

  /** The SDK hides a nested agent's failure to resume, and would go on without the decided call. */
  stopUnlessHonoured(state: State): void {
    const pending = state.getInterruptions();
    for (const { item, decision, isApplied } of this.#calls) {
      if (!isApplied) {
        this.lease.stop(`The agent that called ${decision.tool} could not be resumed.`);
      } else if (pending.some((again) => isSameCall(again, item))) {
        this.lease.stop(`It paused again on the call to ${decision.tool} that was just decided.`);
      }
    }
  }

  async #approve(
    state: State,
    item: RunToolApprovalItem,
    call: PlannedCall,
    decision: LeaseDecision,
  ): Promise<RunWatcher[]> {
    // The SDK replaces such an agent's tools after this point, which would remove the gate.
    if ("capabilities" in item.agent) {
      throw new Error(`${decision.tool} belongs to a sandbox agent, whose calls cannot be gated.`);
    }
    const entry = new JournalEntry(this.lease, decision, "tool" in call && "on" in call.tool);
    // The SDK keeps approvals, and would honour this one for a later nested call with the same id.
    // Only an agent tool needs it again, when it is invoked after a pause of its own.
    let isSpent = false;
    const spend = () => {
      if (!isSpent && !entry.hasPaused) state.reject(item, { message: APPROVAL_SPENT });
      isSpent = true;
    };
    const watchers: RunWatcher[] = [{ beforeModel: spend, ended: spend }];

    if ("tool" in call) {
      checkMcpServer(state, call);
      call.tool = gatedFunction(call.tool, entry, spend);
    } else if ("shell" in call) {
      if (!call.shell.shell) throw new Error(`${decision.tool} has no local shell to gate.`);
      call.shell = gatedShell(call.shell, call.shell.shell, entry);
    } else if ("applyPatch" in call) {
      call.applyPatch = gatedApplyPatch(call.applyPatch, entry);
    } else if ("computer" in call) {
      const started = await startComputerCall(state, call, entry);
      if (typeof started === "string") {
        state.reject(item, { message: started });
        return [];
      }
      watchers.push(...started);
    } else {
      watchers.push(new HostedCall(state, entry, String(item.rawItem.providerData?.arguments)));
    }
    state.approve(item);
    return watchers;
  }
}
