import pRetry from "p-retry";

import { parseJson } from "./json.js";

/** How long the server may hold a request that waits for news. */
export const LONG_POLL_SECONDS = 25;
const REQUEST_TIMEOUT_MS = 40_000;

/** Kessai refused a request, or could not be reached. */
export class KessaiError extends Error {
  override name = "KessaiError";

  constructor(
    message: string,
    /** The HTTP status. Absent if no answer came. */
    readonly status?: number,
    /** What conflicted, with status 409: `lease_lost`, for example. */
    readonly code?: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  /** Whether the same request may succeed later. */
  get isTransient(): boolean {
    return this.status === undefined || this.status >= 500 || [408, 429].includes(this.status);
  }
}

export interface RequestOptions {
  /** Makes the request a POST. */
  body?: object;
  idempotencyKey?: string;
  signal?: AbortSignal;
  /** How long to repeat the request while it fails transiently. Without end by default. */
  retryMs?: number;
}

/** Kessai's HTTP API. Every request that it is used for is safe to repeat. */
export class Client {
  readonly #token: string;

  constructor(
    readonly url: string,
    token: string,
    readonly report: (error: unknown) => void,
  ) {
    this.#token = token;
  }

  async request<Answer>(path: string, options: RequestOptions = {}): Promise<Answer> {
    const body = options.body && JSON.stringify(options.body);
    const headers = new Headers({ authorization: `Bearer ${this.#token}` });
    if (body) headers.set("content-type", "application/json");
    if (options.idempotencyKey) headers.set("idempotency-key", options.idempotencyKey);
    const init = { method: body ? "POST" : "GET", headers, body };

    // p-retry drops an answer that arrives as its signal aborts, and an answer may hold a lease.
    let answer: { value: unknown } | undefined;
    const attempt = async () => (answer = { value: await this.#send(path, init, options.signal) });
    try {
      await pRetry(attempt, {
        retries: Infinity,
        minTimeout: 50,
        maxTimeout: 2000,
        randomize: true,
        maxRetryTime: options.retryMs ?? Infinity,
        signal: options.signal,
        shouldRetry: ({ error, attemptNumber }) => {
          const repeat = error instanceof KessaiError && error.isTransient;
          if (repeat && attemptNumber === 1) this.report(error);
          return repeat;
        },
      });
    } catch (error) {
      if (!answer) throw error;
    }
    return answer?.value as Answer;
  }

  async #send(path: string, init: RequestInit, signal?: AbortSignal): Promise<unknown> {
    // AbortSignal.any would leave a trace of every request on a signal that lives for months.
    const request = new AbortController();
    const abort = () => {
      request.abort();
    };
    const timer = setTimeout(abort, REQUEST_TIMEOUT_MS);
    signal?.addEventListener("abort", abort);
    let response: Response, text: string;
    try {
      response = await fetch(`${this.url}/api/v1${path}`, { ...init, signal: request.signal });
      text = await response.text();
    } catch (cause) {
      signal?.throwIfAborted();
      throw new KessaiError(`Kessai did not answer at ${this.url}`, undefined, undefined, {
        cause,
      });
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }

    const answer = parseJson(text);
    if (response.ok && answer !== undefined) return answer;
    const problem = answer as { detail?: string; code?: string } | null | undefined;
    const message = `Kessai answered ${response.status}: ${problem?.detail ?? text.slice(0, 200)}`;
    throw new KessaiError(message, response.status, problem?.code);
  }
}
