/** How each kind of call looks in the Responses API, and in a review. */

export interface Item {
  type?: string;
  role?: string;
  id?: string;
  call_id?: string;
  [field: string]: unknown;
}

interface Shape {
  /** The review's `kind`. */
  recordedAs: string;
  /** The review's `arguments`, for a call that carries `note`. */
  arguments: (note: string) => string;
  /** The model's output item. */
  item: (id: string, args: string) => Item;
}

const asJson = (note: string): string => JSON.stringify({ note });
const parse = (text: string): unknown => JSON.parse(text);
const call = (type: string, id: string, fields: object): Item => ({
  type,
  id: `item_${id}`,
  call_id: id,
  status: "completed",
  ...fields,
});

export const functionCall = (name: string, id: string, args: string): Item =>
  call("function_call", id, { name, arguments: args });

const namedFunction = (name: string): Shape => ({
  recordedAs: "function",
  arguments: asJson,
  item: (id, args) => functionCall(name, id, args),
});

export const KINDS = {
  function: namedFunction("function_note"),
  http: namedFunction("http_note"),
  command: namedFunction("command_note"),
  mcp: namedFunction("mcp_note"),
  hosted_mcp: {
    recordedAs: "hosted_mcp",
    arguments: asJson,
    item: (id, args) => ({
      type: "mcp_approval_request",
      id,
      server_label: "notes",
      name: "hosted_note",
      arguments: args,
    }),
  },
  shell: {
    recordedAs: "shell",
    arguments: (note) => JSON.stringify({ commands: [note] }),
    item: (id, args) => call("shell_call", id, { action: parse(args) }),
  },
  apply_patch: {
    recordedAs: "apply_patch",
    arguments: (path) => JSON.stringify({ type: "create_file", path, diff: "+text\n" }),
    item: (id, args) => call("apply_patch_call", id, { operation: parse(args) }),
  },
  computer: {
    recordedAs: "computer",
    arguments: (text) => JSON.stringify([{ type: "type", text }]),
    item: (id, args) =>
      call("computer_call", id, { actions: parse(args), pending_safety_checks: [] }),
  },
  custom: {
    recordedAs: "custom",
    arguments: (note) => note,
    item: (id, input) => call("custom_tool_call", id, { name: "custom_note", input }),
  },
} satisfies Record<string, Shape>;

export type Kind = keyof typeof KINDS;

/** The id of the call that an item makes, if it makes one. */
export function callIdOf(item: Item): string | undefined {
  if (item.type === "mcp_approval_request") return item.id;
  return item.type?.endsWith("_call") ? item.call_id : undefined;
}

export function answersTo(id: string, history: Item[]): Item[] {
  return history.filter((item) =>
    item.type === "mcp_approval_response"
      ? item.approval_request_id === id
      : item.type?.endsWith("_call_output") && item.call_id === id,
  );
}
