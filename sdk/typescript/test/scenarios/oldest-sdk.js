/** With `node --import`, gives both the app and the adapter the oldest supported SDK. */

import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

if (isMainThread) register(import.meta.url);

/** @type {import("node:module").ResolveHook} */
export function resolve(specifier, context, next) {
  return next(specifier === "@openai/agents" ? "agents-oldest" : specifier, context);
}
