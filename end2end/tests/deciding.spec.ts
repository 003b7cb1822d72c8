import { reviewPath } from "../support/desk.ts";
import { expect, test } from "../support/fixtures.ts";

test.use({ undo: false });

test("an auditor reads a call, but has no form to decide it", async ({
  kessai,
  page,
  signedOut: desk,
  agent,
}) => {
  await desk.open(reviewPath(await agent.parkCall()));
  await desk.submitCredentials(await kessai.addUser("auditor"));
  await expect(desk.field(desk.arguments, "amount")).toHaveText("480");
  await expect(page.getByText("Your role lets you read calls, but not decide them.")).toBeVisible();
  await expect(page.getByRole("main").locator("form")).toHaveCount(0);
});

test("whoever requested a call can reject it, but not approve it", async ({
  page,
  desk,
  reviewer,
  agent,
}) => {
  await desk.open(reviewPath(await agent.parkCall({}, { requested_by: reviewer.email })));
  await expect(page.getByText("someone else must approve it")).toBeVisible();
  await expect(desk.approve).toBeDisabled();
  await desk.reject.click();
  await expect(desk.decision).toContainText(`Rejected by ${reviewer.email}`);
});

test("a call that was settled elsewhere reports the conflict, and who decided", async ({
  desk,
  agent,
  colleague,
  browserErrors,
}) => {
  const review = await agent.parkCall();
  await agent.parkCall({ tool: "send_email" });
  await desk.holdLiveUpdates();
  await desk.open(reviewPath(review));
  await colleague.decide(review, "reject", "Already refunded.");

  browserErrors.expectRefusal(409);
  await desk.approve.click();
  await expect(desk.decision).toContainText("Rejected by lead@example.com");
  await expect(desk.decision).toContainText("Already refunded.");
  await expect(desk.alert).toContainText("Your decision was not recorded");
  await expect(desk.approve).toHaveCount(0);

  await desk.follow(desk.link("Next call"));
  await expect(desk.heading).toHaveText("send_email");
  await expect(desk.alert).toHaveCount(0);
});

test("arguments that the tool would not get as shown can only be rejected", async ({
  desk,
  agent,
}) => {
  const causes = {
    '{"amount":': "they are not valid JSON",
    '{"amount":1,"amount":9000}': 'the key "amount" appears twice',
    '{"id":12345678901234567891}': "rounds 12345678901234567891 to 12345678901234567000",
  };
  for (const [text, cause] of Object.entries(causes)) {
    await desk.open(reviewPath(await agent.parkCall({ arguments: text })));
    await expect(desk.arguments).toContainText(cause);
    await expect(desk.arguments).toContainText(text);
    await expect(desk.approve).toBeDisabled();
    await desk.reject.click();
    await expect(desk.decision).toContainText("Rejected by");
  }
});

test.describe("a typed message", () => {
  test("is not carried to another review", async ({ desk, agent }) => {
    const refund = await agent.parkCall();
    const email = await agent.parkCall({ tool: "send_email" });
    await desk.open(reviewPath(refund));
    await desk.message.fill("This is about the refund.");

    await desk.follow(desk.queueRows.filter({ hasText: email.tool }));
    await expect(desk.heading).toHaveText(email.tool);
    await expect(desk.message).toHaveValue("");
    await desk.approve.click();
    await expect(desk.heading).toHaveText(refund.tool);
    await expect(desk.message).toHaveValue("");
    expect((await agent.review(email)).status).toBe("approved");
    expect((await agent.review(email)).decision).not.toHaveProperty("message");
    expect((await agent.review(refund)).status).toBe("pending");
  });

  test("survives a submit that fails, and goes with the next", async ({
    kessai,
    desk,
    agent,
    browserErrors,
  }) => {
    await desk.holdLiveUpdates();
    await desk.open(reviewPath(await agent.parkCall()));
    await desk.message.fill("Ask for a photo first.");
    await kessai.kill();

    browserErrors.expectRefusal("net::ERR_CONNECTION_REFUSED");
    await desk.reject.click();
    await expect(desk.alert).toContainText("Kessai is not answering");
    await expect(desk.message).toHaveValue("Ask for a photo first.");

    await kessai.start();
    await desk.reject.click();
    await expect(desk.decision.getByRole("blockquote")).toHaveText("Ask for a photo first.");
    await expect(desk.alert).toHaveCount(0);
  });
});
