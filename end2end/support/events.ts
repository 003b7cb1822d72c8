import { expect } from "@playwright/test";
import { EventSourceParserStream } from "eventsource-parser/stream";

export interface RunEvent {
  type: "text" | "step" | "status";
  delta?: string;
  step?: { kind: string; name?: string; text: string };
  status?: string;
}

/** A reader of `/runs/{id}/events`. */
export class RunEvents {
  readonly seen: RunEvent[] = [];
  #ending?: string;

  static async open(url: string, token: string): Promise<RunEvents> {
    const response = await fetch(url, { headers: { authorization: `Bearer ${token}` } });
    if (!response.ok || !response.body) throw new Error(`${url}: ${response.status}`);
    const events = new RunEvents();
    events.#read(response.body).then(
      () => (events.#ending = "closed"),
      (error: unknown) => (events.#ending = String(error)),
    );
    return events;
  }

  /** Waits for an event that has these fields. */
  async arrived(fields: Record<string, unknown>): Promise<void> {
    await expect.poll(() => this.seen).toContainEqual(expect.objectContaining(fields));
  }

  /** Waits until the server closes the stream, and gives all that it sent. */
  async closed(): Promise<RunEvent[]> {
    await expect.poll(() => this.#ending).toBe("closed");
    return this.seen;
  }

  async #read(body: NonNullable<Response["body"]>): Promise<void> {
    const messages = body
      .pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream());
    for await (const { event, data } of messages) {
      const parsed = JSON.parse(data) as RunEvent;
      if (parsed.type !== event) throw new Error(`a ${parsed.type} came as ${String(event)}`);
      this.seen.push(parsed);
    }
  }
}
