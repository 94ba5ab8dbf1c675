import assert from "node:assert/strict";
import { join } from "node:path";
import {
  BASE_ENV,
  crucible,
  events,
  example,
  git,
  ROOT,
  scratch,
  subjects,
} from "../support/mod.ts";

const rows = (dir) => events(join(dir, "state"), "row").map((event) => event.row ?? event);
const decisions = (dir) => rows(dir).map(({ decision }) => decision);

async function loop(pack, iterations) {
  const args = ["--manifest", pack.path("crucible.toml"), "--iterations", String(iterations)];
  const { code, stdout, stderr } = await crucible(args);
  assert.equal(code, 0, stdout + stderr);
}

Deno.test("the counter example counts to six in a folder that is not a repository", async () => {
  await using pack = example("counter");
  await loop(pack, 6);
  assert.equal(pack.read("workspace/value.txt"), "6\n");
  assert.deepEqual(decisions(pack.dir), ["baseline", ...Array(6).fill("keep")]);
  assert.equal(subjects(pack.path("workspace")).at(-1), "iter 6: keep (value = 6)");
});

Deno.test("the counter example leaves the checkout it runs in untouched", async () => {
  await using pack = example("counter");
  git(pack.dir, "init", "-q");
  git(pack.dir, "add", "-A");
  git(pack.dir, "commit", "-qm", "start");
  await loop(pack, 2);
  assert.equal(pack.read("workspace/value.txt"), "2\n");
  assert.equal(git(pack.dir, "status", "--porcelain"), "");
  assert.deepEqual(subjects(pack.dir), ["start"]);
});

Deno.test("the demo keeps the good edits, discards the rest and shows the log", async () => {
  await using temp = scratch();
  const { code, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", join(ROOT, "scripts/demo.ts")],
    env: { TMPDIR: temp.dir, NO_COLOR: "1" },
  }).output();
  const output = new TextDecoder().decode(stdout);
  assert.equal(code, 0, output + new TextDecoder().decode(stderr));

  const decided = [...output.matchAll(/^iter \d +(\w+)/gm)].map(([, decision]) => decision);
  assert.equal(decided.join(" "), "baseline keep discard discard keep discard keep");
  assert.match(output, /989678 -> 25587[^]*adopted 3 commits as fewer/);
  assert.match(output, /Quicksort/);
  assert.match(output, /wrong order on the shuffled input/);
});

Deno.test("the circles example improves on its grid with a short search", async () => {
  await using pack = example("circles");
  pack.write({ "crucible.toml": pack.read("crucible.toml").replace(/HOPS = "\d+"/, 'HOPS = "5"') });
  await loop(pack, 2);
  const [baseline, first] = rows(pack.dir);
  assert.equal(baseline.score, 2.08);
  assert.equal(first.decision, "keep");
  assert.ok(first.score > 2.5 && first.score < 2.636, String(first.score));
});

Deno.test("the circles judge allows touching and refuses an overlap of 1e-30", async () => {
  await using pack = example("circles");
  const grid = pack.read("circles.txt");
  const judge = async (firstCircle) => {
    pack.write({ "circles.txt": grid.replace(/.*/, firstCircle) });
    const { stdout } = await new Deno.Command(Deno.execPath(), {
      args: ["run", "--no-config", "--allow-read", "judge.ts"],
      cwd: pack.dir,
      env: BASE_ENV,
    }).output();
    return JSON.parse(new TextDecoder().decode(stdout));
  };
  assert.deepEqual(await judge("0.08 0.08 0.08"), { valid: true, score: 2.08 });
  assert.match((await judge(`0.1 0.1 0.08${"0".repeat(27)}1`)).note, /circles 1 and 2 overlap/);
  assert.match((await judge(`0.07${"9".repeat(28)} 0.1 0.08`)).note, /leaves the square/);
  assert.match((await judge("0.1 0.1 NaN")).note, /not a plain decimal/);
});
