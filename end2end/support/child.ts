import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";

interface Options {
  cwd?: string;
  env?: Record<string, string>;
  input?: string;
}

/** A developer's own settings would point a test at their database, or at a paid model. */
const INHERITED = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(KESSAI|OPENAI)_/.test(name)),
);

/** A process that a test started, and all that it has printed. */
export class Child {
  stdout = "";
  stderr = "";
  readonly #command: string;
  readonly #process: ChildProcess;
  readonly #closed: Promise<unknown>;

  constructor(program: string, args: string[], { cwd, env, input }: Options = {}) {
    const child = spawn(program, args, { cwd, env: { ...INHERITED, ...env } });
    child.stdout.setEncoding("utf8").on("data", (text: string) => (this.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text: string) => (this.stderr += text));
    child.stdin.end(input);
    this.#command = [program, ...args].join(" ");
    this.#process = child;
    this.#closed = once(child, "close");
  }

  /** Waits until the process prints a match, and gives the first group or else the whole match. */
  async printed(pattern: RegExp): Promise<string> {
    const match = await new Promise<RegExpExecArray>((resolve, reject) => {
      const look = (): void => {
        const found = pattern.exec(this.stdout);
        if (found) resolve(found);
      };
      this.#process.stdout?.on("data", look);
      look();
      this.#closed.then(() => {
        reject(this.#failure(`ended without printing ${String(pattern)}`));
      }, reject);
    });
    return match[1] ?? match[0];
  }

  /** Waits until the process exits with status 0, and gives its output. */
  async succeeded(): Promise<string> {
    await this.#closed;
    const { exitCode, signalCode } = this.#process;
    if (exitCode !== 0) throw this.#failure(`ended with ${String(exitCode ?? signalCode)}`);
    return this.stdout;
  }

  /** Waits until the process exits with an error status, and gives its complaint. */
  async failed(): Promise<string> {
    await this.#closed;
    if (!this.#process.exitCode) throw this.#failure("did not exit with an error status");
    return this.stderr;
  }

  /** Sends SIGTERM, and waits for a clean exit. */
  async stop(): Promise<void> {
    this.#process.kill("SIGTERM");
    await this.succeeded();
  }

  async kill(): Promise<void> {
    this.#process.kill("SIGKILL");
    await this.#closed;
  }

  #failure(what: string): Error {
    return new Error(`${this.#command} ${what}\n${this.stdout}${this.stderr}`);
  }
}
