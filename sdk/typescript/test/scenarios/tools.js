import {
  applyPatchTool,
  computerTool,
  getAllMcpTools,
  hostedMcpTool,
  shellTool,
  tool,
} from "@openai/agents";
import { z } from "zod";

import { act } from "./ledger.js";

/**
 * A gated tool of every kind that the SDK has.
 * @param {{ ledger: string, modelUrl: string }} plan
 * @param {import("@openai/agents").MCPServer} mcpServer
 */
export async function gatedTools({ ledger, modelUrl }, mcpServer) {
  const mcpTools = await getAllMcpTools([mcpServer]);
  for (const mcpTool of mcpTools) Object.assign(mcpTool, { needsApproval: async () => true });

  /** @type {(command: string) => import("@openai/agents").ShellOutputResult} */
  const runCommand = (command) => ({
    stdout: act(ledger, "shell", command),
    stderr: "",
    outcome: { type: "exit", exitCode: 0 },
  });
  /** @param {{ path: string }} operation */
  const patch = async ({ path }) => ({ output: act(ledger, "apply_patch", path) });
  return [
    ...mcpTools,
    tool({
      name: "function_note",
      description: "Takes a note.",
      parameters: z.object({ note: z.string() }),
      needsApproval: true,
      execute: ({ note }) => act(ledger, "function", note),
    }),
    hostedMcpTool({ serverLabel: "notes", serverUrl: modelUrl, requireApproval: "always" }),
    shellTool({
      needsApproval: true,
      shell: { run: async ({ commands }) => ({ output: commands.map(runCommand) }) },
    }),
    applyPatchTool({
      needsApproval: true,
      editor: { createFile: patch, updateFile: patch, deleteFile: patch },
    }),
    computerTool({ needsApproval: true, computer: () => keyboard(ledger) }),
  ];
}

/**
 * A computer whose screen shows the result of what was typed last.
 * @param {string} ledger
 * @returns {import("@openai/agents").Computer}
 */
function keyboard(ledger) {
  let screen = "";
  const idle = () => undefined;
  return {
    click: idle,
    doubleClick: idle,
    drag: idle,
    keypress: idle,
    move: idle,
    scroll: idle,
    wait: idle,
    type: (text) => void (screen = act(ledger, "computer", text)),
    screenshot: () => screen,
  };
}
