import { reviewPath } from "../support/desk.ts";
import { expect, test } from "../support/fixtures.ts";
import { parkThree, statuses } from "../support/queue.ts";

test.use({ undo: false });

test("j and k move, a and r decide the open call, and the next one opens", async ({
  page,
  desk,
  agent,
}) => {
  const reviews = await parkThree(agent);
  await desk.open("/");
  const steps = [
    ["j", "first"],
    ["j", "second"],
    ["k", "first"],
    ["j", "second"],
    ["a", "third"],
    ["r", "first"],
  ] as const;
  for (const [key, tool] of steps) {
    await page.keyboard.press(key);
    await expect(desk.heading).toHaveText(tool);
  }
  expect(await statuses(agent, reviews)).toEqual(["pending", "approved", "rejected"]);
});

test("a held key decides once", async ({ page, desk, agent }) => {
  const reviews = await parkThree(agent);
  await desk.open(reviewPath(reviews[0]));
  await page.keyboard.down("a");
  await expect(desk.heading).toHaveText("second");
  await expect(desk.approve).toBeEnabled();
  await page.keyboard.down("a");
  await page.keyboard.up("a");
  await page.keyboard.press("r");
  await expect(desk.heading).toHaveText("third");
  expect(await statuses(agent, reviews)).toEqual(["approved", "rejected", "pending"]);
});

test("keys can be turned off, and stay off", async ({ page, desk, agent }) => {
  const [first] = await parkThree(agent);
  await desk.open(reviewPath(first));
  await page.keyboard.press("?");
  await page.getByRole("dialog", { name: "Keys" }).getByLabel("Use these keys").uncheck();
  await desk.open(reviewPath(first));
  await page.keyboard.press("a");
  await desk.reject.click();
  await expect(desk.heading).toHaveText("second");
  expect(await statuses(agent, [first])).toEqual(["rejected"]);
});
