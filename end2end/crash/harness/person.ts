import { referenceOf, type Review, type Run } from "../evidence.ts";
import { rejectionOf, scriptedCall } from "../script.ts";
import type { Client } from "./client.ts";
import type { Ledger } from "./ledger.ts";

const MAX_RETRIES = 5;

/** Decides reviews as the script says, and gets stuck runs going again. */
export class Person {
  readonly decidedAt: Record<string, number> = {};
  readonly #retries = new Map<string, number>();

  constructor(
    private readonly seed: string,
    private readonly client: Client,
    private readonly ledger: Ledger,
  ) {}

  hasGivenUpOn({ id, status }: Run): boolean {
    return status === "stuck" && this.#retries.get(id) === MAX_RETRIES;
  }

  async attendTo(run: Run): Promise<void> {
    if (run.status === "paused") {
      // One at a time, so that a run which resumed before its last decision would be caught.
      for (const review of run.reviews) if (review.status === "pending") await this.#decide(review);
    } else if (run.status === "stuck" && !this.hasGivenUpOn(run)) {
      const unknown = run.reviews.filter(({ execution }) => execution?.status === "unknown");
      for (const review of unknown) await this.#resolve(review);
      if (unknown.length > 0) return;
      this.#retries.set(run.id, (this.#retries.get(run.id) ?? 0) + 1);
      // If the reply is lost, the run may have moved on by the second try.
      await this.client.request(`/runs/${run.id}/retry`, {}, { mayConflict: true });
    }
  }

  async #decide(review: Review): Promise<void> {
    const reference = referenceOf(review);
    const call = scriptedCall(this.seed, reference);
    if (!call) throw new Error(`The model never asked for ${review.arguments}`);
    const decision = {
      approve: { verdict: "approve" },
      edit: { verdict: "approve", arguments: JSON.stringify(call.allowed) },
      reject: { verdict: "reject", message: rejectionOf(reference) },
    }[call.answer];
    this.decidedAt[reference] ??= performance.now();
    await this.client.request(`/reviews/${review.id}/decision`, {
      ...decision,
      digest: review.digest,
    });
  }

  async #resolve({ id }: Review): Promise<void> {
    const entry = this.ledger.read().find(({ reviewId }) => reviewId === id);
    const result = entry
      ? { output: `Found in the ledger: ${entry.receipt}` }
      : { error: `Not in the ledger: ${id}` };
    // A worker that is still alive may report the result first.
    await this.client.request(`/reviews/${id}/resolve`, result, { mayConflict: true });
  }
}
