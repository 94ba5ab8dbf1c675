import assert from "node:assert/strict";
import { until } from "../../../support/mod.ts";
import { playbook } from "../../../support/playbook.ts";

Deno.test("T4: a secret that spells a task's name or a status is masked only in what tasks print", async () => {
  await using pack = playbook(
    `
    test = command(name = "test", run = "echo is $WEAK >&2; false", required = False)
    next = command(name = "next", run = "true")`,
    {},
    { manifest: '[[secret]]\nname = "weak"\nkind = "opaque"\nenv = "WEAK"\n' },
  );
  for (const WEAK of ["test", "pass", "task"]) {
    const { valid, statuses, row } = await pack.run({ env: { WEAK } });
    assert.deepEqual([valid, statuses], [true, { test: "fail", next: "pass" }]);
    assert.equal(row("test").note, "exit 1: is ***");
  }
});

Deno.test("with a judge, a frozen folder takes no new files, in the workspace or a clone", async () => {
  await using pack = playbook(
    `
    add = command(name = "add", run = "mkdir gold/d gold/out; touch gold/new gold/d/f gold/out/f mine; echo '*' >gold/d/.gitignore")
    look = command(name = "look", run = "find gold -type f | sort >$MARKS/seen", depends_on = [add])
    apart = command(name = "apart", run = "find gold -type f | sort >$MARKS/apart", depends_on = [look], isolated = True)`,
    { "gold/case": "" },
  );
  const setup = 'setup_cmd = "mkdir -p workspace/gold; touch workspace/gold/made"';
  pack.write({
    "crucible.toml": pack.read("crucible.toml")
      .replace('["*.sh"]', `["gold/"]\ncarry_forward = ["gold/out"]\n${setup}`),
  });
  await pack.run();
  assert(pack.marks("seen").includes("gold/new"), "a playbook's task may write there");

  const custom = (name) => pack.read(name).replace('"playbook"', '"custom"');
  pack.write({
    "crucible.toml": `${
      custom("crucible.toml")
    }[judge]\nmeasure_cmd = "true"\ndirection = "lower"\n`,
    "workflow.star": custom("workflow.star"),
  });
  const { state } = await pack.run({ fresh: true });
  assert.deepEqual(pack.marks("seen"), ["gold/case", "gold/made", "gold/out/f"]);
  assert.deepEqual(pack.marks("apart"), ["gold/case", "gold/made"]);
  assert(pack.exists("workspace/mine"));
  assert.match(state.notes.join(), /add changed what is frozen.*gold\/d\/f, gold\/new/);
});

Deno.test("a state folder in the workspace, or with the user's own logs, is refused", async () => {
  await using pack = playbook(`a = command(name = "a", run = "true")`, { "logs/mine": "" });
  await assert.rejects(pack.run({ stateDir: pack.path("workspace/state") }), /in the workspace/);
  await assert.rejects(pack.run({ stateDir: pack.dir }), /has a logs of its own/);
  assert(!pack.exists("workspace"));
});

Deno.test("a result past the limit, or spread over lines, fails with the cause", async () => {
  await using pack = playbook(`
    huge = command(name = "huge", run = "printf '{'; head -c 9000000 /dev/zero", required = False)
    tall = command(name = "tall", run = "echo '{'; echo '}'", emits = ["a"], required = False)`);
  const { row } = await pack.run();
  assert.match(row("huge").note, /over the limit of 8 MiB/);
  assert.match(row("tall").note, /on one line/);
});

Deno.test("R3: a live run's workspace is refused to a run with another state folder", async () => {
  await using pack = playbook(`
    wait = command(name = "wait", run = "touch mine $MARKS/began; until test -e $MARKS/go; do sleep 0.05; done")`);
  const first = pack.run();
  await until(() => pack.exists("marks/began"));
  const second = pack.run({ stateDir: pack.path("other"), fresh: true });
  await assert.rejects(second, /is using the workspace/).finally(() =>
    pack.write({ "marks/go": "" })
  );
  assert((await first).valid && pack.exists("workspace/mine"));
  assert((await pack.run({ stateDir: pack.path("other") })).valid);
});

Deno.test("P5: a script that was never injected is named, with the fix", async () => {
  await using pack = playbook(`a = command(name = "a", run = "./check.py")`, { "check.py": "#!" });
  assert.match((await pack.run()).row("a").note, /check\.py is in the pack but not .*\.inject/);
});
