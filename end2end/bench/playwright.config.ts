import { defineConfig } from "@playwright/test";

import browser from "../playwright.config.ts";

export default defineConfig(browser, { testDir: ".", testMatch: "*.bench.ts", workers: 1 });
