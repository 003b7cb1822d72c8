import { defineConfig } from "@playwright/test";

export default defineConfig({
  outputDir: "test-results",
  preserveOutput: "failures-only",
  workers: 1,
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  // The size is an option, so no limit fits. A trial ends itself when it stops making progress.
  timeout: 0,
});
