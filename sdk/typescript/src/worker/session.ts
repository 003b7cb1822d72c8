/** The SDK writes to a `Session` again each time that a state is resumed. */

import { isRunContextAwareSession } from "@openai/agents";
import type { AgentInputItem, Session } from "@openai/agents";

import type { State } from "../sdk.js";
import { isEditNotice } from "./edit-notice.js";
import type { HeldLease } from "./lease.js";

/**
 * A view of the session that skips what an earlier attempt has stored. Once the lease is stopping
 * it stores nothing, or the SDK's "aborted" placeholders would stand in for the real results.
 */
export async function writingOnce(
  session: Session,
  state: State,
  lease: HeldLease,
): Promise<Session> {
  const stored = await (isRunContextAwareSession(session)
    ? session.getItems(undefined, state._context)
    : session.getItems());
  const ahead = stored.slice(lastKnownIndex(stored, state) + 1).map(identityOf);
  const unstored = (items: AgentInputItem[]) =>
    items.filter((item) => {
      const index = ahead.indexOf(identityOf(item));
      if (index >= 0) ahead.splice(index, 1);
      return index < 0;
    });

  return new Proxy(session, {
    get(target, name) {
      // The SDK cannot resume a checkpoint that it took during a session's transaction.
      if (name === "applyHistoryTransaction") return undefined;
      const member: unknown = Reflect.get(target, name);
      if (typeof member !== "function") return member;
      const method = member.bind(target) as (...args: unknown[]) => unknown;

      if (name === "addItems" || name === "addItemsWithCompactionOwnership") {
        return async (items: AgentInputItem[], ...rest: unknown[]) => {
          lease.throwIfStopped();
          const fresh = unstored(items);
          if (fresh.length > 0) await method(fresh, ...rest);
        };
      }
      return method;
    },
  });
}

/** Earlier turns may use the same call ids, so only what follows this index can be a repeat. */
function lastKnownIndex(stored: AgentInputItem[], state: State): number {
  const known = state._generatedItems
    .slice(0, state._currentTurnPersistedItemCount)
    .findLast((item) => item.type !== "tool_approval_item");
  const identity = known && identityOf(known.rawItem);
  const index = stored.findLastIndex((item) => identityOf(item) === identity);
  return index >= 0 ? index : stored.findLastIndex(isUserInput);
}

function isUserInput(item: AgentInputItem): boolean {
  return "role" in item && item.role === "user" && !isEditNotice(item);
}

/** Stores change items' own ids and drop provider data, so neither is relied on. */
function identityOf(item: AgentInputItem): string {
  if ("callId" in item) return `${item.type} ${item.callId}`;
  if ("role" in item) {
    const parts = typeof item.content === "string" ? [{ text: item.content }] : item.content;
    return JSON.stringify([
      item.role,
      parts.map((part) => ("text" in part ? part.text : part.type)),
    ]);
  }
  return JSON.stringify([
    item.type,
    item.providerData?.approval_request_id ?? ("id" in item && item.id),
  ]);
}
