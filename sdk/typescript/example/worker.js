// Resumes decided runs until it is told to stop.

import { agent, kessai } from "./support.js";

const shutdown = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, () => {
    shutdown.abort();
  });
}

console.error("Waiting for decided runs.");
await kessai.work(() => agent, { signal: shutdown.signal });
