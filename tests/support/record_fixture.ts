// `deno run -A tests/support/record_fixture.ts NAME` records a run of each lane, killed halfway, as
// tests/fixtures/state/NAME-<lane>.tar.gz. Record one whenever the stored format changes, and never
// change or delete an old one: they are what users have on disk.

import { join } from "node:path";
import { create } from "tar";
import { endState, SCENARIOS, startScenario, unbrokenRun } from "./crashes.ts";
import { events, ROOT, scratch, until } from "./mod.ts";

for (const [lane, scenario] of Object.entries(SCENARIOS)) {
  const { end, length } = await unbrokenRun(scenario);
  await using pack = scratch(scenario.files);
  const run = startScenario(scenario, pack);
  await until(() => events(pack.path("state")).length > length / 2);
  await run.kill("SIGKILL");
  const sofar = endState(scenario, pack);
  if (sofar.outcome) throw new Error("the run ended before it was killed; try again");
  pack.write({ "expected.json": JSON.stringify({ args: scenario.args, rows: sofar.rows, end }) });
  const file = join(ROOT, "tests/fixtures/state", `${Deno.args[0]}-${lane}.tar.gz`);
  await create({ file, cwd: pack.dir, gzip: true, portable: true }, ["."]);
}
