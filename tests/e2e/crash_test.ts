import assert from "node:assert/strict";
import {
  endState,
  killAndResume,
  SCENARIOS,
  startScenario,
  unbrokenRun,
} from "../support/crashes.ts";
import { BASE_ENV, CRUCIBLE, scratch } from "../support/mod.ts";

for (const [lane, scenario] of Object.entries(SCENARIOS)) {
  let reference;
  const unbroken = () => reference ??= unbrokenRun(scenario);

  Deno.test(`R1, R2: a ${lane} killed again and again ends as an unbroken one does`, async () => {
    let landed = 0;
    for (const seed of [1, 2]) {
      landed += await killAndResume(scenario, await unbroken(), { seed, kills: 5 });
    }
    assert.ok(landed > 0);
  });

  Deno.test(`R4: a ${lane} whose journal cannot grow stops clearly, and resumes once it can`, async () => {
    await using pack = scratch(scenario.files);
    // The limit on file size bites on the journal first, as it is the largest file of the run.
    const { code, stderr } = await new Deno.Command("sh", {
      args: ["-c", `trap '' XFSZ; ulimit -f 24; exec "$@"`, "sh", ...CRUCIBLE, ...scenario.args],
      cwd: pack.dir,
      env: { ...BASE_ENV, WORLD: pack.path("world"), DENO_DIR: pack.path("cache") },
      clearEnv: true,
    }).output();
    const message = new TextDecoder().decode(stderr);
    assert.equal(code, 1, message);
    assert.match(message, /cannot write .*session\.jsonl: .*--resume/);
    assert.doesNotMatch(message, /\n +at /);
    assert.equal((await startScenario(scenario, pack, "--resume").done).code, 0);
    assert.deepEqual(endState(scenario, pack), (await unbroken()).end);
  });
}
