/** Every scenario, and what each runtime lacks. */

import { type Kind, KINDS } from "./support/kinds.ts";

/** `refused edit`: Kessai must refuse the reviewer's edit, who then approves the call as it is. */
export type Decision = "approve" | "edit" | "refused edit" | "reject" | "expire";

interface Story {
  /** The decisions on the calls of each pause. */
  pauses: Decision[][];
  /** The calls are the clerk's. Triage hands off to it, and the manager uses it as a tool. */
  entry?: "triage" | "manager";
  streamed?: true;
  /** What the clerk's output guardrail makes of its answer. */
  guardrail?: "passes" | "trips";
  conversation?: true;
}

/** Each is played with each kind of call. */
// prettier-ignore
const STORIES: Record<string, Story> = {
  "approved":                     { pauses: [["approve"]] },
  "edited":                       { pauses: [["edit"]] },
  "rejected":                     { pauses: [["reject"]] },
  "expired":                      { pauses: [["expire"]] },
  "several calls in one pause":   { pauses: [["approve", "reject", "edit"]] },
  "a second pause":               { pauses: [["edit"], ["approve"]] },
  "streamed":                     { pauses: [["edit", "reject"]], streamed: true },
  "an output guardrail passes":   { pauses: [["edit", "reject"]], guardrail: "passes" },
  "an output guardrail trips":    { pauses: [["approve"]], guardrail: "trips" },
  "streamed, a guardrail trips":  { pauses: [["approve"]], guardrail: "trips", streamed: true },
  "a conversationId":             { pauses: [["edit", "reject"], ["approve"]], conversation: true },
  "streamed, a conversationId":   { pauses: [["edit"]], conversation: true, streamed: true },
  "after a handoff":              { pauses: [["edit", "reject"], ["approve"]], entry: "triage" },
  "in a nested agent":            { pauses: [["edit", "reject"], ["approve"]], entry: "manager" },
};

/** Why a runtime cannot play the rows that need a kind or a feature. */
export type Gaps = Partial<Record<Kind | "conversation", string>>;

const SDK_GAPS: Gaps = {
  http: "the SDK has no HTTP tool; an app writes a function tool",
  command: "the SDK has no command tool; an app uses the shell tool",
};

export const GAPS = {
  typescript: { ...SDK_GAPS, custom: "the TypeScript SDK has no free-text custom tool" },
  python: { ...SDK_GAPS, computer: "the Python SDK does not pause for computer calls" },
  builtIn: {
    function: "a workflow file holds no code; its tools are HTTP, command and MCP",
    hosted_mcp: "the runtime calls MCP servers itself, never through the provider",
    shell: "the runtime offers the model only functions; a command tool runs programs",
    apply_patch: "the runtime offers the model only functions; a command tool changes files",
    computer: "the runtime has no computer tool",
    custom: "the runtime's tools take JSON arguments, not free text",
    conversation: "the runtime keeps the history itself, and stores none with the provider",
  },
} satisfies Record<string, Gaps>;

export interface Row extends Story {
  id: string;
  title: string;
  /** The calls of a pause take these in turn. */
  kinds: Kind[];
}

const ALL_KINDS = Object.keys(KINDS) as Kind[];

/** The provider gets only a yes or a no for a hosted call, so there is nothing to edit. */
function rowOf(kind: Kind, name: string, story: Story): Omit<Row, "id"> {
  const isRefused = kind === "hosted_mcp" && story.pauses.flat().includes("edit");
  const pauses = story.pauses.map((pause) =>
    pause.map((decision) => (isRefused && decision === "edit" ? "refused edit" : decision)),
  );
  const title = `${kind}: ${name}${isRefused ? " (the edit is refused)" : ""}`;
  return { ...story, pauses, title, kinds: [kind] };
}

/** The whole table, each row with the reason, if there is one, why this runtime cannot play it. */
export function table(gaps: Gaps): (Row & { gap?: string })[] {
  const kinds = ALL_KINDS.filter((kind) => !gaps[kind]);
  const rows: Omit<Row, "id">[] = [
    ...ALL_KINDS.flatMap((kind) =>
      Object.entries(STORIES).map(([name, story]) => rowOf(kind, name, story)),
    ),
    { title: "every kind in one pause", kinds, pauses: [kinds.map(() => "approve")] },
  ];
  return rows.map((row, index) => ({
    ...row,
    id: `row${index}`,
    gap:
      row.kinds.map((kind) => gaps[kind]).find(Boolean) ?? (row.conversation && gaps.conversation),
  }));
}
