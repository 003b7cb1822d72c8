import { expect, test } from "../support/fixtures.ts";

test("the policy stops an inline handler, and the suite notices each kind of error", async ({
  page,
  desk,
  browserErrors,
}) => {
  await desk.open("/");
  await page.evaluate(() => {
    console.error("logged");
    setTimeout(() => {
      throw new Error("thrown");
    });
    document.body.setAttribute("onclick", "document.title = 'ran'");
    document.body.click();
  });

  const seen: string[] = [];
  await expect
    .poll(() => {
      seen.push(...browserErrors.take());
      return seen;
    })
    .toEqual(
      expect.arrayContaining(["logged", "Uncaught: thrown", "CSP violation: script-src-attr"]),
    );
  await expect(page).toHaveTitle("Queue · Kessai");
});
