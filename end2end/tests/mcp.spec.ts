import { fileURLToPath } from "node:url";

import { Child } from "../support/child.ts";
import { test as base, expect } from "../support/fixtures.ts";

const EVERYTHING = fileURLToPath(
  import.meta.resolve("@modelcontextprotocol/server-everything/dist/index.js"),
);
const ON_LOOPBACK = import.meta.resolve("../support/listen-on-loopback.js");
const STDIO = `argv = ${JSON.stringify([process.execPath, EVERYTHING, "stdio"])}`;

interface Fixtures {
  transport: "stdio" | "streamable HTTP";
  /** The table that declares the protocol's reference server as `everything`. */
  serverTable: string;
}

const test = base.extend<Fixtures>({
  transport: ["stdio", { option: true }],
  serverTable: async ({ transport }, use) => {
    if (transport === "stdio") return use(`[mcp_servers.everything]\n${STDIO}`);
    const args = ["--import", ON_LOOPBACK, EVERYTHING, "streamableHttp"];
    const server = new Child(process.execPath, args);
    try {
      const url = await server.printed(/Listening on (\S+)\n/);
      expect(new URL(url).hostname).toBe("127.0.0.1");
      await use(`[mcp_servers.everything]\nurl = "${url}/mcp"`);
    } finally {
      await server.kill();
    }
  },
});

for (const transport of ["stdio", "streamable HTTP"] as const) {
  test.describe(`over ${transport}`, () => {
    test.use({ transport });

    test("a tool has its server's schema, and needs approval by default", async ({
      workflows,
      serverTable,
      agent,
      colleague,
      model,
    }) => {
      await workflows.serve(`
        [agents.clerk]
        tools = ["add"]
        [tools.add]
        mcp = { server = "everything", tool = "get-sum" }
        ${serverTable}`);
      const run = await agent.createRun({ input: "What is 2 + 3?" });
      const turn = await model.next();
      expect(turn.request.tools).toMatchObject([
        { function: { name: "add", parameters: { required: ["a", "b"] } } },
      ]);
      turn.call("add", { a: 2, b: 3 });

      const review = await agent.pending(run);
      expect(review).toMatchObject({ tool: "add", mcp_server: "everything" });
      await colleague.decide(review, "approve");
      expect(await model.say("Five.")).toBe("The sum of 2 and 3 is 5.");
      expect(await agent.review(review)).toMatchObject({ execution: { status: "succeeded" } });
    });

    test("guardrails reject a call and mask a result", async ({
      workflows,
      serverTable,
      agent,
      model,
    }) => {
      await workflows.serve(`
        [agents.clerk]
        tools = ["echo"]
        [tools.echo]
        mcp.server = "everything"
        needs_approval = false
        input_guardrails = ["calm"]
        output_guardrails = ["addresses"]
        [guardrails.calm]
        when = 'args.message.endsWith("!")'
        on_trip = "reject"
        message = "Do not shout."
        [guardrails.addresses]
        mask = ["emails"]
        ${serverTable}`);
      const run = await agent.createRun({ input: "Repeat after me." });

      await model.call("echo", { message: "Write to me!" });
      expect(await model.call("echo", { message: "Write to a@example.com" })).toBe("Do not shout.");
      expect(await model.say("Done.")).toBe("Echo: Write to [e-mail address]");
      expect(await agent.reached(run, "completed")).toMatchObject({ reviews: [] });
    });

    test("a misspelt tool is reported with its line and a hint", async ({
      kessai,
      workflows,
      serverTable,
    }) => {
      await kessai.addUser("admin");
      const tables = `
        [agents.clerk]
        tools = ["add"]
        [tools.add]
        mcp.server = "everything"
        mcp.tool = "get_sum"
        ${serverTable}`;
      await expect(workflows.serve(tables)).rejects.toThrow(
        /line 6: `everything` has no tool `get_sum`\n.*\n.*hint: did you mean `get-sum`\?/,
      );
    });
  });
}

test("a stdio server gets PATH, HOME and the variables passed to it, and no others", async ({
  workflows,
  serverTable,
  agent,
  model,
}) => {
  const tables = `
    [agents.clerk]
    tools = ["get-env"]
    [tools.get-env]
    mcp.server = "everything"
    needs_approval = false
    ${serverTable}
    pass_env = ["PASSED"]`;
  const env = { HOME: workflows.folder, PASSED: "for the server", KEPT: "for Kessai alone" };
  await workflows.serve(tables, { env });
  await agent.createRun({ input: "What do you see?" });

  await model.call("get-env");
  const seen = JSON.parse(await model.say("That.")) as Record<string, string>;
  expect(Object.keys(seen).sort()).toEqual(["HOME", "PASSED", "PATH"]);
  expect(seen.PASSED).toBe(env.PASSED);
});
