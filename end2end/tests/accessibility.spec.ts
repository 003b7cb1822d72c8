import { AxeBuilder } from "@axe-core/playwright";

import { Api, type Review } from "../support/api.ts";
import { reviewPath, runPath } from "../support/desk.ts";
import { expect, test } from "../support/fixtures.ts";

const LOOKS = [
  { colorScheme: "light", viewport: { width: 1440, height: 900 } },
  { colorScheme: "dark", viewport: { width: 390, height: 800 } },
] as const;

test.use({ subcommand: "demo" });

for (const look of LOOKS) {
  test.describe(`${look.colorScheme}, ${String(look.viewport.width)} px wide`, () => {
    test.use(look);

    test("axe finds nothing on the demo's pages", async ({ kessai, signedOut: desk, page }) => {
      const findings: string[] = [];
      const inspect = async () => {
        const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
        for (const { id, nodes } of violations) {
          findings.push(...nodes.map(({ html }) => `${page.url()}: ${id}: ${html.slice(0, 120)}`));
        }
      };
      await desk.open("/");
      await inspect();

      const admin = await kessai.addUser("admin");
      await desk.signIn(admin);
      const api = new Api(kessai.url, await kessai.userToken(admin));
      const pending = async () => (await api.request<{ reviews: Review[] }>("/reviews")).reviews;
      await expect.poll(pending).toHaveLength(5);
      const reviews = await pending();
      const together = `/together?ids=${reviews.map(({ id }) => id).join(",")}`;
      const runs = ["/runs", ...reviews.slice(0, 1).map(runPath)];
      for (const path of ["/", "/settings", together, ...runs, ...reviews.map(reviewPath)]) {
        await desk.open(path);
        await inspect();
      }
      await page.keyboard.press("e");
      await expect(desk.card("Your edit")).toBeVisible();
      await inspect();

      expect(findings).toEqual([]);
    });
  });
}
