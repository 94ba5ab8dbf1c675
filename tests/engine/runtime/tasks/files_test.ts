import assert from "node:assert/strict";
import { playbook } from "../../../support/playbook.ts";

const LIST = `"find inputs -type f 2>/dev/null | sort >$MARKS/$CRUCIBLE_TASK"`;

Deno.test("a passing task is committed, any other is undone, and frozen files come back", async () => {
  await using pack = playbook(
    `a = command(name = "a", run = "echo a >a.txt; echo 'exit 1' >gate.sh")
    b = command(name = "b", run = "echo b >b.txt; rm a.txt; exit 1", required = False)
    c = command(name = "c", run = "sh gate.sh", depends_on = [a])`,
    { "gate.sh": "test -f a.txt && test ! -e b.txt" },
  );
  assert.ok((await pack.run()).valid);
  assert.deepEqual(pack.commits(), ["task a"]);
});

Deno.test("files of ancestors are staged, and a failure's only for who waits for it to settle", async () => {
  await using pack = playbook(`
    a = command(name = "a", run = "mkdir d; echo a >d/a.txt", emits_files = ["d/a.txt"], isolated = True)
    b = command(name = "b", run = "true", depends_on = [a])
    why = command(name = "why", run = "echo w >w.txt; exit 1", emits_files = ["w.txt"], required = False)
    half = command(name = "half", run = "echo h >h.txt; exit 1", emits_files = ["h.txt", "agent.sh"], required = False)
    plain = command(name = "plain", run = ${LIST}, depends_on = [b, why], join = "passed")
    settled = command(name = "settled", run = ${LIST}, depends_on = [why, half], join = "settled")
    stranger = command(name = "stranger", run = ${LIST})
    last = command(name = "last", run = ${LIST}, stage = "epilogue")`);
  assert.ok((await pack.run()).valid);
  assert.deepEqual(pack.marks("plain"), ["inputs/a/d/a.txt"]);
  assert.deepEqual(pack.marks("settled"), ["inputs/why/w.txt"]);
  assert.deepEqual(pack.marks("stranger"), []);
  assert.deepEqual(pack.marks("last"), ["inputs/a/d/a.txt", "inputs/why/w.txt"]);
  assert.equal(pack.read("state/files/a/d/a.txt"), "a\n");
  assert.ok(!pack.exists("workspace/d"), "an isolated task leaves the workspace alone");
});

Deno.test("a declared file must exist, be a plain file and match its schema", async () => {
  const task = (name, run, files) =>
    `${name} = command(name = "${name}", run = "${run}", emits_files = ${files}, required = False)`;
  await using pack = playbook(
    [
      task("missing", "touch x", '["x", "y"]'),
      task("link", "ln -s ../marks out", '["out/.keep"]'),
      task("hard", "touch x; ln x y", '["y"]'),
      task("schema", "echo [] >r.json", '{"r.json": schema_file("s.json")}'),
    ].join("\n"),
    { "s.json": '{"type": "object"}' },
  );
  const { row } = await pack.run();
  assert.match(row("missing").note, /"y" is missing/);
  assert.match(row("link").note, /symbolic link/);
  assert.match(row("hard").note, /hard link/);
  assert.match(row("schema").note, /does not match its schema/);
  assert.deepEqual([...Deno.readDirSync(pack.path("state/files"))].map(({ name }) => name), [
    "schema",
  ]);
});
