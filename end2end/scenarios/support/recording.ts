/** A play's recording is kept in a file, since a failed test ends its worker process. */

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { test } from "@playwright/test";

import type { Recording } from "./play.ts";
import type { Runtime } from "./runtimes.ts";

const pathOf = ({ name }: Runtime): string => join(test.info().project.outputDir, `${name}.json`);
const loaded = new Map<Runtime, Recording>();

export function save(runtime: Runtime, recording: Recording): void {
  mkdirSync(test.info().project.outputDir, { recursive: true });
  writeFileSync(pathOf(runtime), JSON.stringify(recording, null, 1));
}

export function load(runtime: Runtime): Recording {
  const recording =
    loaded.get(runtime) ?? (JSON.parse(readFileSync(pathOf(runtime), "utf8")) as Recording);
  loaded.set(runtime, recording);
  return recording;
}
