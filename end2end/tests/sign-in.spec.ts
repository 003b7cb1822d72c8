import { reviewPath } from "../support/desk.ts";
import { expect, test } from "../support/fixtures.ts";

const MISTAKES = {
  "a wrong password": { password: "not the password" },
  "an unknown address": { email: "nobody@example.com" },
};

for (const [name, mistake] of Object.entries(MISTAKES)) {
  test(`${name} is refused without saying which, and can be corrected`, async ({
    signedOut: desk,
    reviewer,
    browserErrors,
  }) => {
    browserErrors.expectRefusal(401);
    await desk.open("/login");
    await desk.submitCredentials({ ...reviewer, ...mistake });
    await expect(desk.alert).toHaveText("That e-mail address and password do not match.");
    expect(await desk.page.context().cookies()).toEqual([]);

    await desk.submitCredentials(reviewer);
    await expect(desk.heading).toHaveText("Nothing is waiting for you");
  });
}

test("signing in returns to the page first asked for", async ({
  page,
  signedOut: desk,
  reviewer,
  agent,
}) => {
  const asked = `${reviewPath(await agent.parkCall())}?q=refund`;
  await desk.open(asked);
  await expect(desk.heading).toHaveText("Sign in");

  await desk.submitCredentials(reviewer);
  await expect(desk.heading).toHaveText("issue_refund");
  await expect(page).toHaveURL(asked);
});

test("signing out ends the session on the server, not only in the browser", async ({
  context,
  desk,
  reviewer,
}) => {
  await desk.holdLiveUpdates();
  await desk.open("/runs");
  const cookies = await context.cookies();
  await desk.signOut(reviewer);
  await desk.hydrated();
  expect(await context.cookies()).toEqual([]);

  await context.addCookies(cookies);
  await desk.open("/runs");
  await expect(desk.heading).toHaveText("Sign in");
});

test.describe("a revoked session", () => {
  test.beforeEach(({ desk }) => desk.holdLiveUpdates());

  test("cannot decide from a page that is still open", async ({
    kessai,
    desk,
    reviewer,
    agent,
    browserErrors,
  }) => {
    const review = await agent.parkCall();
    await desk.open(reviewPath(review));
    await kessai.command(["user", "sign-out", reviewer.email]);

    browserErrors.expectRefusal(401);
    await desk.approve.click();
    await expect(desk.alert).toHaveText("You are signed out.");
    expect((await agent.review(review)).status).toBe("pending");
  });

  test("is asked to sign in at its next page, and then gets that page", async ({
    kessai,
    desk,
    reviewer,
    browserErrors,
  }) => {
    await desk.open("/");
    await kessai.command(["user", "sign-out", reviewer.email]);

    browserErrors.expectRefusal(401);
    await desk.follow(desk.tab("Runs"));
    await expect(desk.heading).toHaveText("Sign in to continue");
    await desk.link("Sign in").click();
    await expect(desk.email).toBeVisible();
    await desk.hydrated();
    await desk.submitCredentials(reviewer);
    await expect(desk.heading).toHaveText("Runs");
  });
});
