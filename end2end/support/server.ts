import { Child } from "./child.ts";
import { BINARY } from "./paths.ts";

export type Role = "reviewer" | "lead" | "auditor" | "admin";

export interface Person {
  email: string;
  password: string;
}

export interface Launch {
  flags?: string[];
  env?: Record<string, string>;
}

/** The built binary, serving one data folder. */
export class Server {
  url = "";
  /** What the next start adds to the command line and the environment. */
  launch: Launch = {};
  readonly data: string;
  readonly #subcommand: "serve" | "demo";
  readonly #processes: Child[] = [];

  constructor(data: string, subcommand: "serve" | "demo" = "serve") {
    this.data = data;
    this.#subcommand = subcommand;
  }

  /** Takes a free port at first and the same one after a kill, so that open pages carry on. */
  async start(): Promise<void> {
    const address = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const { flags = [], env } = this.launch;
    const args = [this.#subcommand, "--listen", address, "--data", this.data, ...flags];
    this.#processes.push(new Child(BINARY, args, { env }));
    this.url = await this.printed(/listening on (\S+)\n/);
  }

  /** Ends the server as a service manager would, with SIGTERM. */
  stop(): Promise<void> {
    return this.#latest().stop();
  }

  /** Ends the server as a crash would, with SIGKILL. */
  kill(): Promise<void> {
    return this.#latest().kill();
  }

  async restart(launch = this.launch): Promise<void> {
    await this.kill();
    this.launch = launch;
    await this.start();
  }

  /** Waits until the latest start has printed a match, and gives its first group. */
  printed(pattern: RegExp): Promise<string> {
    return this.#latest().printed(pattern);
  }

  setupLink(): Promise<string> {
    return this.printed(/(\S+\/setup\?token=\S+)\n/);
  }

  get log(): string {
    return this.#processes.map(({ stdout, stderr }) => stdout + stderr).join("");
  }

  /** Runs another `kessai` command on the same folder, and throws unless it succeeds. */
  async command(args: string[], input?: string): Promise<string> {
    const output = await new Child(BINARY, [...args, "--data", this.data], { input }).succeeded();
    return output.trim();
  }

  async addUser(role: Role, email = `${role}@example.com`): Promise<Person> {
    const password = `the password of ${email}`;
    await this.command(["user", "add", email, "--role", role, "--password-stdin"], password);
    return { email, password };
  }

  agentToken(): Promise<string> {
    return this.command(["token", "create", "--agent", "test-app"]);
  }

  userToken({ email }: Person): Promise<string> {
    return this.command(["token", "create", "--user", email]);
  }

  #latest(): Child {
    const latest = this.#processes.at(-1);
    if (!latest) throw new Error("the server has not been started");
    return latest;
  }
}
