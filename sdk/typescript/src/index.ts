export { KessaiError } from "./client.js";
export { escalate, withBefore } from "./helpers.js";
export { Kessai } from "./kessai.js";
export type { KessaiOptions, RunOptions, StreamedRun } from "./kessai.js";
export type { RunSettings } from "./sdk.js";
export type { Decision, Execution, GuardrailResult, Review, Run, RunStatus } from "./wire.js";
export { reviewId } from "./worker/journal.js";
export type { WorkOptions } from "./worker/pool.js";
export type { Build, Job, Setup } from "./worker/resume.js";
