import { execFile, spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";

import { onTestFinished } from "vitest";

import { end } from "./server.js";
import type { Access } from "./server.js";

/** Runs programs in a folder, with the environment that an app gets. */
export function programs(cwd: string, { url, agentToken }: Access) {
  const options = { cwd, env: { ...process.env, KESSAI_URL: url, KESSAI_TOKEN: agentToken } };
  return {
    run: async (command: string, ...args: string[]) =>
      (await promisify(execFile)(command, args, options)).stdout.trim(),
    start: (script: string) => {
      const child = spawn(process.execPath, [script], {
        ...options,
        stdio: ["ignore", "pipe", "ignore"],
      });
      onTestFinished(async () => {
        await end(child, "SIGKILL");
      });
      return { output: text(child.stdout), stop: () => end(child, "SIGTERM") };
    },
  };
}
