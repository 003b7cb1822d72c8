import { resolve } from "node:path";

const ROOT = resolve(import.meta.dirname, "../..");

export const BINARY = resolve(ROOT, process.env.KESSAI_BIN || "target/release/kessai");
export const ADAPTER = resolve(ROOT, "sdk/typescript");
export const DOCS = resolve(ROOT, "docs");
export const STATES = resolve(ROOT, "crates/runstate/tests/states");
