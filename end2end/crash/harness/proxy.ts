import type { IncomingMessage } from "node:http";

import type { Acknowledged, Execution, Review, Run } from "../evidence.ts";
import type { Runtime } from "../script.ts";
import type { Chaos } from "./chaos.ts";
import type { Fleet } from "./fleet.ts";
import type { Moment } from "./kill-plan.ts";
import type { Handler, Reply } from "./loopback.ts";

const FORWARDED_HEADERS = ["authorization", "content-type", "idempotency-key"];

/** What a worker would hear from a server that kept no journal. */
const WITHOUT_JOURNAL: Record<string, Reply> = {
  start: { status: 200, body: '{"action":"run"}' },
  finish: { status: 200, body: "{}" },
};

/** Stands before the servers at `/CALLER/api/v1`, and notes what they acknowledge. */
export class FaultyProxy {
  readonly acknowledged: Acknowledged = { runs: [], reviews: [], results: [] };
  readonly replays: Runtime[] = [];
  /** The names of each runtime's acknowledged runs. */
  readonly #names = new Map<Runtime, Set<string>>();

  constructor(
    private readonly fleet: Fleet,
    private readonly chaos: Chaos,
    private readonly hasJournal: boolean,
  ) {}

  runsOf(runtime: Runtime): number {
    return this.#names.get(runtime)?.size ?? 0;
  }

  readonly handle: Handler = async (request, body, hungUp) => {
    const [, caller = "", ...path] = (request.url ?? "").split("/");
    const [subject = "", action = ""] = path.slice(-2);
    const workersRuntime = caller.split(".")[0] as Runtime;
    if (request.method === "GET") return (await this.#forward(request, path, body, hungUp)).reply;

    if (this.chaos.shouldDrop("requests")) return undefined;
    if (action === "settle") await this.chaos.reach("before settle", workersRuntime, caller);
    const invented = this.hasJournal ? undefined : WITHOUT_JOURNAL[action];
    const { reply, server } = invented
      ? { reply: invented, server: undefined }
      : await this.#forward(request, path, body, hungUp);

    if (reply && reply.status < 300) {
      const answer = JSON.parse(reply.body) as { workflow?: Runtime };
      const runtime = answer.workflow ?? workersRuntime;
      const moment = this.#note(action, subject, runtime, answer);
      if (moment) await this.chaos.reach(moment, runtime, caller, server);
    }
    return reply && this.chaos.shouldDrop("replies") ? undefined : reply;
  };

  async #forward(
    { method, headers }: IncomingMessage,
    path: string[],
    body: string,
    signal: AbortSignal,
  ): Promise<{ reply?: Reply; server?: string }> {
    const { greeting: url, caller: server } = this.fleet.any("built-in") ?? {};
    if (!url) return {};
    const kept = Object.entries(headers).filter(([name]) => FORWARDED_HEADERS.includes(name));
    const init = { method, headers: kept as [string, string][], body: body || undefined, signal };
    try {
      const response = await fetch(`${url}/${path.join("/")}`, init);
      return { reply: { status: response.status, body: await response.text() }, server };
    } catch {
      // One end was killed.
      return {};
    }
  }

  /** Keeps a successful answer, and says which moment it marks. */
  #note(action: string, subject: string, runtime: Runtime, answer: object): Moment | undefined {
    switch (action) {
      case "runs": {
        const run = answer as Run;
        this.acknowledged.runs.push(run);
        const names = this.#names.get(runtime) ?? new Set<string>();
        this.#names.set(runtime, names.add(run.metadata.name));
        return "after park";
      }
      case "settle":
        this.acknowledged.runs.push(answer as Run);
        return "after settle";
      case "decision":
      case "resolve":
        this.acknowledged.reviews.push(answer as Review);
        return "after decision";
      case "leases":
        return (answer as { leases: object[] }).leases.length > 0 ? "after lease" : undefined;
      case "start": {
        const { action: instruction } = answer as { action: string };
        if (instruction === "replay") this.replays.push(runtime);
        return instruction === "run" ? "after start" : undefined;
      }
      case "finish":
        this.acknowledged.results.push({ reviewId: subject, execution: answer as Execution });
        return "after finish";
      default:
        return undefined;
    }
  }
}
