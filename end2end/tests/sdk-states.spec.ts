import { reviewPath } from "../support/desk.ts";
import { expect, test } from "../support/fixtures.ts";
import { pausedStates, savedState } from "../support/states.ts";

for (const sdk of ["typescript", "python"] as const) {
  test(`every pending call that the ${sdk} SDK saved opens and hydrates`, async ({
    desk,
    agent,
  }) => {
    test.slow();
    const states = pausedStates(sdk);
    expect(states).not.toEqual([]);

    for (const { name, calls } of states) {
      await test.step(name, async () => {
        const { reviews } = await agent.createRun({ workflow: name, state: savedState(name) });
        expect(reviews).toMatchObject(calls.map(({ tool }) => ({ tool })));
        for (const review of reviews) {
          await desk.open(reviewPath(review));
          await expect(desk.heading).toHaveText(review.tool);
          await expect(desk.reject).toBeEnabled();
        }
        await desk.follow(desk.link("Open run"));
        await expect(desk.heading).toHaveText(name);
        await expect(desk.link("Open review")).toHaveCount(calls.length);
      });
    }
  });
}
