import { expect, test } from "../support/fixtures.ts";

const PAGE_SIZE = 50;

test("search finds calls by tool or argument, and is kept in the URL", async ({
  page,
  desk,
  agent,
}) => {
  await agent.parkCall();
  await agent.parkCall({ tool: "send_email", arguments: { subject: "100% 返金 & more" } });
  await desk.open("/");
  const searches = {
    REFUND: [/issue_refund/],
    "no such call": [],
    "": [/issue_refund/, /send_email/],
    "100% 返金 &": [/send_email/],
  };
  for (const [words, rows] of Object.entries(searches)) {
    await desk.search.fill(words);
    await desk.search.press("Enter");
    await expect(desk.queueRows).toHaveText(rows);
    await expect(desk.search).toHaveValue(words);
  }

  await desk.follow(desk.queueRows);
  await desk.open(page.url());
  await expect(desk.heading).toHaveText("send_email");
  await expect(desk.search).toHaveValue("100% 返金 &");
  await expect(desk.queueRows).toHaveText([/send_email/]);
});

test("status chips narrow the queue and the runs", async ({ page, desk, agent, colleague }) => {
  await agent.parkCall({ tool: "waits" });
  await colleague.decide(await agent.parkCall({ tool: "allowed" }), "approve");
  await colleague.decide(await agent.parkCall({ tool: "refused" }), "reject");

  await desk.open("/");
  const calls = { Approved: [/allowed/], Expired: [], Rejected: [/refused/], Pending: [/waits/] };
  for (const [chip, rows] of Object.entries(calls)) {
    await desk.follow(desk.link(chip));
    await expect(desk.link(chip)).toHaveAttribute("aria-current", "true");
    await expect(desk.queueRows).toHaveText(rows);
  }

  await desk.follow(desk.tab("Runs"));
  await expect(desk.runRows).toHaveText([/refused/, /allowed/, /waits/]);
  for (const [chip, rows] of Object.entries({ Paused: [/waits/], Failed: [] })) {
    await desk.follow(desk.link(chip));
    await expect(desk.runRows).toHaveText(rows);
  }
  await page.goBack();
  await expect(desk.runRows).toHaveText([/waits/]);
});

test("a search stays within the chosen status", async ({ desk, agent, colleague }) => {
  await agent.parkCall({ tool: "refund_waiting" });
  await colleague.decide(await agent.parkCall({ tool: "refund_allowed" }), "approve");
  await colleague.decide(await agent.parkCall({ tool: "email_allowed" }), "approve");

  await desk.open("/?status=approved");
  await desk.search.fill("refund");
  await desk.search.press("Enter");
  await expect(desk.queueRows).toHaveText([/refund_allowed/]);
});

test("paging reaches every call, oldest first, and every run, newest first", async ({
  desk,
  agent,
}) => {
  const tools = Array.from({ length: PAGE_SIZE + 2 }, (_, index) => `tool_${index}`);
  for (const tool of tools) await agent.parkCall({ tool });

  await desk.open("/");
  await expect(desk.tab("Queue")).toHaveText(`Queue ${tools.length}`);
  const lists = [
    { tab: "Queue", rows: desk.queueRows, more: "Newer calls", order: tools },
    { tab: "Runs", rows: desk.runRows, more: "Older runs", order: tools.toReversed() },
  ] as const;
  for (const { tab, rows, more, order } of lists) {
    await desk.follow(desk.tab(tab));
    await expect(rows.locator(".tool")).toHaveText(order.slice(0, PAGE_SIZE));
    await desk.follow(desk.link(more));
    await expect(rows.locator(".tool")).toHaveText(order.slice(PAGE_SIZE));
    await expect(desk.link(more)).toHaveCount(0);
  }
});
