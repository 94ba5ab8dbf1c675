import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parse } from "smol-toml";
import { workflowFromTables, workflowToJson } from "../../../dsl/plan/mod.ts";
import { withWorkflowBlock, writeWorkflowBlock } from "../../../engine/pack/generated_block.ts";
import { scratch } from "../../support/files.ts";

const workflowOf = (command) =>
  workflowFromTables({
    type: "playbook",
    task: [{ name: "a", kind: "evaluate", command, threshold: 1e20, direction: "lower" }],
  });
const workflow = workflowOf('echo """\n[agent]\n# END generated\n');

const PIECES = [
  '[agent] # note 1\ngoal = """\n[workflow]\n# not a comment\n"""\n',
  "[ \"workflow\" ] # note 2\n# note 3\nfile = 'w#.star' # note 4\n",
  '[[workflow.task]]\nname = "old"\ndepends_on = [ # note 5\n["x"],\n]\n',
  "# note 6\n[workflows]\nlist = [\n[1],\n]\n",
  "\n",
  "[judge.workflow]\nx = 1\n",
];

Deno.test("Any arrangement of tables keeps its other data and comments, and a rewrite is idempotent", () => {
  fc.assert(
    fc.property(
      fc.shuffledSubarray(PIECES),
      fc.constantFrom("\n", "\r\n"),
      fc.boolean(),
      (pieces, newline, cut) => {
        const joined = pieces.join("").replaceAll("\n", newline);
        const before = cut ? joined.trimEnd() : joined;
        const after = withWorkflowBlock(before, workflow);
        const { workflow: tables, ...rest } = parse(after);
        const { workflow: _, ...expected } = parse(before);
        assert.deepEqual(rest, expected);
        assert.equal(workflowToJson(workflowFromTables(tables)), workflowToJson(workflow));
        assert.deepEqual(after.match(/# note \d/g), before.match(/# note \d/g));
        if (before.includes("\r\n")) assert.doesNotMatch(after, /[^\r]\n/);
        assert.equal(withWorkflowBlock(after, workflow), after);
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});

Deno.test("A second compile changes only the block, wherever it now is", () => {
  const around = (command) =>
    `${withWorkflowBlock("[agent]\n", workflowOf(command))}\n# mine\n[judge]\nx = 1`;
  assert.equal(withWorkflowBlock(around("old"), workflowOf("new")), around("new"));
});

Deno.test("A workflow written with dotted keys is replaced too", () => {
  const { workflow: tables, other } = parse(
    withWorkflowBlock('workflow.file = "w"\nother = 1\n', workflow),
  );
  assert.deepEqual([tables.file, tables.type, other], [undefined, "playbook", 1]);
});

Deno.test("T1: writing keeps the mode, the byte-order mark and a symlink, and leaves no other file", async () => {
  await using folder = scratch({ "real.toml": "\uFEFF[agent]\r\n" });
  Deno.chmodSync(folder.path("real.toml"), 0o660);
  Deno.symlinkSync("real.toml", folder.path("crucible.toml"));
  writeWorkflowBlock(folder.path("crucible.toml"), workflow);
  assert.match(folder.read("real.toml"), /^\uFEFF\[agent\]\r\n\r\n# BEGIN/);
  assert.equal(Deno.statSync(folder.path("real.toml")).mode & 0o777, 0o660);
  assert.equal([...Deno.readDirSync(folder.dir)].length, 2);
});

Deno.test("A manifest that is not valid TOML is left alone", async () => {
  await using folder = scratch({ "crucible.toml": '[agent]\ngoal = "open\n' });
  assert.throws(
    () => writeWorkflowBlock(folder.path("crucible.toml"), workflow),
    /crucible\.toml:2:/,
  );
  assert.equal(folder.read("crucible.toml"), '[agent]\ngoal = "open\n');
});
