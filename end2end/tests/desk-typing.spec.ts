import { reviewPath } from "../support/desk.ts";
import { expect, test } from "../support/fixtures.ts";
import { parkThree, statuses } from "../support/queue.ts";

test.use({ undo: false });

test("keys are only letters while typing, and a message goes with its own call", async ({
  page,
  desk,
  agent,
}) => {
  const [first, second] = await parkThree(agent);
  await desk.open(reviewPath(first));
  await page.keyboard.type("/jar");
  await expect(desk.search).toHaveValue("jar");
  await desk.search.blur();
  await page.keyboard.type("ma major mistake");
  await page.keyboard.press("Escape");
  await page.keyboard.press("r");
  await expect(desk.heading).toHaveText("second");
  await expect(desk.message).toHaveValue("");
  expect(await agent.review(first)).toMatchObject({
    status: "rejected",
    decision: { message: "a major mistake" },
  });
  expect(await statuses(agent, [second])).toEqual(["pending"]);
});

test("a live update leaves the focus and the text in the box being typed in", async ({
  page,
  desk,
  agent,
}) => {
  await desk.open(reviewPath(await agent.parkCall()));
  for (const box of [desk.message, desk.search]) {
    const rows = await desk.queueRows.count();
    await box.fill("wrong ");
    await agent.parkCall();
    await expect(desk.queueRows).toHaveCount(rows + 1);
    await page.keyboard.type("amount");
    await expect(box).toHaveValue("wrong amount");
  }
});

test("a draft outlasts a live update and a failed submit, but not its call", async ({
  page,
  desk,
  agent,
  browserErrors,
}) => {
  const review = await agent.parkCall();
  await desk.open(reviewPath(review));
  await desk.message.fill("Less postage.");
  await desk.button("Edit").click();
  const amount = page.getByRole("textbox", { name: "amount" });
  await amount.fill("400");
  await agent.parkCall({ tool: "send_email" });
  await expect(desk.queueRows).toHaveCount(2);
  await expect(amount).toBeFocused();

  await page.route("**/ui/decide", (route) => route.abort(), { times: 1 });
  browserErrors.expectRefusal("net::ERR_FAILED");
  await desk.button("Approve edit").click();
  await expect(desk.alert).toContainText("not answering");
  await desk.button("Approve edit").click();
  await expect(desk.heading).toHaveText("send_email");
  await expect(amount).toHaveCount(0);
  expect(await agent.review(review)).toMatchObject({
    decision: { arguments: '{"order":"A-1","amount":400}', message: "Less postage." },
  });
});
