import { Api, type Review, type Run } from "../../support/api.ts";
import { Server } from "../../support/server.ts";
import type { Row } from "../table.ts";
import type { Call } from "./calls.ts";
import { KINDS } from "./kinds.ts";

export interface RecordedReview extends Review {
  call_id: string;
  decision?: Review["decision"] & { arguments?: string };
  execution?: { status: string; output?: unknown };
}

export interface RecordedRun extends Run {
  reviews: RecordedReview[];
  pauses: number;
  guardrails: object[];
  output?: unknown;
  reason?: string;
}

export const REVIEWER = "reviewer@example.com";

/** A Kessai server, its reviewer, and the rows that are played on it. */
export class Office {
  agentToken = "";
  readonly rows: Row[];
  readonly server: Server;
  #reviewerToken = "";

  constructor(rows: Row[], data: string, flags: string[]) {
    this.rows = rows;
    this.server = new Server(data);
    this.server.launch = { flags };
  }

  get app(): Api {
    return new Api(this.server.url, this.agentToken);
  }

  async open(): Promise<void> {
    const { server } = this;
    await server.start();
    this.#reviewerToken = await server.userToken(await server.addUser("reviewer", REVIEWER));
    this.agentToken = await server.agentToken();
  }

  /** The run, once it has ended, is stuck, or has paused more often than `pauses`. */
  runAfter(id: string, pauses: number): Promise<RecordedRun> {
    return this.app.request(`/runs/${id}?wait=60&pauses=${pauses}`);
  }

  /** Decides as the table says, and gives Kessai's refusals. */
  async decide({ id, digest }: Review, call: Call): Promise<string[]> {
    const approve = { verdict: "approve" };
    const edit = { ...approve, arguments: KINDS[call.kind].arguments(call.edited) };
    const attempts = {
      approve: [approve],
      edit: [edit],
      "refused edit": [edit, approve],
      reject: [{ verdict: "reject", message: call.rejection }],
      expire: [],
    }[call.decision];
    const reviewer = new Api(this.server.url, this.#reviewerToken);
    const refusals: string[] = [];
    for (const attempt of attempts) {
      await reviewer
        .request(`/reviews/${id}/decision`, { ...attempt, digest })
        .catch((error: unknown) => refusals.push(String(error)));
    }
    return refusals;
  }
}
