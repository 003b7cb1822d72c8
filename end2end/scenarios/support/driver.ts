import { join } from "node:path";

import { ADAPTER } from "../../support/paths.ts";
import type { Row } from "../table.ts";
import type { Office } from "./office.ts";

export interface Scene {
  folder: string;
  ledger: string;
  modelUrl: string;
  offices: Office[];
}

/** How a row's run began, and what its user has seen streamed. */
export interface Start {
  runId?: string;
  text?: string;
  error?: string;
}

/** Runs agents in processes that it starts and kills. */
export interface Driver {
  /** Flags for `kessai serve`. */
  readonly serveFlags: string[];
  /** Starts every row. The answer is keyed by the rows' ids. */
  begin(): Promise<Record<string, Start>>;
  /** Kills whatever has run the agents so far, and starts a new process that resumes them. */
  renew(): Promise<void>;
  /** Listens to a resumed run, where that is possible, and gives the text that was streamed. */
  follow?(office: Office, runId: string): Promise<string>;
  stop?(): Promise<void>;
}

export const TYPESCRIPT_APP = join(ADAPTER, "test/scenarios");

export const mcpCommand = ({ ledger }: Scene): string[] => [
  process.execPath,
  join(TYPESCRIPT_APP, "mcp-server.js"),
  ledger,
];

export const conversationOf = (row: Row): string | undefined =>
  row.conversation && `conv_${row.id}`;
