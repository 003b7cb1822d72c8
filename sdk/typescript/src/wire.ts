/** The JSON of Kessai's API, under the API's own field names. */

export type RunStatus =
  "paused" | "ready" | "running" | "stuck" | "completed" | "blocked" | "failed" | "cancelled";

export interface Run<Metadata = unknown> {
  id: string;
  workflow: string;
  version: string | null;
  status: RunStatus;
  requested_by: string | null;
  metadata: Metadata;
  /** How many times it has paused. */
  pauses: number;
  reviews: Review[];
  guardrails: GuardrailResult[];
  output?: unknown;
  /** Why it failed, is stuck, or is being tried again. */
  reason?: string;
}

export interface Review {
  id: string;
  run_id: string;
  /** Which pause of its run this call belongs to, from 1. */
  pause: number;
  status: "pending" | "approved" | "rejected" | "expired" | "cancelled";
  agent: string | null;
  tool: string;
  kind: "function" | "hosted_mcp" | "shell" | "apply_patch" | "computer" | "custom";
  call_id: string | null;
  arguments: string;
  digest: string;
  guardrails: GuardrailResult[];
  deadline: string;
  before?: unknown;
  decision?: Decision;
  execution?: Execution;
}

export interface Decision {
  verdict: "approve" | "reject";
  by: { kind: string; name: string };
  at: string;
  /** Present if the reviewer edited the arguments. */
  arguments?: string;
  message?: string;
}

export interface Execution {
  status: "started" | "succeeded" | "failed" | "unknown" | "refused" | "not_run";
  output?: unknown;
  error?: unknown;
}

export interface GuardrailResult {
  stage: "input" | "output" | "tool_input" | "tool_output";
  name: string | null;
  tripped: boolean;
  output_info: unknown;
}

export interface Pause {
  state: string;
  calls: { index: number; before?: unknown; guardrails: GuardrailResult[] }[];
  guardrails: GuardrailResult[];
}

export interface Lease {
  id: string;
  run_id: string;
  ttl_seconds: number;
  state: string;
  metadata: unknown;
  decisions: LeaseDecision[];
}

export interface LeaseDecision extends Pick<Review, "call_id" | "tool" | "arguments"> {
  review_id: string;
  verdict: Decision["verdict"];
  edited: boolean;
  message: string | null;
}

export type ToolResult = { output: unknown } | { error: unknown };

export type StartAnswer =
  { action: "run" } | ({ action: "replay" } & ToolResult) | { action: "refuse"; message: string };

export type Settlement =
  | ({ outcome: "paused" } & Pause)
  | { outcome: "completed"; output: unknown; guardrails: GuardrailResult[] }
  | { outcome: "blocked"; guardrails: GuardrailResult[] }
  | { outcome: "failed"; reason: string; guardrails?: GuardrailResult[] }
  | { outcome: "released"; reason: string };
