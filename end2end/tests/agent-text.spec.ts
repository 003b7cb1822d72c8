import type { Locator } from "@playwright/test";

import type { Api, Review } from "../support/api.ts";
import { type Desk, reviewPath, runPath } from "../support/desk.ts";
import { expect, test } from "../support/fixtures.ts";
import { rewrittenState } from "../support/states.ts";

test.use({ undo: false });

const MARKUP = `"'></textarea></script><img src=x onerror=alert(1)>&lt;<!--<script>`;
const JAPANESE = "佐藤\u3000様 葛\u{E0100}飾 🙇\u200D♀\uFE0F 👩🏽\u200D💻";
const SAMPLES = [
  { behaviour: "markup stays text", sent: MARKUP, shown: MARKUP },
  { behaviour: "Japanese and emoji are left as they are", sent: JAPANESE, shown: JAPANESE },
  {
    behaviour: "zero-width and bidi characters are spelled out",
    sent: "pay\u200Bpal\u202Egpj.exe",
    shown: "payU+200BpalU+202Egpj.exe",
  },
];

const CALL = ["workflow", "requested_by", "tool", "key", "value", "message", "tool output"];
const EVIDENCE = ["guardrail", "info key", "info value", "user input", "earlier result"];
const ON_QUEUE = ["workflow", "tool", "agent", "value"];
const ON_REVIEW = [...CALL, ...EVIDENCE, "agent", "description", "before key", "before value"];
const ON_RUNS = ["workflow", "tool", "value", "requested_by"];
const ON_RUN = [...CALL, ...EVIDENCE, "version", "metadata key", "metadata value"];

/** Parks a real state in which every field that an agent controls holds `text`, after its name. */
function parkEverywhere(agent: Api, text: string): Promise<Review> {
  const named = (field: string): string => `${field}: ${text}`;
  const record = (of: string): object => ({ [named(`${of} key`)]: named(`${of} value`) });
  const order = { order_id: "ORD-20418" };
  const reason = "Espresso machine arrived with a cracked tank";
  const refund = JSON.stringify({ ...order, amount: 48000, currency: "JPY", reason });
  const lookup = JSON.stringify({ ...order, total: 48000, currency: "JPY", status: "delivered" });
  const state = rewrittenState("typescript/refund", {
    "Support agent": named("agent"),
    issue_refund: named("tool"),
    "issue refund": named("description"),
    "Order ORD-20418 arrived broken. Please refund it.": named("user input"),
    [lookup]: named("earlier result"),
    [refund]: JSON.stringify({ [named("key")]: named("value") }),
  });
  const guardrails = [
    { stage: "tool_input", name: named("guardrail"), tripped: true, output_info: record("info") },
  ];
  return agent.park({
    workflow: named("workflow"),
    version: named("version"),
    requested_by: named("requested_by"),
    metadata: record("metadata"),
    state,
    calls: [{ index: 0, before: record("before"), guardrails }],
  });
}

/** Compares exactly, since Playwright's text matchers ignore zero-width characters. */
async function expectFields(area: Locator, fields: string[], text: string): Promise<void> {
  await expect
    .poll(() => area.locator("bdi").allTextContents())
    .toEqual(expect.arrayContaining(fields.map((field) => `${field}: ${text}`)));
  await expect(area.page().locator("img")).toHaveCount(0);
}

for (const { behaviour, sent, shown } of SAMPLES) {
  test(`${behaviour} in every field of every page`, async ({ page, desk, agent, colleague }) => {
    const review = await parkEverywhere(agent, sent);
    await desk.open(reviewPath(review));
    await expect(page.getByText("hidden character")).toHaveCount(sent === shown ? 0 : 1);
    await desk.message.fill(`message: ${sent}`);
    await desk.approve.click();
    await expectFields(desk.decision, ["message"], shown);
    const [result, version] = [{ output: `tool output: ${sent}` }, `version: ${sent}`];
    await agent.work(review, result, { outcome: "completed", output: `output: ${sent}` }, version);

    const failed = await agent.parkCall();
    await colleague.decide(failed, "approve");
    const failure = { outcome: "failed", reason: `reason: ${sent}` };
    await agent.work(failed, { error: `tool error: ${sent}` }, failure);

    const main = page.getByRole("main");
    const tour = [
      { path: "/?status=approved", area: desk.queueRows, fields: ON_QUEUE },
      { path: `${reviewPath(review)}?status=approved`, area: main, fields: ON_REVIEW },
      { path: runPath(review), area: main, fields: [...ON_RUN, "output"] },
      { path: "/runs", area: desk.runRows, fields: ON_RUNS },
      { path: runPath(failed), area: main, fields: ["reason", "tool error"] },
    ];
    for (const { path, area, fields } of tour) {
      await test.step(`${path} drawn in the browser`, async () => {
        await desk.follow(page.locator(`a[href="${path}"]`));
        await expectFields(area, fields, shown);
      });
    }
    for (const { path, area, fields } of tour) {
      await test.step(`${path} drawn by the server`, async () => {
        await desk.open(path);
        await expectFields(area, fields, shown);
      });
    }
  });
}

/** Checks a review's page and its run's, each drawn by the server and then in the browser. */
async function onReviewAndRun(
  desk: Desk,
  review: Review,
  check: () => Promise<void>,
): Promise<void> {
  const pages = [
    { path: reviewPath(review), link: "Open run", next: review.workflow },
    { path: runPath(review), link: "Open review", next: review.tool },
  ];
  for (const { path, link, next } of pages) {
    await desk.open(path);
    await check();
    await desk.follow(desk.link(link));
    await expect(desk.heading).toHaveText(next);
    await check();
  }
}

test("NUL, carriage returns and lone surrogates are spelled out", async ({
  page,
  desk,
  agent,
  colleague,
}) => {
  const sent = "a\0b\rc\uD83Dd";
  const output_info = `info: ${sent}`;
  const review = await agent.parkCall({
    arguments: { [`key: ${sent}`]: `value: ${sent}` },
    guardrails: [{ stage: "tool_input", name: "check", tripped: false, output_info }],
  });
  await colleague.decide(review, "approve");
  await agent.work(review, { output: `result: ${sent}` }, { outcome: "completed", output: sent });

  // Text cannot hold half of a surrogate pair, so it shows as a flagged replacement character.
  const shown = "aU+0000bU+000DcU+FFFDd";
  await onReviewAndRun(desk, review, () =>
    expectFields(page.getByRole("main"), ["key", "value", "info", "result"], shown),
  );
  await desk.open("/?status=approved");
  await expect(desk.queueRows).toContainText("value: a␀b cU+FFFDd");
});

test("empty strings hydrate cleanly", async ({ page, desk, agent, colleague }) => {
  const empty = { "": "" };
  const guardrails = [{ stage: "tool_input", name: "", tripped: false, output_info: "" }];
  const call = { agent: "", description: "", arguments: empty, before: "", guardrails };
  const review = await agent.parkCall(call, { requested_by: "", metadata: empty });
  await colleague.decide(review, "approve", "");
  await agent.work(review, { output: "" }, { outcome: "completed", output: "" });
  await onReviewAndRun(desk, review, () =>
    expect(page.getByRole("main").getByRole("cell").first()).toHaveText('""'),
  );

  await agent.parkCall({ kind: "custom", arguments: "" });
  await desk.open("/runs");
  await expect(desk.runRows).toHaveCount(2);
  await desk.open("/");
  await desk.follow(desk.queueRows);
  await desk.open(page.url());
  await desk.approve.click();
  await expect(desk.decision).toContainText("Approved by");
});

test("markup in the search box stays text", async ({ page, desk, agent }) => {
  await agent.parkCall({ tool: "matches", arguments: { note: MARKUP } });
  await agent.parkCall();
  const check = async (): Promise<void> => {
    await expect(desk.queueRows).toHaveText([/matches/]);
    await expect(desk.search).toHaveValue(MARKUP);
    await expect(page.locator("img")).toHaveCount(0);
  };

  await desk.open("/");
  await desk.search.fill(MARKUP);
  await desk.search.press("Enter");
  await check();
  await desk.open(page.url());
  await check();
  await desk.follow(desk.queueRows);
  await expect(desk.heading).toHaveText("matches");
  await check();
});
