import type { Evidence, Kill } from "../evidence.ts";
import { type Runtime, runtimeOf } from "../script.ts";

const AFTER_A_TOOL = ["after finish", "mid-model"];

/** What a trial put one runtime through. */
export function figuresOf(evidence: Evidence, runtime: Runtime) {
  const runs = evidence.runs.filter(({ workflow }) => workflow === runtime);
  const completed = runs.filter(({ status }) => status === "completed");
  const reviews = runs.flatMap((run) => run.reviews);
  const kills = evidence.kills.filter((kill) => kill.runtime === runtime);
  const hitItsWorker = ({ victim }: Kill) => victim === "worker" || runtime === "built-in";
  const workerKills = kills.filter(hitItsWorker);
  const unknown = new Set(
    evidence.audit.entries
      .filter(({ action }) => action === "execution.unknown")
      .map(({ subject }) => subject),
  );
  const count = <Item>(items: Item[], test: (item: Item) => unknown) => items.filter(test).length;

  return {
    runs: runs.length,
    completed: completed.length,
    "left stuck": count(runs, ({ status }) => status === "stuck"),
    "runs with a second pause": count(runs, (run) => run.reviews.some(({ pause }) => pause > 1)),
    "runs with several calls in a pause": count(
      runs,
      (run) => new Set(run.reviews.map(({ pause }) => pause)).size < run.reviews.length,
    ),
    approvals: count(reviews, (of) => of.status === "approved" && !of.decision?.arguments),
    edits: count(reviews, ({ decision }) => decision?.arguments),
    rejections: count(reviews, ({ status }) => status === "rejected"),
    "ledger entries": count(evidence.ledger, (of) => runtimeOf(of.payment.reference) === runtime),
    kills: kills.length,
    "kills of a server": count(kills, ({ victim }) => victim === "server"),
    "workers killed mid-tool": count(workerKills, ({ moment }) => moment === "mid-tool"),
    "workers killed after a tool": count(workerKills, (of) => AFTER_A_TOOL.includes(of.moment)),
    "unknown outcomes": count(reviews, ({ id }) => unknown.has(id)),
    // The verifier has checked that the model heard these, and only a replay can have told it.
    "resolutions replayed": count(
      completed.flatMap((run) => run.reviews),
      ({ execution }) => execution?.resolved_by,
    ),
    "replays seen by the proxy": count(evidence.replays, (of) => of === runtime),
  };
}

export type Figure = keyof ReturnType<typeof figuresOf>;

/** A row for each figure and a column for each runtime, for `console.table`. */
export function tabulate(evidence: Evidence, runtimes: readonly Runtime[]) {
  const rows: Record<string, Record<string, number>> = {};
  for (const runtime of runtimes) {
    for (const [figure, value] of Object.entries(figuresOf(evidence, runtime))) {
      (rows[figure] ??= {})[runtime] = value;
    }
  }
  return rows;
}
