import { reviewPath } from "../support/desk.ts";
import { expect, test } from "../support/fixtures.ts";

test("a call is set against its record, the last approved call, or nothing", async ({
  desk,
  agent,
  colleague,
}) => {
  await colleague.decide(await agent.parkCall({ arguments: { amount: 25 } }), "approve");
  await desk.open(reviewPath(await agent.parkCall({ before: { order: "A-1", amount: "480" } })));
  const amounts = desk.compared(desk.arguments, "amount");
  await expect(amounts).toHaveText(['"480"', "480"]);
  await desk.follow(desk.link("Last approved"));
  await expect(amounts).toHaveText(["25", "480"]);
  await desk.follow(desk.link("Nothing"));
  await expect(amounts).toHaveText(["480"]);
});

test("a guardrail's evidence is set against that of the last approved call", async ({
  desk,
  agent,
  colleague,
}) => {
  const scored = (score: number) =>
    agent.parkCall({
      guardrails: [
        { stage: "tool_input", name: "fraud", tripped: score > 50, output_info: { score } },
      ],
    });
  await colleague.decide(await scored(3), "approve");
  await desk.open(reviewPath(await scored(97)));
  await expect(desk.card("fraud").getByRole("cell")).toHaveText(["3", "97"]);
});

test("markup in a diff stays text, and hidden characters are spelled out", async ({
  page,
  desk,
  agent,
}) => {
  const markup = "</textarea></script><img/src=x/onerror=alert(1)>";
  const call = {
    before: { body: "Pay <b>Ann</b> now" },
    arguments: { body: `Pay ${markup} now\u202e` },
  };
  await desk.open(reviewPath(await agent.parkCall(call)));
  await expect(desk.arguments.getByRole("cell")).toHaveText([
    '"Pay <b>Ann</b> now"',
    `"Pay ${markup} nowU+202E"`,
  ]);
  await desk.button("Edit").click();
  await expect(page.getByRole("textbox", { name: "body" })).toHaveValue(call.arguments.body);
  await expect(page.getByRole("main").locator("img, b, script")).toHaveCount(0);
});
