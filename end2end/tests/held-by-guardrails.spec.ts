import type { Api, Run } from "../support/api.ts";
import { type Desk, reviewPath } from "../support/desk.ts";
import { expect, test } from "../support/fixtures.ts";

test.use({ undo: false });

const HELD = "Tell the lawyer about it.";

test.beforeEach(({ workflows, shop }) =>
  workflows.serve(`
    [agents.clerk]
    tools = ["notes"]
    input_guardrails = ["short", "legal"]
    output_guardrails = ["legal"]

    [tools.notes]
    http.url = "${shop.url}/notes"
    output_guardrails = ["legal"]

    [guardrails.legal]
    patterns = ['lawyer']
    on_trip = "review"

    [guardrails.short]
    when = 'size(text) > 100'
    info.length = 'size(text)'`),
);

/** Opens the run's pending review, and checks that it shows the held text and its evidence. */
async function openHeld(desk: Desk, api: Api, run: Run, title: string): Promise<void> {
  await desk.open(reviewPath(await api.pending(run)));
  await expect(desk.card(title)).toContainText("held by a guardrail");
  await expect(desk.card(title)).toContainText(HELD);
  await expect(desk.card("legal").first()).toContainText("tripped");
}

test("a held input reaches the model once it is approved", async ({ desk, agent, model }) => {
  const run = await agent.createRun({ input: HELD });
  await openHeld(desk, agent, run, "Input");
  expect(model.endpoint.received).toHaveLength(0);

  await desk.approve.click();
  expect(await model.say("Noted.")).toBe(HELD);
  await agent.reached(run, "completed");
});

test("a refused input blocks the run with no model call", async ({ desk, agent, model }) => {
  const run = await agent.createRun({ input: HELD });
  await openHeld(desk, agent, run, "Input");

  await desk.reject.click();
  await agent.reached(run, "blocked");
  expect(model.endpoint.received).toHaveLength(0);
});

for (const [verdict, told] of [
  ["approve", JSON.stringify(HELD)],
  ["reject", "The tool ran, but its result was withheld. That is private."],
] as const) {
  test(`a held result waits, and the model hears what "${verdict}" allows`, async ({
    desk,
    agent,
    model,
    shop,
  }) => {
    const run = await agent.createRun({ input: "What do the notes say?" });
    await model.call("notes");
    (await shop.next()).answer(HELD);
    await openHeld(desk, agent, run, "Tool’s result");
    expect(model.endpoint.received).toHaveLength(1);

    await desk.message.fill("That is private.");
    await desk[verdict].click();
    expect(await model.say("I have looked.")).toBe(told);
    await agent.reached(run, "completed");
    expect(shop.received).toHaveLength(1);
  });
}

test("a held output becomes the answer once it is approved", async ({ desk, agent, model }) => {
  const run = await agent.createRun({ input: "What now?" });
  await model.say(HELD);
  await openHeld(desk, agent, run, "Final output");

  await desk.approve.click();
  expect(await agent.reached(run, "completed")).toMatchObject({ output: HELD });
  await desk.follow(desk.link("Open run"));
  await expect(desk.card("final_output")).toContainText("It was released.");
});

test("a refused output blocks the run, and is never streamed", async ({ desk, agent, model }) => {
  const run = await agent.createRun({ input: "What now?" });
  const events = await agent.events(run);
  await model.say(HELD);
  await openHeld(desk, agent, run, "Final output");

  await desk.reject.click();
  expect(JSON.stringify(await events.closed())).not.toContain(HELD);
  expect(await agent.reached(run, "blocked")).not.toHaveProperty("output");
});

test("a tripwire is a blocked run that shows its evidence", async ({ desk, agent, model }) => {
  const input = "Please. ".repeat(20);
  const run = await agent.createRun({ input });
  await desk.open(`/runs/${run.id}`);

  await expect(desk.standing).toContainText("A guardrail stopped it.");
  await expect(desk.card("short")).toContainText("tripped");
  await expect(desk.field(desk.card("short"), "length")).toHaveText("160");
  await expect(desk.transcript).toContainText(input);
  expect(model.endpoint.received).toHaveLength(0);
});
