import { Api } from "../support/api.ts";
import { expect, test } from "../support/fixtures.ts";
import { refundClerk } from "../support/workflows.ts";

test.beforeEach(({ workflows, shop }) => workflows.serve(refundClerk(shop.url)));

test("a lead starts a run, and its page follows the text, the pause and the end", async ({
  kessai,
  page,
  signedOut: desk,
  reviewer,
  model,
  shop,
}) => {
  const second = new Api(kessai.url, await kessai.userToken(reviewer));
  await desk.signIn(await kessai.addUser("lead"));
  await desk.open("/runs");
  await page.getByRole("textbox", { name: "Input" }).fill("Refund my kettle.");
  await desk.button("Start run").click();
  await expect(desk.heading).toHaveText("support");
  await expect(page.getByText("for lead@example.com")).toBeVisible();
  const run = { id: page.url().split("/").at(-1) ?? "" };

  const turn = await model.next();
  expect(turn.heard).toBe("Refund my kettle.");
  turn.write("Let me ");
  await expect(desk.writing).toContainText("Let me");
  turn.write("ask for that.");
  await expect(desk.writing).toContainText("Let me ask for that.");

  turn.call("refund", { amount: 40 });
  await expect(desk.standing).toHaveText("It resumes when every call below is decided.");
  await expect(desk.transcript).toContainText("Let me ask for that.");
  await expect(desk.writing).toBeHidden();

  await second.decide(await second.pending(run), "approve");
  const refund = await shop.next();
  await expect(desk.card("refund")).toContainText("The tool is running.");
  refund.answer({ refunded: 40 });
  await model.say("Your refund is on its way.");
  await expect(desk.finalOutput).toContainText("Your refund is on its way.");
  await expect(desk.card("refund")).toContainText("succeeded");
});

test("a reviewer sees the workflow, and cannot start it", async ({ kessai, desk, reviewer }) => {
  await desk.open("/runs");
  await expect(desk.workflows).toHaveText([/support.*built in/]);
  await expect(desk.button("Start run")).toHaveCount(0);

  const api = new Api(kessai.url, await kessai.userToken(reviewer));
  await expect(api.createRun({ input: "Hello" })).rejects.toThrow(/403.*cannot start runs/);
});

test("a run's page carries on through a restart of the server", async ({
  kessai,
  desk,
  agent,
  colleague,
  model,
  browserErrors,
}) => {
  const run = await agent.createRun({ input: "Refund my kettle." });
  await model.call("refund", { amount: 40 });
  const review = await agent.pending(run);
  const following = desk.page.waitForResponse("**/runs/*/events");
  await desk.open(`/runs/${run.id}`);
  await following;

  await kessai.restart();
  await colleague.decide(review, "reject");
  await model.say("I cannot refund it.");
  await expect(desk.finalOutput).toContainText("I cannot refund it.");
  // How many requests met the dead server depends on how long it took to start.
  expect(browserErrors.take().filter((error) => !error.includes("net::ERR_"))).toEqual([]);
});

test("one event stream lasts across a pause, and closes with the run", async ({
  agent,
  colleague,
  model,
  shop,
}) => {
  const run = await agent.createRun({ input: "Refund my kettle." });
  const events = await agent.events(run);
  await model.call("refund", { amount: 40 });
  await events.arrived({ status: "paused", pauses: 1, pending_reviews: 1 });

  await colleague.decide(await agent.pending(run), "approve");
  (await shop.next()).answer({ refunded: 40 });
  const turn = await model.next();
  turn.write("Refunded");
  await events.arrived({ type: "text", delta: "Refunded" });
  turn.say(" in full.");

  const live = await events.closed();
  const late = await (await agent.events(run)).closed();
  for (const seen of [live, late]) {
    expect(seen.flatMap(({ step }) => step ?? [])).toMatchObject([
      { kind: "user", text: "Refund my kettle." },
      { kind: "call", name: "refund", text: '{"amount":40}' },
      { kind: "result", name: "refund", text: '{"refunded":40}' },
      { kind: "agent", name: "clerk", text: "Refunded in full." },
    ]);
    expect(seen.at(-1)).toMatchObject({ status: "completed", output: "Refunded in full." });
  }
});

test("an event stream ends when its token is revoked", async ({ kessai, agent, model }) => {
  const run = await agent.createRun({ input: "Hello" });
  const events = await agent.events(run);
  const turn = await model.next();
  turn.write("Before");
  await events.arrived({ delta: "Before" });

  const [id = ""] = (await kessai.command(["token", "list"])).split("\t");
  await kessai.command(["token", "revoke", id]);
  turn.write(" and after");

  expect(JSON.stringify(await events.closed())).not.toContain("and after");
  await expect(agent.events(run)).rejects.toThrow("401");
});
