// Runs the agent until it needs a decision, prints where to make it, and exits.

import { agent, kessai } from "./support.js";

const { result, parked } = await kessai.run(
  agent,
  "Order A-1042 arrived damaged. Please refund the 120 that I paid.",
  { metadata: { ticket: "T-7" } },
);

if (parked) {
  for (const review of parked.reviews) console.log(kessai.reviewUrl(review));
} else {
  console.log(result.finalOutput);
}
