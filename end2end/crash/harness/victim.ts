import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

export interface Command {
  program: string;
  args: string[];
  cwd?: string;
  env: Record<string, string>;
  /** Matches the line that the process prints once it works. */
  ready: RegExp;
}

/** A server or worker that is started again whenever it is killed. */
export class Victim {
  /** Sent with the process's requests. It changes at each start, so a dead one's stand out. */
  caller = "";
  /** What matched `ready`, for as long as the process is up. */
  greeting: string | undefined;
  /** Set if the process ended without being killed. */
  failure: Error | undefined;

  readonly #asked = new Map<string, () => void>();
  #process: ChildProcessWithoutNullStreams | undefined;
  #closed: Promise<unknown> = Promise.resolve();
  #starts = 0;

  constructor(
    private readonly name: string,
    private readonly command: Command,
    private readonly log: string,
  ) {}

  async start(): Promise<void> {
    const { program, args, cwd, env, ready } = this.command;
    const caller = (this.caller = `${this.name}.${++this.#starts}`);
    // Nothing else is inherited, so no setting can point it at a real database or model.
    const child = spawn(program, args, { cwd, env: { ...env, CALLER: caller } });
    this.#process = child;
    child.stdin.on("error", () => undefined); // It may be killed with a line unread.
    createInterface(child.stderr).on("line", (line) => {
      appendFileSync(this.log, `${caller}: ${line}\n`);
    });
    this.#closed = once(child, "close").then(() => {
      this.greeting = undefined;
      for (const release of this.#asked.values()) release();
      if (!child.killed) this.failure = new Error(`${caller} ended by itself. See ${this.log}`);
    });
    const greeted = new Promise<void>((resolve) => {
      createInterface(child.stdout).on("line", (line) => {
        this.#asked.get(line)?.();
        const greeting = ready.exec(line)?.[0];
        if (greeting === undefined || child.killed) return;
        this.greeting = greeting;
        resolve();
      });
    });
    await Promise.race([greeted, this.#closed]);
  }

  /** Writes a line, and waits until the process prints it back or dies. */
  async ask(line: string): Promise<void> {
    this.#process?.stdin.write(`${line}\n`);
    await new Promise<void>((resolve) => this.#asked.set(line, resolve));
    this.#asked.delete(line);
  }

  async kill(): Promise<void> {
    this.greeting = undefined;
    this.#process?.kill("SIGKILL");
    await this.#closed;
  }
}
