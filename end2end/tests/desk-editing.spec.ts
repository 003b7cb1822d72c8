import { reviewPath } from "../support/desk.ts";
import { expect, test } from "../support/fixtures.ts";

const REFUND = {
  arguments: '{"order":"1042","amount":480,"rate":1.10,"notify":true,"note":null}',
  schema: {
    type: "object",
    properties: { order: { type: "string" }, amount: { type: "integer", maximum: 500 } },
    required: ["order", "amount"],
  },
};

test.use({ undo: false });

test("an edit keeps every type and digit, and is what gets approved", async ({
  page,
  desk,
  agent,
}) => {
  const review = await agent.parkCall(REFUND);
  await desk.open(reviewPath(review));
  await page.keyboard.press("e");
  const editor = page.getByRole("region", { name: "Edit" });
  await editor.getByRole("textbox", { name: "order" }).fill("2000");
  await editor.getByRole("textbox", { name: "amount" }).clear();
  await page.keyboard.type("120");
  await editor.getByRole("combobox", { name: "notify" }).selectOption("false");
  await expect(desk.compared(editor, "amount")).toHaveText(["480", "120"]);
  await desk.button("Approve edit").click();
  await expect(desk.decision).toContainText("Approved with these arguments instead");
  expect(await agent.review(review)).toMatchObject({
    arguments: REFUND.arguments,
    decision: { arguments: '{"order":"2000","amount":120,"rate":1.10,"notify":false,"note":null}' },
  });
});

test("an invalid edit cannot be approved", async ({ page, desk, agent }) => {
  await desk.open(reviewPath(await agent.parkCall(REFUND)));
  await desk.button("Edit").click();
  const editor = page.getByRole("region", { name: "Edit" });
  const mistakes = [
    ["amount", "lots", "must be a number"],
    ["amount", "501", "maximum"],
    ["Raw text", '{"order":"1"}', "required"],
    ["Raw text", '{"order":', "JSON"],
  ] as const;
  for (const [name, text, cause] of mistakes) {
    await editor.getByRole("textbox", { name }).fill(text);
    await expect(editor.locator(".notice")).toContainText(cause);
    await expect(desk.button("Approve edit")).toBeDisabled();
  }
  await editor.getByRole("textbox", { name: "Raw text" }).fill('{"order":"1","amount":5}');
  await expect(editor.getByRole("textbox", { name: "amount" })).toHaveValue("5");
  await expect(desk.button("Approve edit")).toBeEnabled();
});
