import { Desk, reviewPath } from "../support/desk.ts";
import { expect, test } from "../support/fixtures.ts";
import { parkThree } from "../support/queue.ts";

test("a new call appears in more tabs than a browser has connections", async ({
  context,
  desk,
  agent,
}) => {
  await desk.open("/");
  const tabs = [];
  for (let count = 0; count < 6; count++) {
    const tab = new Desk(await context.newPage());
    await tab.open("/");
    tabs.push(tab);
  }
  await agent.parkCall();
  for (const tab of [desk, ...tabs]) await expect(tab.queueRows).toContainText(["issue_refund"]);

  await desk.page.close();
  await agent.parkCall();
  for (const tab of tabs) await expect(tab.queueRows).toHaveCount(2);
});

test("a call settled elsewhere says by whom, loses its buttons and keeps its row", async ({
  page,
  desk,
  agent,
  colleague,
}) => {
  const [first] = await parkThree(agent);
  await desk.open(reviewPath(first));
  await colleague.decide(first, "reject");
  await expect(desk.decision).toContainText("Rejected by lead@example.com");
  await expect(desk.approve).toHaveCount(0);
  await expect(desk.queueRows).toContainText([/first.*settled/, "second", "third"]);
  await page.keyboard.press("j");
  await expect(desk.heading).toHaveText("second");
});

test("a lost connection is shown, and heals", async ({
  kessai,
  page,
  desk,
  agent,
  browserErrors,
}) => {
  await desk.open("/");
  const connection = page.locator(".connection");
  await expect(connection).toHaveText("Live");
  await kessai.kill();
  await expect(connection).toHaveText("Reconnecting…");
  await kessai.start();
  await agent.parkCall();
  await expect(desk.queueRows).toHaveCount(1);
  await expect(connection).toHaveText("Live");
  expect(browserErrors.take().filter((error) => !error.includes("net::ERR_"))).toEqual([]);
});
