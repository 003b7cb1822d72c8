import { reviewPath } from "../support/desk.ts";
import { expect, test } from "../support/fixtures.ts";
import { parkThree, statuses } from "../support/queue.ts";

test("alike calls show how they differ, and only the ticked ones are decided", async ({
  page,
  desk,
  agent,
}) => {
  const refund = (order: string) => agent.parkCall({ arguments: { order, amount: 480 } });
  const reviews = [await refund("A-1"), await refund("A-2"), await refund("A-3")];
  await desk.open("/");
  await desk.follow(desk.link("3 alike: issue_refund"));
  await expect(desk.field(desk.card("issue_refund"), "amount")).toHaveText("480");
  const calls = page.locator(".one-of-several");
  await calls.filter({ hasText: "A-2" }).getByRole("checkbox").uncheck();

  await agent.parkCall({ tool: "send_email" });
  await expect(desk.tab("Queue")).toContainText("4");
  await desk.button("Approve ticked").click();
  await expect(calls.getByRole("checkbox")).toHaveCount(1);
  await expect(calls.getByRole("checkbox")).not.toBeChecked();
  expect(await statuses(agent, reviews)).toEqual(["approved", "pending", "approved"]);
});

test("calls picked with x are rejected together, each with the message", async ({
  page,
  desk,
  agent,
}) => {
  const reviews = await parkThree(agent);
  await desk.open(reviewPath(reviews[0]));
  await page.keyboard.type("xj");
  await expect(desk.heading).toHaveText("second");
  await page.keyboard.press("x");
  await desk.follow(desk.link("2 picked"));
  await expect(desk.heading).toHaveText("Decide together");
  await desk.message.fill("Not today.");
  await desk.button("Reject ticked").click();
  await expect.poll(() => statuses(agent, reviews)).toEqual(["rejected", "rejected", "pending"]);
  expect((await agent.review(reviews[1])).decision?.message).toBe("Not today.");
});

test("a doubtful call starts unticked, and one that fails is listed", async ({
  desk,
  agent,
  reviewer,
}) => {
  const own = await agent.parkCall({}, { requested_by: reviewer.email });
  const doubtful = await agent.parkCall({ arguments: { order: "A\u200b-1" } });
  const reviews = [own, doubtful, await agent.parkCall()];
  await desk.open(`/together?ids=${reviews.map(({ id }) => id).join()}`);
  await desk.button("Approve ticked").click();
  await expect(desk.alert.getByRole("link")).toHaveText([own.id]);
  expect(await statuses(agent, reviews)).toEqual(["pending", "pending", "approved"]);
});
