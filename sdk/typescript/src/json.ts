import { inspect } from "node:util";

/** A copy of any value that JSON can carry. What a tool did must be recorded whatever it returned. */
export function toJson(value: unknown): unknown {
  try {
    const text = JSON.stringify(value, replaceUnsupported) as string | undefined;
    return JSON.parse(text ?? "null");
  } catch {
    return inspect(value);
  }
}

function replaceUnsupported(this: Record<string, unknown>, key: string, value: unknown): unknown {
  // `value` has been through `toJSON`, which turns a Buffer into a list of numbers.
  const original = this[key];
  if (original instanceof Uint8Array) return Buffer.from(original).toString("base64");
  return typeof value === "bigint" ? value.toString() : value;
}

export function textOf(value: unknown): string {
  if (value instanceof Error) return `${value.name}: ${value.message}`;
  return typeof value === "string" ? value : JSON.stringify(toJson(value));
}

/** `undefined` if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
