import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { rehearse } from "../../engine/mod.ts";
import { crucible, example, exists, ROOT, scratch } from "../support/mod.ts";

const manual = Deno.readTextFileSync(join(ROOT, "docs/rehearsing.md"));

Deno.test("the manual's rehearsal prints what it shows, and changes nothing on disk", async () => {
  await using pack = example("revise-loop");
  const before = readdirSync(pack.dir, { recursive: true });
  const { code, stdout } = await crucible(["plan", "rehearse"], { cwd: pack.dir });
  assert.deepEqual([code, stdout], [0, /```console\n.*\n([^`]*)```/.exec(manual)[1]]);
  assert.deepEqual(readdirSync(pack.dir, { recursive: true }), before);
});

Deno.test("the manual's stubs work, saved with a byte-order mark", async () => {
  await using pack = example("triage");
  pack.write({ "my stubs.json": `\uFEFF${/```json\n([^`]*)```/.exec(manual)[1]}` });
  const args = ["plan", "rehearse", "workflow.star", "--stubs", "my stubs.json", "--json"];
  const { paths, paid_turns } = JSON.parse((await crucible(args, { cwd: pack.dir })).stdout);
  assert.deepEqual([paths.length, paths[0].statuses["study[crash]"]], [1, "fail"]);
  assert.equal(paid_turns.most, 150);

  pack.write({ "my stubs.json": "{" });
  const broken = await crucible(args, { cwd: pack.dir });
  assert.equal(broken.code, 1);
  assert.match(broken.stderr, /^my stubs.json is not JSON/);
});

Deno.test("an unreachable task is named, and the exit code is 3", async () => {
  await using pack = example("route");
  await using folder = scratch({
    "w.star": pack.read("workflow.star").replace(', join = "passed"', ""),
  });
  const { code, stdout } = await crucible(["plan", "rehearse", folder.path("w.star")]);
  assert.equal(code, 3);
  assert.match(stdout, /^unreachable, whatever the answers: assigned, done$/m);
});

Deno.test("every task of every example pack is reached", async () => {
  const packs = readdirSync(join(ROOT, "examples")).map((name) => join(ROOT, "examples", name))
    .filter((dir) => exists(join(dir, "crucible.toml")));
  assert.ok(packs.length > 5);
  for (const pack of packs) {
    const { unreachable, notReached } = await rehearse(pack);
    assert.deepEqual([...unreachable, ...notReached], [], pack);
  }
});
