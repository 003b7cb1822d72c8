import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { test as base, expect } from "@playwright/test";

import { Api } from "./api.ts";
import { BrowserErrors } from "./browser-errors.ts";
import { Desk } from "./desk.ts";
import { Endpoint } from "./endpoint.ts";
import { Example } from "./example.ts";
import { Model } from "./model.ts";
import { type Person, Server } from "./server.ts";
import { Workflows } from "./workflows.ts";

interface Fixtures {
  /** An option: how `kessai` is started. */
  subcommand: "serve" | "demo";
  /** An option: whether a decision waits for five seconds, as it does unless a reviewer opts out. */
  undo: boolean;
  /** This test's own server, on an empty folder. Its audit log must end up intact and not empty. */
  kessai: Server;
  /** Fails the test on any error in the browser that it has not declared. */
  browserErrors: BrowserErrors;
  /** The pages, with nobody signed in. */
  signedOut: Desk;
  /** The pages, with `reviewer` signed in. */
  desk: Desk;
  reviewer: Person;
  /** The API with an agent's token. */
  agent: Api;
  /** The API as a second person, `lead@example.com`. */
  colleague: Api;
  /** The TypeScript adapter's example, pointed at this test's server. */
  example: Example;
  /** A Chat Completions server, whose every reply the test writes. */
  model: Model;
  /** What HTTP tools call. The test answers each request. */
  shop: Endpoint;
  /** A workflow file for this test's server. */
  workflows: Workflows;
}

export const test = base.extend<Fixtures>({
  subcommand: ["serve", { option: true }],
  undo: [true, { option: true }],

  kessai: async ({ subcommand }, use, testInfo) => {
    const data = await mkdtemp(join(tmpdir(), "kessai-end2end-"));
    const server = new Server(data, subcommand);
    try {
      await server.start();
      await use(server);
      await server.command(["audit", "verify"]);
    } finally {
      await server.kill();
      await rm(data, { recursive: true });
      await testInfo.attach("server log", { body: server.log });
    }
  },

  baseURL: ({ kessai }, use) => use(kessai.url),

  storageState: ({ kessai, undo }, use) => {
    const localStorage = [{ name: "kessai.undo", value: "off" }];
    return use(undo ? undefined : { cookies: [], origins: [{ origin: kessai.url, localStorage }] });
  },

  browserErrors: [
    async ({ context }, use) => {
      const errors = new BrowserErrors();
      await errors.watch(context);
      await use(errors);
      await errors.check();
    },
    { auto: true },
  ],

  signedOut: ({ page }, use) => use(new Desk(page)),

  desk: async ({ signedOut, reviewer }, use) => {
    await signedOut.signIn(reviewer);
    await use(signedOut);
  },

  reviewer: async ({ kessai }, use) => {
    await use(await kessai.addUser("reviewer"));
  },

  agent: async ({ kessai }, use) => {
    await use(new Api(kessai.url, await kessai.agentToken()));
  },

  colleague: async ({ kessai }, use) => {
    await use(new Api(kessai.url, await kessai.userToken(await kessai.addUser("lead"))));
  },

  example: async ({ kessai }, use) => {
    const example = new Example(kessai);
    await use(example);
    await example.killAll();
  },

  model: async ({}, use) => {
    const endpoint = await Endpoint.listen();
    await use(new Model(endpoint));
    endpoint.close();
  },

  shop: async ({}, use) => {
    const endpoint = await Endpoint.listen();
    await use(endpoint);
    endpoint.close();
  },

  workflows: async ({ kessai, model }, use) => {
    const folder = await mkdtemp(join(tmpdir(), "kessai-workflows-"));
    await use(new Workflows(folder, kessai, model));
    await rm(folder, { recursive: true });
  },
});

export { expect };
