import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";

import { Api, type Review, type Run } from "../support/api.ts";
import { Child } from "../support/child.ts";
import { reviewPath } from "../support/desk.ts";
import { test as base, expect } from "../support/fixtures.ts";
import { BINARY } from "../support/paths.ts";
import type { Person, Server } from "../support/server.ts";

const GATED = ["apply_patch", "cancel_order", "issue_refund", "send_email", "update_customer"];
const MANAGERS_PHONE = "090-0000-0199";

interface Demo {
  /** The API as the demo's lead. */
  api: Api;
  /** The demo's runs, once each has paused or ended. */
  runs: Run[];
  firstCall: (tool: string) => Review;
  ended: (status: "blocked" | "completed") => Run;
}

const test = base.extend<{ demo: Demo }>({
  demo: async ({ kessai, signedOut }, use) => {
    const lead = await printedLogin(kessai);
    await signedOut.signIn(lead);
    const api = new Api(kessai.url, await kessai.userToken(lead));
    const list = async () => (await api.request<{ runs: Run[] }>("/runs")).runs;
    await expect
      .poll(async () => (await list()).map(({ status }) => status).sort())
      .toEqual(["blocked", "completed", ...GATED.map(() => "paused")]);
    const runs = await list();
    const reviews = runs.flatMap((run) => run.reviews);
    await use({
      api,
      runs,
      firstCall: (tool) => reviews.find((review) => review.tool === tool) as Review,
      ended: (status) => runs.find((run) => run.status === status) as Run,
    });
  },
});

async function printedLogin(kessai: Server): Promise<Person> {
  const email = await kessai.printed(/E-mail: +(\S+)\n/);
  return { email, password: await kessai.printed(/Password: (\S+)\n/) };
}

async function shopData(kessai: Server): Promise<unknown> {
  return JSON.parse(await readFile(join(kessai.data, "shop.json"), "utf8"));
}

test("the demo refuses a real data folder, and leaves it as it was", async ({ kessai }) => {
  await kessai.addUser("admin");
  await kessai.stop();
  const contents = async () => {
    const names = await readdir(kessai.data);
    const read = async (name: string) => [name, await readFile(join(kessai.data, name), "base64")];
    return Promise.all(names.map(read));
  };
  const before = await contents();

  const demo = new Child(BINARY, ["demo", "--listen", "127.0.0.1:0", "--data", kessai.data]);
  expect(await demo.failed()).toContain("is in use");
  expect(await contents()).toEqual(before);
});

test.describe("in the demo", () => {
  test.use({ subcommand: "demo", undo: false });

  test("the printed login opens the queue, which says that the model is scripted", async ({
    kessai,
    page,
    signedOut: desk,
  }) => {
    await desk.open("/");
    await desk.submitCredentials(await printedLogin(kessai));
    await expect(desk.tab("Queue")).toBeVisible();
    await expect(page.getByText("Its model is scripted")).toBeVisible();
  });

  test("there is a run of each of the seven kinds", async ({ demo, signedOut: desk }) => {
    const open = (tool: string) => desk.open(reviewPath(demo.firstCall(tool)));
    const history = desk.card("Run so far");

    await open("cancel_order");
    await expect(desk.queueRows).toHaveCount(GATED.length);
    await expect(desk.field(desk.arguments, "order_id")).toHaveText('"123"');

    await open("issue_refund");
    await expect(history).toContainText("Support agent → Billing agent");
    await expect(desk.card("refund_limit")).toContainText("tripped");
    await expect(desk.field(desk.card("refund_limit"), "over_by_yen")).toHaveText("18000");

    await open("send_email");
    await expect(history).toContainText("Asked of a nested agent · Writer");
    await expect(desk.field(desk.arguments, "body")).toContainText("佐藤 花子 様");

    await open("update_customer");
    await expect(desk.compared(desk.arguments, "address")).toHaveText([/Tokyo/, /Osaka/]);

    await open("apply_patch");
    await expect(desk.arguments).toContainText("+You can return any item within 30 days");

    await desk.open(`/runs/${demo.ended("blocked").id}`);
    await expect(desk.transcript).toContainText("Can you do my homework?");
    await expect(desk.card("topic_check")).toContainText("This is a homework question");

    await desk.open(`/runs/${demo.ended("completed").id}`);
    await expect(desk.finalOutput).toContainText("our manager on [phone number].");
  });

  test("the redacted value is in neither the run, its events nor its page", async ({
    demo: { api },
    page,
  }) => {
    const run = await api.createRun({ input: "What is the manager's phone number?" });
    const events = await (await api.events(run)).closed();
    const html = await (await page.request.get(`/runs/${run.id}`)).text();

    for (const shown of [JSON.stringify(await api.run(run.id)), JSON.stringify(events), html]) {
      expect(shown).toContain("our manager on [phone number]");
      expect(shown).not.toContain(MANAGERS_PHONE);
    }
  });

  test("each approval changes the shop's data", async ({ kessai, demo }) => {
    expect(await shopData(kessai)).toMatchObject({
      orders: { 123: { status: "paid" }, 131: { refunded_yen: 0 } },
      outbox: [],
    });
    for (const review of GATED.map(demo.firstCall)) {
      await demo.api.decide(review, "approve");
      await demo.api.reached({ id: review.run_id }, "completed");
    }
    expect(await shopData(kessai)).toMatchObject({
      orders: { 123: { status: "cancelled" }, 131: { refunded_yen: 48_000 } },
      customers: { "C-1": { address: "4-7 Kitahama, Chuo-ku, Osaka" } },
      pages: { "returns.md": expect.stringContaining("within 30 days") },
      outbox: [{ to: "sato@example.jp" }],
    });
  });

  test("each rejection changes nothing, and brings a changed call", async ({ kessai, demo }) => {
    const before = await shopData(kessai);
    for (const first of GATED.map(demo.firstCall)) {
      await demo.api.decide(first, "reject", "Not like that.");
      const second = await demo.api.pending({ id: first.run_id });
      expect(second.tool).toBe(first.tool);
      expect(second.arguments).not.toBe(first.arguments);
    }
    expect(await shopData(kessai)).toEqual(before);
  });

  test("a restart on its folder keeps the runs, which still resume", async ({
    kessai,
    demo,
    signedOut: desk,
  }) => {
    await kessai.restart();
    expect(await demo.api.request("/runs")).toMatchObject({ runs: demo.runs });

    const review = demo.firstCall("cancel_order");
    await desk.open(reviewPath(review));
    await desk.submitCredentials(await printedLogin(kessai));
    await expect(desk.heading).toHaveText(review.tool);
    await desk.hydrated();
    await desk.approve.click();
    await expect(desk.heading).not.toHaveText(review.tool);
    await desk.open(reviewPath(review));
    await expect(desk.decision).toContainText("Approved by lead@example.com");
    await desk.link("Open run").click();
    await expect(desk.finalOutput).toContainText("Order 123 is cancelled");
    expect(await shopData(kessai)).toMatchObject({ orders: { 123: { status: "cancelled" } } });
  });

  test("--model with --base-url uses that server, and sends it no OpenAI key", async ({
    kessai,
    demo: { api },
    model,
    page,
    signedOut: desk,
  }) => {
    const flags = ["--model", "local-model", "--base-url", model.url];
    await kessai.restart({ flags, env: { OPENAI_API_KEY: "meant-for-openai" } });
    const run = await api.createRun({ workflow: "website", input: "Is the site up?" });

    const turn = await model.next();
    expect(turn.request.model).toBe("local-model");
    expect(turn.exchange.request.rawHeaders.join()).not.toContain("meant-for-openai");
    turn.say("It is.");
    expect(await api.reached(run, "completed")).toMatchObject({ output: "It is." });

    await desk.signIn(await printedLogin(kessai));
    await desk.open("/");
    await expect(page.getByText("Its agents use the model local-model.")).toBeVisible();
  });

  test("OpenAI's variables alone leave the model scripted", async ({ kessai, demo, model }) => {
    await kessai.restart({ env: { OPENAI_API_KEY: "not-a-key", OPENAI_BASE_URL: model.url } });
    expect(await kessai.printed(/\n(Its .*)\n/)).toContain("Its model is scripted");

    const run = await demo.api.createRun({ input: "Hello" });
    expect((await demo.api.reached(run, "completed")).output).toContain("This scripted model");
    expect(model.endpoint.received).toHaveLength(0);
  });
});
