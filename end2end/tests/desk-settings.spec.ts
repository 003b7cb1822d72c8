import { Api } from "../support/api.ts";
import { expect, test } from "../support/fixtures.ts";

const NEW_PASSWORD = "a password chosen today";

test("an invitation link lets one person join", async ({ kessai, page, signedOut: desk }) => {
  await desk.signIn(await kessai.addUser("admin"));
  await desk.open("/settings");
  await page.getByLabel("E-mail address to invite").fill("new@example.com");
  await desk.button("Invite").click();
  const link = await page.getByLabel("Invitation link").inputValue();

  await desk.open(link);
  await desk.password.fill(NEW_PASSWORD);
  await desk.button("Join").click();
  await expect(page.locator("summary", { hasText: "new@example.com" })).toBeVisible();
  await desk.open(link);
  await expect(desk.heading).toHaveText("This link no longer works");
});

test("a reset link sets a member's password", async ({
  kessai,
  page,
  signedOut: desk,
  reviewer,
}) => {
  await desk.signIn(await kessai.addUser("admin"));
  await desk.open("/settings");
  await page.locator("form", { hasText: reviewer.email }).getByText("Reset password").click();
  await desk.open(await page.getByLabel("Password reset link").inputValue());
  await desk.password.fill(NEW_PASSWORD);
  await desk.button("Set password").click();
  await expect(page.locator("summary", { hasText: reviewer.email })).toBeVisible();
  await desk.signIn({ ...reviewer, password: NEW_PASSWORD });
});

test("an agent's token works until it is revoked", async ({ kessai, page, signedOut: desk }) => {
  await desk.signIn(await kessai.addUser("admin"));
  await desk.open("/settings");
  await page.getByLabel("The app’s name").fill("billing");
  await desk.button("New agent token").click();
  const agent = new Api(kessai.url, await page.getByLabel("New token.").inputValue());
  await agent.parkCall();

  await desk.button("Revoke").click();
  await expect(desk.button("Revoke")).toHaveCount(0);
  await expect(agent.parkCall()).rejects.toThrow("401");
});

test("a reviewer changes their password and stays signed in, but manages nobody", async ({
  page,
  desk,
  reviewer,
}) => {
  await desk.open("/settings");
  await page.getByLabel("Current password").fill(reviewer.password);
  await page.getByLabel("New password").fill(NEW_PASSWORD);
  await desk.button("Change password").click();
  await expect(desk.standing).toContainText("Your password is changed");

  await desk.open("/settings");
  await expect(desk.heading).toHaveText("Settings");
  await expect(page.getByRole("region", { name: "Members" })).toHaveCount(0);
  await expect(desk.button("New agent token")).toHaveCount(0);
  await desk.signIn({ ...reviewer, password: NEW_PASSWORD });
});
