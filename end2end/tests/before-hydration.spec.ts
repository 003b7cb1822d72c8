import { reviewPath } from "../support/desk.ts";
import { expect, test } from "../support/fixtures.ts";

for (const javaScriptEnabled of [false, true]) {
  test.describe(javaScriptEnabled ? "with the wasm held back" : "with JavaScript off", () => {
    test.use({ javaScriptEnabled });
    test.beforeEach(({ signedOut }) => signedOut.holdWasm());
    test.afterEach(({ page }) => expect(page.locator("body[data-hydrated]")).toHaveCount(0));

    test("a reviewer signs in, approves one call and rejects the next", async ({
      page,
      signedOut: desk,
      reviewer,
      agent,
    }) => {
      const refund = await agent.parkCall();
      const email = await agent.parkCall({ tool: "send_email" });
      await page.goto("/");
      await desk.submitCredentials(reviewer);
      await desk.queueRows.filter({ hasText: refund.tool }).click();
      await expect(desk.field(desk.arguments, "amount")).toHaveText("480");
      await desk.approve.click();
      await expect(desk.decision).toContainText(`Approved by ${reviewer.email}`);

      await desk.link("Next call").click();
      await desk.message.fill("Not yet.\nAsk the customer first.");
      await desk.reject.click();
      await expect(desk.decision).toContainText(`Rejected by ${reviewer.email}`);

      expect(await agent.review(refund)).toMatchObject({ status: "approved" });
      expect(await agent.review(email)).toMatchObject({
        status: "rejected",
        decision: { message: "Not yet.\nAsk the customer first." },
      });
    });

    test("a wrong password is explained, and the page first asked for is kept", async ({
      page,
      signedOut: desk,
      reviewer,
    }) => {
      await page.goto("/runs");
      await desk.submitCredentials({ ...reviewer, password: "not the password" });
      await expect(desk.alert).toHaveText("That e-mail address and password do not match.");
      await desk.submitCredentials(reviewer);
      await expect(desk.heading).toHaveText("Runs");
    });

    test("a refused decision is explained", async ({ page, desk, agent, colleague }) => {
      const review = await agent.parkCall();
      await page.goto(reviewPath(review));
      await colleague.decide(review, "reject");
      await desk.approve.click();
      await expect(desk.alert).toContainText("Your decision was not recorded");
      await expect(desk.decision).toContainText("Rejected by lead@example.com");
    });
  });
}

test.describe("when the wasm arrives late", () => {
  test.use({ undo: false });

  test("credentials that were already typed are kept", async ({
    page,
    signedOut: desk,
    reviewer,
  }) => {
    const hydrate = await desk.holdWasm();
    await page.goto("/login");
    await desk.email.fill(reviewer.email);
    await desk.password.fill(reviewer.password);
    await hydrate();
    await desk.button("Sign in").click();
    await expect(desk.heading).toHaveText("Nothing is waiting for you");
  });

  test("a message that was already typed is kept, and sent", async ({ page, desk, agent }) => {
    const review = await agent.parkCall();
    const hydrate = await desk.holdWasm();
    await page.goto(reviewPath(review));
    await desk.message.fill("Typed early");
    await hydrate();
    await expect(desk.message).toBeFocused();
    await page.keyboard.type(", finished late");
    await desk.reject.click();
    await expect(desk.decision.getByRole("blockquote")).toHaveText("Typed early, finished late");
  });

  test("a search that was already typed is kept", async ({ page, desk }) => {
    const hydrate = await desk.holdWasm();
    await page.goto("/");
    await desk.search.fill("refund");
    await hydrate();
    await expect(desk.search).toHaveValue("refund");
  });

  test("the message of a refused plain form stays on screen", async ({
    page,
    desk,
    agent,
    colleague,
  }) => {
    const review = await agent.parkCall();
    const hydrate = await desk.holdWasm();
    await page.goto(reviewPath(review));
    await colleague.decide(review, "approve");
    await desk.reject.click();
    await expect(desk.alert).toBeVisible();
    await hydrate();
    await expect(desk.alert).toContainText("Your decision was not recorded");
    await desk.follow(desk.link("Open run"));
    await expect(desk.heading).toHaveText("support");
  });
});
