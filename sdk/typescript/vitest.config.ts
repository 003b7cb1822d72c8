import { defineConfig } from "vitest/config";

/** These start their own processes, which load the built package and the current SDK. */
const outOfProcess = ["test/package.test.ts", "test/crash.test.ts"];

export default defineConfig({
  test: {
    globalSetup: "test/support/shared-server.ts",
    silent: "passed-only",
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Loading the SDK takes longer than most files' tests.
    isolate: false,
    maxWorkers: 2,
    env: { OPENAI_AGENTS_DISABLE_TRACING: "1" },
    projects: [
      { extends: true, test: { name: "current", provide: { sdk: "@openai/agents" } } },
      {
        extends: true,
        resolve: { alias: { "@openai/agents": "agents-oldest" } },
        test: {
          name: "oldest",
          exclude: ["node_modules", ...outOfProcess],
          provide: { sdk: "agents-oldest" },
        },
      },
    ],
  },
});
