import { expect, test } from "vitest";

import type { Run } from "../src/index.js";
import { defined, executions, ownServer, reviewer } from "./support/desk.js";
import { programs } from "./support/processes.js";

test("a call whose worker is killed is never repeated: a person says what it did", async () => {
  const { access } = await ownServer("--lease-ttl", "3s");
  const { api, decide, next } = reviewer(access);
  const { run, start } = programs(import.meta.dirname, access);
  const script = "support/crashing-worker.js";

  const parked = JSON.parse(await run(process.execPath, script, "park")) as Run;
  await decide(parked);
  expect(await start(script).output).toBe("refund ran\n");
  const second = start(script);
  const stuck = await next(parked);
  expect([stuck.status, ...executions(stuck)]).toEqual(["stuck", "unknown"]);

  await api(`/reviews/${defined(stuck.reviews[0]).id}/resolve`, { output: "The bank has it." });
  expect((await next(parked)).output).toContain("The bank has it.");
  await second.stop();
  expect(await second.output).toBe("");
});
