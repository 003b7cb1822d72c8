import type { TestProject } from "vitest/node";

import { startServer } from "./server.js";
import type { Access } from "./server.js";

declare module "vitest" {
  interface ProvidedContext {
    access: Access;
    /** The package that stands for `@openai/agents`. */
    sdk: string;
  }
}

export default async function setup(project: TestProject) {
  const server = await startServer("--max-attempts", "2");
  project.provide("access", server.access);
  return () => server.stop();
}
