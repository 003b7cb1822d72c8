import { expect, type Locator, type Page } from "@playwright/test";

import type { Review } from "./api.ts";
import type { Person } from "./server.ts";

export const reviewPath = (review: Review): string => `/reviews/${review.id}`;
export const runPath = (review: Review): string => `/runs/${review.run_id}`;

/** The parts of Kessai's pages, by the names that a reviewer would use. */
export class Desk {
  readonly page: Page;
  readonly heading: Locator;
  readonly alert: Locator;
  readonly search: Locator;
  readonly queueRows: Locator;
  readonly runRows: Locator;
  readonly arguments: Locator;
  readonly message: Locator;
  readonly approve: Locator;
  readonly reject: Locator;
  readonly decision: Locator;
  readonly finalOutput: Locator;
  /** What a run is waiting for, or why it ended without an output. */
  readonly standing: Locator;
  readonly transcript: Locator;
  readonly writing: Locator;
  readonly workflows: Locator;
  readonly email: Locator;
  readonly password: Locator;

  constructor(page: Page) {
    this.page = page;
    this.heading = page.getByRole("heading", { level: 1 });
    this.alert = page.getByRole("alert");
    this.search = page.getByRole("searchbox");
    this.queueRows = page.locator(".queue-rows li a");
    this.runRows = page.locator("table.runs tbody tr");
    this.arguments = this.card("Arguments");
    this.message = page.getByRole("textbox", { name: "Message" });
    this.approve = this.button("Approve");
    this.reject = this.button("Reject");
    this.decision = page.getByRole("region", { name: "Decision", exact: true });
    this.finalOutput = page.getByRole("region", { name: "Final output" });
    this.standing = page.getByRole("main").getByRole("status");
    this.transcript = page.getByRole("region", { name: "Transcript" });
    this.writing = page.getByRole("region", { name: "The agent is writing" });
    this.workflows = page.getByRole("list", { name: "Workflows" }).getByRole("listitem");
    this.email = page.getByLabel("E-mail address");
    this.password = page.getByLabel("Password");
  }

  button(name: string): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  link(name: string): Locator {
    return this.page.getByRole("link", { name, exact: true });
  }

  tab(name: "Queue" | "Runs"): Locator {
    return this.page.getByRole("navigation", { name: "Sections" }).getByRole("link", { name });
  }

  card(name: string): Locator {
    const heading = this.page.getByRole("heading", { name, exact: true });
    return this.page.locator("section.card").filter({ has: heading });
  }

  /** The value beside `name` in a card's table of fields. Strings are shown in quotes. */
  field(card: Locator, name: string): Locator {
    return card.getByRole("rowheader", { name, exact: true }).locator("+ td");
  }

  /** The two values beside `name` in a comparison: the baseline's, then the call's. */
  compared(card: Locator, name: string): Locator {
    return card.getByRole("rowheader", { name, exact: true }).locator("~ td");
  }

  /** Loads a page from the server, and waits until the wasm has taken it over. */
  async open(path: string): Promise<void> {
    await this.page.goto(path);
    await this.hydrated();
  }

  async hydrated(): Promise<void> {
    await this.page.waitForFunction(() => document.body.hasAttribute("data-hydrated"));
  }

  /** Follows a link, and checks that the browser drew the next page without loading a document. */
  async follow(link: Locator): Promise<void> {
    const loadedAt = (): Promise<number> => this.page.evaluate(() => performance.timeOrigin);
    const before = await loadedAt();
    const target = await link.evaluate((anchor: HTMLAnchorElement) => anchor.href);
    await link.click();
    await this.page.waitForURL((url) => url.href === target);
    expect(await loadedAt(), "the time at which the document was loaded").toBe(before);
  }

  /** Fills in the form that is on screen, and submits it. */
  async submitCredentials({ email, password }: Person): Promise<void> {
    await this.email.fill(email);
    await this.password.fill(password);
    await this.password.press("Enter");
  }

  /** Gives the browser a session, without drawing a page. */
  async signIn(person: Person): Promise<void> {
    await expect(await this.page.request.post("/ui/sign_in", { form: { ...person } })).toBeOK();
  }

  /** Says, on a run's page, what a call with an unknown outcome did. */
  async resolve(
    words: string,
    outcome: "It took effect" | "It did not take effect",
  ): Promise<void> {
    await this.page.getByRole("textbox", { name: "What happened" }).fill(words);
    await this.button(outcome).click();
  }

  async signOut({ email }: Person): Promise<void> {
    await this.page.locator("summary", { hasText: email }).click();
    await this.button("Sign out").click();
    await expect(this.heading).toHaveText("Sign in");
  }

  /**
   * Stalls what pages ask for unprompted, as a bad network would. They then go stale, and every
   * request that meets a stopped server or an ended session is one that the test caused.
   */
  async holdLiveUpdates(): Promise<void> {
    await this.page.route(/\/ui\/(events|viewing)$/, () => undefined);
  }

  /** Keeps the wasm from arriving until the returned function is called. */
  async holdWasm(): Promise<() => Promise<void>> {
    let release: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    await this.page.route("**/*.wasm", async (route) => {
      await released;
      await route.continue();
    });
    return async () => {
      await expect(this.page.locator("body:not([data-hydrated])")).toBeAttached();
      release();
      await this.hydrated();
    };
  }
}
