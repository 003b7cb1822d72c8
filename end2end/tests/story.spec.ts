import type { Desk } from "../support/desk.ts";
import type { Example } from "../support/example.ts";
import { expect, test } from "../support/fixtures.ts";

test.use({ undo: false });
test.beforeEach(({ signedOut }) => signedOut.holdLiveUpdates());

const TOOL_RAN = /^refund ran.*/gm;

/** Runs the example app until it exits, and gives the URL of the review that it parked. */
async function park(example: Example): Promise<string> {
  const app = await example.start("example:app");
  const output = await app.succeeded();
  expect(output).not.toMatch(TOOL_RAN);
  return output.trim();
}

/** Watches the run's page while a fresh worker finishes the run, and gives the tool's own log. */
async function resume(example: Example, desk: Desk): Promise<string[]> {
  await desk.follow(desk.link("Open run"));
  await expect(desk.page.getByRole("status")).toContainText("waiting for a worker");
  const worker = await example.start("example:worker");
  await expect(desk.finalOutput).toBeVisible({ timeout: 60_000 });
  await worker.kill();
  return worker.stdout.match(TOOL_RAN) ?? [];
}

test("from an empty folder, a parked call is approved across crashes and runs once", async ({
  kessai,
  page,
  signedOut: desk,
  example,
}) => {
  await test.step("the printed link creates the first admin, once", async () => {
    const link = await kessai.setupLink();
    const admin = { email: "admin@example.com", password: "the first password" };
    await desk.open(link);
    await desk.submitCredentials(admin);
    await expect(desk.heading).toHaveText("Nothing is waiting for you");
    expect(await kessai.command(["user", "list"])).toMatch(/admin@example\.com\s+admin/);
    await desk.signOut(admin);
    await desk.hydrated();

    await desk.open(link);
    await expect(desk.heading).toHaveText("This link no longer works");
    await expect(desk.password).toHaveCount(0);
  });

  const reviewUrl = await test.step("an app parks its run and exits", () => park(example));
  await kessai.restart();

  await test.step("a reviewer finds the call, reads it and approves", async () => {
    await desk.open("/");
    await desk.submitCredentials(await kessai.addUser("reviewer"));
    await expect(desk.queueRows).toHaveText([/refund.*A-1042/]);
    await desk.follow(desk.queueRows);
    await expect(page).toHaveURL(reviewUrl);
    await expect(desk.field(desk.arguments, "order_id")).toHaveText('"A-1042"');
    await expect(desk.field(desk.arguments, "amount")).toHaveText("120");
    await expect(desk.field(desk.card("refund_limit"), "limit")).toHaveText("500");
    await expect(desk.field(desk.card("no_card_numbers"), "card_numbers_found")).toHaveText("0");
    await desk.approve.click();
    await expect(desk.decision).toContainText("Approved by reviewer@example.com");
  });
  await kessai.restart();

  await test.step("a fresh worker runs the tool once, and the page shows the output", async () => {
    expect(await resume(example, desk)).toEqual(["refund ran: 120 for order A-1042"]);
    await expect(desk.finalOutput).toContainText('refund: "Refunded 120 for order A-1042."');
    await expect(desk.card("refund")).toContainText("succeeded");
  });
  expect(kessai.log.match(/\/setup\?token=/g), "setup links ever printed").toHaveLength(1);
});

test("a rejected call never runs, and the model receives the reviewer's message", async ({
  kessai,
  desk,
  example,
}) => {
  const message = "写真が必要です。Ask for a photo first.";
  await desk.open(await park(example));
  await desk.message.fill(message);
  await desk.reject.click();
  await expect(desk.decision).toContainText("Rejected by reviewer@example.com");
  await kessai.restart();

  expect(await resume(example, desk)).toEqual([]);
  // The scripted model's final answer quotes what it was told.
  await expect(desk.finalOutput).toContainText(message);
  await expect(desk.card("refund")).toContainText("The tool did not run.");
});
