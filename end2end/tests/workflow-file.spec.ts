import { expect, test } from "../support/fixtures.ts";
import { savedState } from "../support/states.ts";
import { refundClerk } from "../support/workflows.ts";

const REQUEST = { input: "Refund my kettle." };

test("a paused run survives SIGKILL, and keeps its version when the file changes", async ({
  workflows,
  agent,
  colleague,
  model,
  shop,
}) => {
  const original = refundClerk(shop.url);
  await workflows.serve(original);
  const old = await agent.createRun(REQUEST);
  await model.call("refund", { amount: 40 });
  const review = await agent.pending(old);

  await workflows.serve(
    original.replace("You refund", "You credit").replace("/refunds", "/credits"),
  );
  await colleague.decide(review, "approve");
  const refund = await shop.next();
  expect([refund.line, refund.body]).toEqual(["POST /refunds", '{"amount":40}']);
  refund.answer("done");
  const turn = await model.next();
  expect(turn.instructions).toBe("You refund orders.");
  turn.say("Refunded.");
  expect(await agent.reached(old, "completed")).toMatchObject({ version: old.version });

  expect((await agent.createRun(REQUEST)).version).not.toBe(old.version);
  expect((await model.next()).instructions).toBe("You credit orders.");
});

test("an agent token cannot lease a built-in run", async ({
  kessai,
  workflows,
  agent,
  colleague,
  model,
  shop,
}) => {
  await workflows.serve(refundClerk(shop.url));
  const run = await agent.createRun(REQUEST);
  await model.call("refund", { amount: 40 });
  const review = await agent.pending(run);
  // Without the file, the server does not take the run itself.
  await kessai.restart({});
  await colleague.decide(review, "approve");

  for (const version of [run.version, undefined]) {
    await expect(agent.lease(review, version)).rejects.toThrow("the run was not offered");
  }
  expect(await agent.run(run.id)).toMatchObject({ status: "ready" });
});

test("an agent token cannot park a state as built-in", async ({ workflows, agent, colleague }) => {
  await workflows.serve("[agents.clerk]");
  const review = await colleague.decide(await agent.parkCall(), "reject");
  const settle = `${await agent.lease(review)}/settle`;

  const listed = { state: "{}", calls: [{ tool: "refund", arguments: {} }] };
  for (const pause of [listed, { state: savedState("typescript/refund") }]) {
    const claim = { ...pause, format: "built-in" };
    await expect(agent.createRun(claim)).rejects.toThrow(": 422 ");
    await expect(agent.request(settle, { ...claim, outcome: "paused" })).rejects.toThrow(": 422 ");
  }
  // Only the format was wrong.
  await agent.request(settle, { ...listed, format: "opaque", outcome: "paused" });
  await agent.createRun({ state: savedState("typescript/refund") });
});

test("a workflow with a command is refused at start without bubblewrap", async ({
  kessai,
  workflows,
}) => {
  await kessai.addUser("admin");
  const tables = `
    [agents.clerk]
    tools = ["today"]
    [tools.today]
    command.argv = ["date"]`;
  await expect(workflows.serve(tables, { env: { PATH: workflows.folder } })).rejects.toThrow(
    /workflows\.toml, line 5: .*Install bubblewrap/,
  );
});
