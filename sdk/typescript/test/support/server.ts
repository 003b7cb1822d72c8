import { execFileSync, spawn } from "node:child_process";
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { fileURLToPath } from "node:url";

const binary =
  process.env.KESSAI_BIN ??
  fileURLToPath(new URL("../../../../target/release/kessai", import.meta.url));
const REVIEWER = "reviewer@example.com";

export interface Access {
  url: string;
  agentToken: string;
  userToken: string;
}

/** Resolves with the first match in what a process prints. */
export function printed(stream: Readable, pattern: RegExp): Promise<string> {
  return new Promise((resolve, reject) => {
    let text = "";
    stream.on("data", (chunk) => {
      text += String(chunk);
      const match = pattern.exec(text);
      if (match) resolve(match[1] ?? match[0]);
    });
    stream.on("end", () => {
      reject(new Error(`Expected ${String(pattern)} in: ${text}`));
    });
  });
}

export async function end(child: ChildProcess, signal: NodeJS.Signals): Promise<number | null> {
  if (child.kill(signal)) await once(child, "exit");
  return child.exitCode;
}

/** The real server, on a free port and in a folder of its own. */
export async function startServer(...flags: string[]) {
  const data = mkdtempSync(join(tmpdir(), "kessai-"));
  const cli = (...args: string[]) =>
    execFileSync(binary, [...args, "--data", data], {
      input: "a long enough password",
      stdio: "pipe",
    })
      .toString()
      .trim();
  const serve = async (address: string) => {
    const args = ["serve", "--data", data, "--listen", address, ...flags];
    const child = spawn(binary, args, { stdio: ["ignore", "pipe", "ignore"] });
    return { child, url: await printed(child.stdout, /listening on (\S+)\n/) };
  };

  cli("user", "add", REVIEWER, "--role", "admin", "--password-stdin");
  const agentToken = cli("token", "create", "--agent", "tests");
  const userToken = cli("token", "create", "--user", REVIEWER);
  let running = await serve("127.0.0.1:0");
  return {
    access: { url: running.url, agentToken, userToken } satisfies Access,
    async restart() {
      await end(running.child, "SIGKILL");
      running = await serve(new URL(running.url).host);
    },
    async stop() {
      await end(running.child, "SIGKILL");
      rmSync(data, { recursive: true });
    },
  };
}
