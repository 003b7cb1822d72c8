import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";

const THROWAWAY = resolve(import.meta.dirname, "../../../.ci/throwaway-postgres");

/** Gives `use` the URL of an empty PostgreSQL, which is deleted afterwards. */
export async function withPostgres<Result>(use: (url: string) => Promise<Result>): Promise<Result> {
  const postgres = spawn(THROWAWAY, { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(postgres, "exit");
  try {
    for await (const url of createInterface(postgres.stdout)) return await use(url);
    throw new Error("PostgreSQL did not start.");
  } finally {
    postgres.stdin.end();
    await exited;
  }
}
