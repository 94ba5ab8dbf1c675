import assert from "node:assert/strict";
import { join } from "node:path";
import { extract } from "tar";
import { readRun } from "../../engine/journal/mod.ts";
import { endState, SCENARIOS, startScenario } from "../support/crashes.ts";
import { crucible, ROOT, scratch } from "../support/mod.ts";

const FIXTURES = join(ROOT, "tests/fixtures/state");
const asStored = (value) => JSON.parse(JSON.stringify(value));

for (const { name } of Deno.readDirSync(FIXTURES)) {
  Deno.test(`the state folder recorded as ${name} opens whole, is drawn, and resumes elsewhere`, async () => {
    await using pack = scratch();
    await extract({
      file: join(FIXTURES, name),
      cwd: pack.dir,
      preservePaths: true,
      preserveOwner: false,
    });
    const { args, rows, end } = JSON.parse(pack.read("expected.json"));
    const scenario = { ...SCENARIOS[/(\w+)\.tar/.exec(name)[1]], args };
    assert.deepEqual(asStored(scenario.rows(readRun(pack.path("state")))), rows);
    assert.equal((await crucible(["flow", "--out", "flow.html"], { cwd: pack.dir })).code, 0);

    const { code, stderr } = await startScenario(scenario, pack, "--resume").done;
    assert.equal(code, 0, stderr);
    assert.deepEqual(asStored(endState(scenario, pack)), end);
  });
}
