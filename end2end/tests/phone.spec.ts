import type { Page } from "@playwright/test";

import { reviewPath, runPath } from "../support/desk.ts";
import { expect, test } from "../support/fixtures.ts";

test.use({ viewport: { width: 390, height: 844 }, hasTouch: true, undo: false });

const LONG = "unbroken".repeat(20);

/** The pages scroll inside their panes, so the document alone would not show an overflow. */
function sidewaysScrollers(page: Page): Promise<string[]> {
  return page.evaluate(() => {
    const scrolls = (element: Element): boolean =>
      element === document.documentElement ||
      ["auto", "scroll"].includes(getComputedStyle(element).overflowX);
    return [...document.querySelectorAll("*")]
      .filter((element) => element.scrollWidth > element.clientWidth && scrolls(element))
      .map((element) => `${element.localName}.${element.className}: ${element.scrollWidth} px`);
  });
}

test("no page scrolls sideways on a phone, however long its words", async ({
  kessai,
  page,
  desk,
  agent,
  colleague,
}) => {
  const nested = { [LONG]: { [LONG]: [{ [LONG]: LONG }] } };
  const guardrails = [{ stage: "tool_input", name: LONG, tripped: true, output_info: nested }];
  const call = { tool: LONG, agent: LONG, description: LONG, arguments: nested, guardrails };
  const run = { workflow: LONG, requested_by: LONG, metadata: nested };
  const [pending, done] = [await agent.parkCall(call, run), await agent.parkCall(call, run)];
  await colleague.decide(done, "approve", LONG);
  await agent.work(done, { output: LONG }, { outcome: "failed", reason: LONG });

  const paths = ["/", reviewPath(pending), reviewPath(done), "/runs", runPath(done), "/login"];
  for (const path of [...paths, await kessai.setupLink()]) {
    await desk.open(path);
    expect.soft(await sidewaysScrollers(page), path).toEqual([]);
  }
});

test("a call is opened and approved by touch, with the buttons in view", async ({
  desk,
  agent,
}) => {
  await agent.parkCall({ arguments: { lines: Array.from({ length: 80 }, String) } });
  await desk.open("/");
  await desk.queueRows.tap();
  await expect(desk.reject).toBeInViewport({ ratio: 1 });
  await expect(desk.approve).toBeInViewport({ ratio: 1 });
  await desk.approve.tap();
  await expect(desk.decision).toContainText("Approved by");
});
