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

  Deno.test(`R1, R2: a ${lane} killed ten times, early and late, ends as an unbroken one does`, async () => {
    const landed = [];
    const thirds = () => new Set(landed.map((share) => Math.min(2, Math.floor(3 * share))));
    // A run may end before its kill arrives, and then another run makes up for it.
    for (let seed = 1; landed.length < 10 || thirds().size < 3; seed++) {
      assert.ok(seed <= 10, `ten runs were killed only at these shares of their steps: ${landed}`);
      landed.push(...await killAndResume(scenario, await unbroken(), { seed, kills: 8 }));
    }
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
