import { type BrowserContext, expect } from "@playwright/test";

/** An HTTP status, or Chromium's name for a request that got no answer. */
type Refusal = number | `net::ERR_${string}`;

const FAILED_REQUEST = /^Failed to load resource: (?:.* status of (\d+)|(net::\w+))/;

/** Console errors, uncaught errors and CSP violations, from every page of a browser context. */
export class BrowserErrors {
  readonly #seen: string[] = [];
  readonly #expected: string[] = [];

  async watch(context: BrowserContext): Promise<void> {
    context.on("weberror", (error) => this.#seen.push(`Uncaught: ${error.error().message}`));
    context.on("console", (message) => {
      if (message.type() !== "error") return;
      const failure = FAILED_REQUEST.exec(message.text());
      this.#seen.push(failure ? refused(failure[1] ?? failure[2]) : message.text());
    });
    await context.addInitScript(() => {
      addEventListener("securitypolicyviolation", (violation) => {
        console.error(`CSP violation: ${violation.effectiveDirective}`);
      });
    });
  }

  /** Declares that exactly one request of this test is refused in this way. */
  expectRefusal(refusal: Refusal): void {
    this.#expected.push(refused(refusal));
  }

  /** Gives the errors so far, which then no longer fail the test. */
  take(): string[] {
    return this.#seen.splice(0);
  }

  async check(): Promise<void> {
    // The console's report of a refusal may come after the page has shown it.
    await expect
      .poll(() => this.#seen.length, "a declared refusal did not happen")
      .toBeGreaterThanOrEqual(this.#expected.length);
    expect(this.#seen, "errors in the browser").toEqual(this.#expected);
  }
}

function refused(how: string | number | undefined): string {
  return `A request failed: ${String(how)}`;
}
