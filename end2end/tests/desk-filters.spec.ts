import { expect, test } from "../support/fixtures.ts";

test("a search finds Japanese substrings, and stays in the URL beside a call", async ({
  page,
  desk,
  agent,
}) => {
  await agent.parkCall();
  await agent.parkCall({ tool: "send_email", arguments: { body: "ご注文の返金について" } });
  await desk.open("/");
  await desk.search.fill("返金");
  await desk.search.press("Enter");
  await expect(desk.queueRows).toHaveText([/send_email/]);
  await desk.follow(desk.queueRows);
  await desk.open(page.url());
  await expect(desk.search).toHaveValue("返金");
  await expect(desk.queueRows).toHaveText([/send_email/]);
});

test("filters narrow the queue, outlast a reload and can be cleared", async ({
  page,
  desk,
  agent,
}) => {
  const guardrails = [{ stage: "tool_input", name: "limit", tripped: true }];
  await agent.parkCall({ tool: "plain" });
  await agent.parkCall({ tool: "elsewhere", guardrails }, { workflow: "billing" });
  await agent.parkCall({ tool: "wanted", guardrails });
  await desk.open("/");
  await page.getByText("Filters", { exact: true }).click();
  await page.getByLabel("Workflow", { exact: true }).fill("support");
  await page.getByLabel("Flagged by a guardrail").check();
  await desk.button("Apply").click();
  await expect(desk.queueRows).toHaveText([/wanted/]);

  await desk.open(page.url());
  await expect(desk.queueRows).toHaveText([/wanted/]);
  await page.getByText("Filters: 2").click();
  await desk.follow(desk.link("Clear"));
  await expect(desk.queueRows).toHaveCount(3);
});
