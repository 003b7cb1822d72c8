import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { expect, test } from "@playwright/test";

import { play } from "./support/play.ts";
import { save } from "./support/recording.ts";
import { RUNTIMES } from "./support/runtimes.ts";

for (const runtime of RUNTIMES) {
  test(`${runtime.name} plays the table`, { tag: `@${runtime.name}` }, async () => {
    const folder = await mkdtemp(join(tmpdir(), "kessai-scenarios-"));
    const recording = await play(runtime, folder).finally(() => rm(folder, { recursive: true }));
    save(runtime, recording);
    if (runtime.userAgent) {
      const claimed = expect.stringContaining(runtime.userAgent);
      expect(recording.userAgents, "the SDK release that really ran").toEqual([claimed]);
    }
  });
}
