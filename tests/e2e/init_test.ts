import assert from "node:assert/strict";
import { crucible, events, gitRepo, scratch } from "../support/mod.ts";

async function succeeds(args, cwd) {
  const { code, stdout, stderr } = await crucible(args, { cwd });
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

Deno.test("init writes a loop that runs before its files are committed", async () => {
  await using repo = gitRepo({ "main.c": "int main;\n" });
  assert.match(await succeeds(["init"], repo.dir), /wrote crucible.toml[^]*crucible check/);
  const script =
    'backend = "command"\nagent_cmd = "echo exit 1 > crucible-measure.sh; date >>main.c"';
  repo.write({ "crucible.toml": repo.read("crucible.toml").replace('harness = "claude"', script) });
  await succeeds(["check"], repo.dir);
  const run = await crucible(["--manifest", "crucible.toml", "--iterations", "1"], {
    cwd: repo.dir,
  });
  assert.match(run.stdout, /iter 1 +discard +0 .*were undone[^]*finished: 1 iteration done/);
  assert.equal(run.code, 1, "the placeholder judge scores every tree 0, so nothing is gained");
  assert.equal(repo.read("workspace/crucible-measure.sh"), repo.read("crucible-measure.sh"));
  assert.ok(events(repo.path("state")).length > 0);
});

Deno.test("init --playbook writes a playbook that runs with no model", async () => {
  await using folder = scratch();
  const said = await succeeds(["init", "--playbook", "--dir", "mes idées/new"], folder.dir);
  assert.match(said, /cd 'mes idées\/new'/);
  await succeeds(
    ["plan", "run", "--unconfined", "--param", "topic=tests"],
    folder.path("mes idées/new"),
  );
  assert.match(folder.read("mes idées/new/workspace/TIPS.md"), /^# Commit messages/);
});

Deno.test("init writes nothing when one of its files exists", async () => {
  for (const [flags, name] of [[[], "crucible-measure.sh"], [["--playbook"], "workflow.star"]]) {
    await using folder = scratch({ [name]: "mine" });
    const { code, stderr } = await crucible(["init", ...flags], { cwd: folder.dir });
    assert.equal(code, 1);
    assert.match(stderr, new RegExp(`${name} already exists`));
    assert.deepEqual([folder.read(name), folder.exists("crucible.toml")], ["mine", false]);
  }
});

Deno.test("schema prints the manifest's JSON Schema", async () => {
  const { required, properties } = JSON.parse(await succeeds(["schema"]));
  assert.deepEqual(required, ["agent"]);
  assert.deepEqual(properties.judge.properties.direction.enum, ["lower", "higher"]);
});
