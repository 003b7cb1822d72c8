import { reviewPath } from "../support/desk.ts";
import { expect, test } from "../support/fixtures.ts";
import { parkThree, statuses } from "../support/queue.ts";

test("an undone decision never takes effect, and one left alone does", async ({
  page,
  desk,
  agent,
}) => {
  const reviews = await parkThree(agent);
  await desk.open(reviewPath(reviews[0]));
  await page.keyboard.press("a");
  await expect(desk.heading).toHaveText("second");
  await expect(page.getByRole("region", { name: "Latest decision" })).toContainText(
    "Approved first",
  );
  await page.keyboard.press("u");
  await expect(desk.heading).toHaveText("first");
  await expect(desk.approve).toBeEnabled();

  // Once a later decision is in effect, the time of the undone one has passed too.
  await page.keyboard.press("j");
  await expect(desk.heading).toHaveText("second");
  await page.keyboard.press("r");
  await expect.poll(() => statuses(agent, reviews)).toEqual(["pending", "rejected", "pending"]);
});

test("closing the tab does not lose a decision", async ({ page, desk, agent }) => {
  const review = await agent.parkCall();
  await desk.open(reviewPath(review));
  await desk.approve.click();
  await expect(desk.button("Take it back")).toBeVisible();
  await page.close();
  await expect.poll(() => statuses(agent, [review])).toEqual(["approved"]);
});

test("the last call of the queue can be taken back and decided otherwise", async ({
  page,
  desk,
  agent,
}) => {
  const review = await agent.parkCall();
  await desk.open(reviewPath(review));
  await desk.approve.click();
  await expect(desk.button("Take it back")).toBeVisible();
  await page.keyboard.press("u");
  await desk.reject.click();
  await expect(desk.decision).toContainText("Rejected by reviewer@example.com");
});

test("a reviewer is told if a colleague's decision overtook theirs", async ({
  desk,
  agent,
  colleague,
}) => {
  const [first] = await parkThree(agent);
  await desk.open(reviewPath(first));
  await desk.approve.click();
  await expect(desk.heading).toHaveText("second");
  await colleague.decide(first, "reject");
  await expect(desk.alert).toContainText("first was settled otherwise");
  expect(await statuses(agent, [first])).toEqual(["rejected"]);
});

test("a second key, pressed before the next call has loaded, changes nothing", async ({
  page,
  desk,
  agent,
}) => {
  const reviews = await parkThree(agent);
  await desk.open(reviewPath(reviews[0]));
  await page.route("**/ui/review?*", () => undefined);
  await page.keyboard.press("r");
  await expect(desk.button("Undo")).toBeVisible();
  await page.keyboard.press("a");
  await expect.poll(() => statuses(agent, reviews)).toEqual(["rejected", "pending", "pending"]);
});
