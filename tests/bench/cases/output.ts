// What capturing a task's output costs.

import { CRUCIBLE, scratch } from "../../support/mod.ts";
import { playbookFiles, race, timed } from "../measure.ts";

const MEGABYTES = 500;
const TARGET_MEGABYTES_PER_SEC = 100;

export async function flood() {
  const run = `yes ${"x".repeat(79)} | head -c ${MEGABYTES}000000; echo {}`;
  await using pack = scratch(playbookFiles(`tasks = [command(name = "flood", run = "${run}")]`));
  // Every line is also echoed, which is timed but not kept.
  const quietly = ["sh", "-c", 'exec "$@" 2>/dev/null', "sh", ...CRUCIBLE, "plan", "run"];
  const { ours } = await race(3, { ours: () => timed(quietly, { cwd: pack.dir }) });
  const baseline = { secs: MEGABYTES / TARGET_MEGABYTES_PER_SEC };
  return [{ title: `A task that prints ${MEGABYTES} MB`, ours, baseline, target: 1 }];
}
