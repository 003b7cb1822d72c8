import type { Api, Review } from "./api.ts";

/** Parks calls of the tools `first`, `second` and `third`, which the queue lists in that order. */
export async function parkThree(agent: Api): Promise<[Review, Review, Review]> {
  const park = (tool: string): Promise<Review> => agent.parkCall({ tool });
  return [await park("first"), await park("second"), await park("third")];
}

export function statuses(api: Api, reviews: Review[]): Promise<string[]> {
  return Promise.all(reviews.map(async (review) => (await api.review(review)).status));
}
