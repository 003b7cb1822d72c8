import { defineConfig } from "@playwright/test";

import { RUNTIMES } from "./support/runtimes.ts";

export default defineConfig({
  outputDir: "test-results",
  workers: 2,
  forbidOnly: Boolean(process.env.CI),
  reporter: "dot",
  // A play waits on signals, so this limit only ends one that has already failed.
  timeout: 300_000,
  projects: RUNTIMES.flatMap(({ name }) => {
    const grep = new RegExp(`@${name}`);
    return [
      { name: `play ${name}`, grep, testMatch: "play.setup.ts" },
      { name, grep, testMatch: "rows.spec.ts", dependencies: [`play ${name}`] },
    ];
  }),
});
