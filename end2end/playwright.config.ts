import { defineConfig } from "@playwright/test";
import which from "which";

const executablePath =
  process.env.CHROMIUM ||
  which.sync("chromium", { nothrow: true }) ||
  which.sync("chromium-browser", { nothrow: true }) ||
  undefined;

export default defineConfig({
  testDir: "tests",
  fullyParallel: true,
  workers: 2,
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  // Tests wait on signals, so these limits only end a test that has already failed.
  timeout: 120_000,
  expect: { timeout: 20_000 },
  use: {
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath,
      args: [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-gpu",
        "--disable-quic",
        "--disable-sync",
      ],
    },
  },
});
