// Prints how long a reviewer waits. It sets no limits, so it is not part of the tests.

import type { Page } from "@playwright/test";

import type { Review } from "../support/api.ts";
import { reviewPath } from "../support/desk.ts";
import { test } from "../support/fixtures.ts";

const PENDING = 200;
const SAMPLES = 15;
const SLOW_LINK = { offline: false, latency: 40, downloadThroughput: 1.25e6, uploadThroughput: -1 };

async function report(name: string, sample: (index: number) => Promise<number>): Promise<void> {
  const times: number[] = [];
  for (let index = 0; index < SAMPLES; index++) times.push(Math.round(await sample(index)));
  times.sort((a, b) => a - b);
  console.log(`${name}: median ${String(times[SAMPLES >> 1])}, slowest ${Math.max(...times)} ms`);
}

/** When an element that matches holds `text`, by the page's clock. */
function appearance(page: Page, selector: string, text: string): Promise<number> {
  return page.evaluate(
    (wanted) =>
      new Promise<number>((resolve) => {
        new MutationObserver((_, observer) => {
          const found = [...document.querySelectorAll(wanted.selector)];
          if (!found.some((element) => element.textContent === wanted.text)) return;
          observer.disconnect();
          resolve(Date.now());
        }).observe(document.body, { subtree: true, childList: true, characterData: true });
      }),
    { selector, text },
  );
}

test("the desk", async ({ page, context, desk, agent }) => {
  await desk.open("/");
  await page.getByText("Live", { exact: true }).waitFor();
  await report("park request to row in an open tab", async (index) => {
    const shown = appearance(page, ".queue-rows .tool", `tool_${index}`);
    await page.waitForTimeout(500);
    const began = Date.now();
    await agent.parkCall({ tool: `tool_${index}` });
    return (await shown) - began;
  });

  for (let index = SAMPLES; index < PENDING; index++)
    await agent.parkCall({ tool: `tool_${index}` });
  const oldest = (await agent.request<{ reviews: Review[] }>("/reviews")).reviews[0] as Review;
  await desk.open(reviewPath(oldest));
  await report("key press to next review", async (index) => {
    const shown = appearance(page, "h1", `tool_${index + 1}`);
    await page.waitForTimeout(500);
    const began = Date.now();
    await page.keyboard.press("a");
    return (await shown) - began;
  });

  const network = await context.newCDPSession(page);
  await network.send("Network.enable");
  await network.send("Network.setCacheDisabled", { cacheDisabled: true });
  await network.send("Network.emulateNetworkConditions", SLOW_LINK);
  await report("cold queue to first paint", async () => {
    await desk.open("/");
    return page.evaluate(
      () => performance.getEntriesByName("first-contentful-paint")[0]?.startTime ?? NaN,
    );
  });
  const sizes = await page.evaluate(() =>
    (performance.getEntriesByType("resource") as PerformanceResourceTiming[])
      .filter(({ name }) => /\.(wasm|js)$/.test(name))
      .map(({ encodedBodySize }) => encodedBodySize),
  );
  console.log(`wasm and script, compressed: ${sizes.join(" + ")} bytes`);
});
