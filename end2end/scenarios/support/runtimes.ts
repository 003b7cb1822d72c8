import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";

import { Child } from "../../support/child.ts";
import { ADAPTER } from "../../support/paths.ts";
import { GAPS, type Gaps } from "../table.ts";
import { BuiltInDriver } from "./built-in-driver.ts";
import { type Driver, type Scene, TYPESCRIPT_APP } from "./driver.ts";
import { SdkDriver } from "./sdk-driver.ts";

export interface Runtime {
  name: string;
  gaps: Gaps;
  driver: (scene: Scene) => Driver;
  /** How the release that the adapter claims names itself to the provider. */
  userAgent?: string;
}

const PYTHON_ADAPTER = resolve(ADAPTER, "../python");

function claimed(path: string, version: RegExp): string {
  const found = version.exec(readFileSync(path, "utf8"))?.[1];
  if (!found) throw new Error(`${path} does not match ${String(version)}`);
  return found;
}

function typescript(name: string, version: RegExp, nodeFlags: string[]): Runtime {
  const launch = (args: string[]): Child =>
    new Child(process.execPath, [...nodeFlags, "app.js", ...args], { cwd: TYPESCRIPT_APP });
  return {
    name,
    gaps: GAPS.typescript,
    driver: (scene) => new SdkDriver(scene, launch),
    userAgent: `Agents/JavaScript ${claimed(join(ADAPTER, "package.json"), version)}`,
  };
}

const launchPython = (args: string[]): Child =>
  new Child(join(PYTHON_ADAPTER, ".venv/bin/python"), ["-m", "scenarios", ...args], {
    cwd: join(PYTHON_ADAPTER, "tests"),
    env: { PYTHONPATH: join(PYTHON_ADAPTER, "src") },
  });

export const RUNTIMES: Runtime[] = [
  // The pinned release is also the oldest that is claimed. When they part, the check of the
  // user agent fails, and the oldest needs an entry of its own.
  {
    name: "python",
    gaps: GAPS.python,
    driver: (scene) => new SdkDriver(scene, launchPython),
    userAgent: `Agents/Python ${claimed(join(PYTHON_ADAPTER, "pyproject.toml"), /openai-agents>=([\d.]+)/)}`,
  },
  typescript("typescript-current", /"@openai\/agents": "\^(\d+\.\d+\.)/, []),
  typescript("typescript-oldest", /"@openai\/agents": ">=([\d.]+)/, [
    "--import",
    "./oldest-sdk.js",
  ]),
  { name: "built-in", gaps: GAPS.builtIn, driver: (scene) => new BuiltInDriver(scene) },
];
