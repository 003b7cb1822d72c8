import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

import { reviewPath } from "../support/desk.ts";
import { expect, test } from "../support/fixtures.ts";

// Another port of the same host is the same site, so there the browser does send Kessai's cookie.
const ORIGINS = { "another site": "localhost", "another port": "127.0.0.1" };

for (const [origin, host] of Object.entries(ORIGINS)) {
  test(`a decision posted from ${origin} is refused`, async ({
    kessai,
    page,
    desk,
    agent,
    browserErrors,
  }) => {
    const review = await agent.parkCall();
    await desk.open(reviewPath(review));
    // Kessai's own form, so that nothing but its origin is wrong.
    const form = await page
      .getByRole("main")
      .locator("form")
      .evaluate((element) => element.outerHTML);
    const elsewhere = createServer((_, response) => {
      response.setHeader("content-type", "text/html; charset=utf-8");
      response.end(form.replace('action="/', `action="${kessai.url}/`));
    });
    await once(elsewhere.listen(0, "127.0.0.1"), "listening");

    try {
      await page.goto(`http://${host}:${(elsewhere.address() as AddressInfo).port}`);
      browserErrors.expectRefusal(403);
      const answer = page.waitForResponse(`${kessai.url}/ui/decide`);
      await desk.approve.click();
      expect((await answer).status()).toBe(403);
      expect((await agent.review(review)).status).toBe("pending");
    } finally {
      elsewhere.close().closeAllConnections();
    }
  });
}
