import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";

import { expect, test } from "../support/fixtures.ts";
import { DOCS } from "../support/paths.ts";

const env = { SHOP_AUTHORIZATION: "Bearer shop-secret" };

/** The first TOML block under a heading of a page in `docs/`. */
async function snippet(page: string, heading: string): Promise<string> {
  const text = await readFile(join(DOCS, page), "utf8");
  const block = new RegExp(`# ${heading}\n.*?\`\`\`toml\n(.*?)\`\`\``, "s").exec(text)?.[1];
  if (!block) throw new Error(`${page} has no TOML under "${heading}"`);
  return block;
}

async function completeExample(modelUrl: string, shopUrl: string): Promise<string> {
  return (await snippet("workflows.md", "A complete example"))
    .replace(/^base_url = .*/m, `base_url = "${modelUrl}"`)
    .replace(/(?<=^http\.url = ")https?:\/\/[^/]+/gm, shopUrl);
}

test("the manual's complete example does what the manual says", async ({
  workflows,
  agent,
  colleague,
  model,
  shop,
}) => {
  await workflows.serveFile(await completeExample(model.url, shop.url), { env });
  const run = await agent.createRun({ input: "Refund A-1 to 4242 4242 4242 4242." });
  expect(await model.call("transfer_to_billing")).toBe("Refund A-1 to [card number].");

  await model.call("refund", { order: "A-1", amount: 501 });
  expect(await model.call("refund", { order: "A-1", amount: 50 })).toContain("limited to 500");
  (await shop.next()).answer({ refunded: 50 });

  await model.call("refund", { order: "A-1", amount: 500 });
  (await shop.next()).answer({ left: 550 });
  const review = await agent.pending(run);
  expect(review).toMatchObject({ agent: "billing", before: { left: 550 } });
  await colleague.decide(review, "approve");
  const approved = await shop.next();
  expect(approved.request.headers).toMatchObject({
    authorization: env.SHOP_AUTHORIZATION,
    "idempotency-key": review.id,
  });
  approved.answer({ refunded: 550 });

  await model.say("Done. Call 090-0000-0199.");
  expect((await agent.reached(run, "completed")).output).toBe("Done. Call [phone number].");
  expect(shop.received.map(({ line, body }) => [line, body])).toEqual([
    ["POST /orders/A-1/refunds", '{"amount":50}'],
    ["GET /orders/A-1", ""],
    ["POST /orders/A-1/refunds", '{"amount":500}'],
  ]);
});

test("the manual's command and guardrails work together in a file", async ({
  workflows,
  agent,
  colleague,
  model,
}) => {
  await mkdir(join(workflows.folder, "notes"));
  await writeFile(join(workflows.folder, "notes/vpn.txt"), "The VPN is at vpn.corp.example\n");
  await workflows.serve(`
    [agents.clerk]
    tools = ["search_notes"]
    ${await snippet("workflows.md", "Commands")}
    output_guardrails = ["internal_hosts"]
    ${await snippet("guardrails.md", "Which to use where")}`);

  const run = await agent.createRun({ input: "Where is the VPN?" });
  await model.call("search_notes", { text: "VPN" });
  await colleague.decide(await agent.pending(run), "approve");
  expect(await model.say("I cannot say.")).toContain("vpn.txt:1:The VPN is at [redacted]");
});
