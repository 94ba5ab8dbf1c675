// `deno task soak [kills] [first seed]`: kills runs of both lanes and checks every resumed result.

import { killAndResume, SCENARIOS, unbrokenRun } from "../support/crashes.ts";

const [wanted = 1000, firstSeed = 100] = Deno.args.map(Number);

for (const [lane, scenario] of Object.entries(SCENARIOS)) {
  const unbroken = await unbrokenRun(scenario);
  const totals = { kills: 0, runs: 0, failed: 0 };
  for (; totals.kills < wanted / 2 && totals.failed < 10; totals.runs++) {
    try {
      const seed = firstSeed + totals.runs;
      totals.kills += (await killAndResume(scenario, unbroken, { seed, kills: 8 })).length;
    } catch (error) {
      console.error(error);
      totals.failed++;
      Deno.exitCode = 1;
    }
  }
  console.log(
    `${lane}: ${totals.kills} kills in ${totals.runs} runs; ${totals.failed} ended differently`,
  );
}
