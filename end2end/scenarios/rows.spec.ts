import { test } from "@playwright/test";

import { checkLedger, checkModel, checkReviews, checkRun, checkStream } from "./support/checks.ts";
import { load } from "./support/recording.ts";
import { RUNTIMES } from "./support/runtimes.ts";
import { table } from "./table.ts";

for (const runtime of RUNTIMES) {
  test.describe(runtime.name, { tag: `@${runtime.name}` }, () => {
    for (const row of table(runtime.gaps)) {
      if (row.gap) {
        test.skip(`${row.title} (not here: ${row.gap})`, () => undefined);
        continue;
      }
      test(row.title, () => {
        const outcome = load(runtime).outcomes[row.id];
        if (!outcome) throw new Error(`${row.id} was not played`);
        checkRun(row, outcome);
        checkLedger(row, outcome);
        checkReviews(row, outcome);
        checkModel(row, outcome);
        if (row.streamed) checkStream(row, outcome);
      });
    }
  });
}
