import type { Api, Review } from "../support/api.ts";
import { type Desk, runPath } from "../support/desk.ts";
import { expect, test } from "../support/fixtures.ts";

/** An approved call whose worker started it and then gave up. */
async function unknownCall(agent: Api, colleague: Api): Promise<Review> {
  const review = await colleague.decide(await agent.parkCall(), "approve");
  const lease = await agent.lease(review);
  await agent.startCall(lease, review);
  await agent.request(`${lease}/settle`, { outcome: "released" });
  return review;
}

for (const javaScriptEnabled of [true, false]) {
  test.describe(`with JavaScript ${javaScriptEnabled ? "on" : "off"}`, () => {
    test.use({ javaScriptEnabled });

    const open = (desk: Desk, review: Review): Promise<unknown> =>
      javaScriptEnabled ? desk.open(runPath(review)) : desk.page.goto(runPath(review));

    for (const [outcome, field] of [
      ["It took effect", "output"],
      ["It did not take effect", "error"],
    ] as const) {
      test(`"${outcome}" is replayed to the next worker as the call's ${field}`, async ({
        desk,
        agent,
        colleague,
      }) => {
        const review = await unknownCall(agent, colleague);
        await open(desk, review);
        await expect(desk.standing).toContainText(/needs a person.*issue_refund.*unknown/);
        await expect(desk.button("Retry")).toHaveCount(0);

        const words = "I checked the ledger.\n台帳を確認しました。";
        await desk.resolve(words, outcome);
        await expect(desk.card("issue_refund")).toContainText("According to reviewer@example.com");
        const answer = await agent.startCall(await agent.lease(review), review);
        expect(answer).toEqual({ action: "replay", [field]: words });
      });
    }

    test("a run whose attempts are spent says why, and Retry offers it again", async ({
      kessai,
      desk,
      agent,
      colleague,
    }) => {
      await kessai.restart({ flags: ["--max-attempts", "1"] });
      const review = await colleague.decide(await agent.parkCall(), "approve");
      const reason = "The state is from a newer SDK.";
      await agent.request(`${await agent.lease(review)}/settle`, { outcome: "released", reason });
      await open(desk, review);
      await expect(desk.standing).toContainText("It needs a person.");
      await expect(desk.standing).toContainText(reason);

      await desk.button("Retry").click();
      await expect(desk.standing).toContainText("waiting for a worker");
      expect(await agent.startCall(await agent.lease(review), review)).toEqual({ action: "run" });
    });

    test("cancelling takes two steps, and ends the run and its reviews", async ({
      desk,
      agent,
    }) => {
      const review = await agent.parkCall();
      await open(desk, review);
      await expect(desk.button("Cancel it for good")).toBeHidden();

      await desk.page.getByText("Cancel run…").click();
      await desk.button("Cancel it for good").click();
      await expect(desk.standing).toContainText("Cancelled by reviewer@example.com.");
      expect(await agent.review(review)).toMatchObject({ status: "cancelled" });
    });
  });
}

test("an auditor sees why a run is stuck, and has no controls", async ({
  kessai,
  signedOut: desk,
  agent,
  colleague,
}) => {
  await desk.signIn(await kessai.addUser("auditor"));
  await desk.open(runPath(await unknownCall(agent, colleague)));
  await expect(desk.standing).toContainText("unknown");
  await expect(desk.page.getByRole("main").locator("form")).toHaveCount(0);
});

test("the Runs page shows which workflows have a worker", async ({ desk, agent, colleague }) => {
  await colleague.decide(await agent.parkCall({}, { version: "2" }), "approve");
  await agent.request("/leases", { workflow: "support", version: "1" });

  await desk.open("/runs");
  await expect(desk.workflows).toHaveText([
    /support\s*1\s*worker connected/,
    /support\s*2\s*no worker, 1 waiting/,
  ]);
});

test("a decided run says that it has no worker, until one takes it", async ({
  desk,
  agent,
  colleague,
}) => {
  const review = await agent.parkCall();
  await desk.open(runPath(review));
  await colleague.decide(review, "approve");
  await expect(desk.standing).toContainText("none is connected");

  await agent.lease(review);
  await expect(desk.standing).toHaveText("A worker is running it.");
});
