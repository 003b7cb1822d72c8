import { runPath } from "../support/desk.ts";
import { expect, test } from "../support/fixtures.ts";
import { refundClerk } from "../support/workflows.ts";

const REQUEST = { input: "Refund my kettle." };

test("a model outage leaves the run stuck with the cause, and Retry heals it", async ({
  workflows,
  desk,
  agent,
  model,
}) => {
  await workflows.serve("[agents.clerk]", { flags: ["--max-attempts", "2"] });
  model.endpoint.isDown = true;
  const run = await agent.createRun(REQUEST);
  await desk.open(`/runs/${run.id}`);
  await expect(desk.standing).toContainText(/needs a person.*2 attempts.*down for repairs/);

  model.endpoint.isDown = false;
  await desk.button("Retry").click();
  expect(await model.say("I am back.")).toBe(REQUEST.input);
  await expect(desk.finalOutput).toContainText("I am back.");
});

test("a run that is stuck before its first pause still shows its input", async ({
  workflows,
  desk,
  agent,
  model,
}) => {
  await workflows.serve("[agents.clerk]", { flags: ["--max-attempts", "1"] });
  model.endpoint.isDown = true;
  const run = await agent.reached(await agent.createRun(REQUEST), "stuck");

  await desk.open(`/runs/${run.id}`);
  await expect(desk.transcript).toContainText(REQUEST.input);
});

test("SIGTERM releases a running run, which the next start takes up", async ({
  kessai,
  workflows,
  agent,
  model,
}) => {
  // A lease that was merely dropped would outlast the test.
  await workflows.serve("[agents.clerk]", { flags: ["--lease-ttl", "1h"] });
  const run = await agent.createRun(REQUEST);
  (await model.next()).write("I was just");
  await kessai.stop();

  await kessai.start();
  expect(await model.say("Where was I?")).toBe(REQUEST.input);
  expect(await agent.reached(run, "completed")).toMatchObject({ output: "Where was I?" });
});

test.describe("after an approved HTTP call times out", () => {
  test.beforeEach(async ({ workflows, desk, agent, colleague, model, shop }) => {
    await workflows.serve(refundClerk(shop.url, 'timeout = "2s"'));
    const run = await agent.createRun(REQUEST);
    await model.call("refund", { amount: 40 });
    const review = await colleague.decide(await agent.pending(run), "approve");
    await desk.open(runPath(review));
    await expect(desk.standing).toContainText(/needs a person.*unknown/);
  });

  test("a person resolves it, and it is not sent again", async ({ desk, model, shop }) => {
    await desk.resolve("The ledger shows refund R-7.", "It took effect");
    expect(await model.say("Refunded.")).toBe("The ledger shows refund R-7.");
    await expect(desk.finalOutput).toContainText("Refunded.");
    expect(shop.received).toHaveLength(1);
  });

  test("the model is told when a call did not take effect", async ({ desk, model }) => {
    await desk.resolve("I checked the ledger.", "It did not take effect");
    expect(await model.say("Sorry.")).toMatch(/(failed|did not).*I checked the ledger\./);
  });

  test("a run that is stuck on a time-out says so", async ({ desk }) => {
    await expect(desk.standing).toContainText("timed out");
  });
});
