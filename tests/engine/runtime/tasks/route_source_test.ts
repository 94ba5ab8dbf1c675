import assert from "node:assert/strict";
import { ECHO, playbook, prints } from "../../../support/playbook.ts";

const BRANCHES = `
    read = command(name = "read", run = "cat $MARKS/answer")
    gate = route(name = "gate", depends_on = [read], source = read, questions = {
        "size": score(ask = "How big?", levels = ["s", "m", "l"], drop = "s"),
        "rush": noul(ask = "Now?", drop = ["no", "uncertain"])})
    large = command(name = "large", run = "test ! -e $MARKS/break", depends_on = [gate], when = gate.size, answers = "l")
    other = command(name = "other", run = "true", depends_on = [gate], when = gate.size, otherwise = True)
    rush = command(name = "rush", run = "true", depends_on = [gate], when = gate.rush)
    after = command(name = "after", run = "true", depends_on = [large])
    either = command(name = "either", run = "true", depends_on = [large, other], join = "passed")
    always = command(name = "always", run = ${ECHO}, depends_on = [read, optional(large)])`;

Deno.test("a source's answers pick branches, and untaken ones leave the run valid", async () => {
  await using pack = playbook(BRANCHES);
  const run = async (answer) => {
    pack.write({ "marks/answer": JSON.stringify(answer) });
    const result = await pack.run();
    const passed = result.tasks.slice(2).filter(({ status }) => status !== "not_taken");
    return { ...result, taken: passed.map(({ name }) => name) };
  };

  const large = await run({ size: "l", rush: true });
  assert.deepEqual(large.taken, ["large", "rush", "after", "either", "always"]);
  assert.deepEqual(large.row("gate").output, {
    rush: { label: "yes", confidence: 1, probabilities: { yes: 1 } },
    size: { label: "l", confidence: 1, probabilities: { l: 1 }, score: 1 },
  });

  const unsure = await run({ size: "uncertain", rush: "no" });
  assert.deepEqual(unsure.taken, ["other", "either", "always"]);
  assert.deepEqual(unsure.row("gate").output.size, {
    label: "uncertain",
    confidence: 0,
    probabilities: {},
  });
  assert.deepEqual(Object.keys(unsure.row("always").output.inputs), ["read", "params"]);

  const dropped = await run({ size: "s", rush: false });
  assert.deepEqual([dropped.valid, dropped.taken], [true, ["always"]]);
  assert.equal(dropped.row("large").note, "gate.size is s");

  for (
    const [answer, note] of [[{ size: "xl", rush: true }, /"xl", which is not one of s, m, l/], [{
      size: true,
      rush: true,
    }, /is true/], [{ size: "s" }, /read\.rush gives no answer/]]
  ) {
    const broken = await run(answer);
    assert.equal(broken.reason, "short-circuited at gate");
    assert.match(broken.row("gate").note, note);
  }
});

Deno.test("an optional dependency that fails still blocks", async () => {
  await using pack = playbook(`
    a = command(name = "a", run = "false", required = False)
    b = command(name = "b", run = "true", depends_on = [optional(a)], required = False)`);
  assert.deepEqual((await pack.run()).statuses, { a: "fail", b: "blocked" });
});

Deno.test("a mapped route decides each item, and one bad item lets the others finish", async () => {
  const output = {
    items: ["a", "b", "c"],
    go: { a: "yes", b: "no", c: "maybe" },
    facts: { a: 1, b: 2 },
  };
  await using pack = playbook(`
    list = command(name = "list", run = ${prints(output)}, emits = ["items", "go", "facts"])
    gate = route(name = "gate", depends_on = [list], source = list, over = list.items, max_fanout = 3,
                 questions = {"go": noul(ask = "Go?", drop = ["no", "uncertain"])})
    apart = command(name = "apart", run = "true")
    work = command(name = "work", run = ${ECHO}, depends_on = [list, gate], over = list.items, max_fanout = 3,
                   keyed = [list.facts, list.go], when = gate.go)
    then = command(name = "then", run = "true", depends_on = [list, work], over = list.items, max_fanout = 3)
    sum = command(name = "sum", run = "true", depends_on = [then], join = "passed")`);
  const { statuses, row, reason } = await pack.run();
  assert.equal(reason, "short-circuited at gate");
  assert.deepEqual(
    ["a", "b", "c"].map((key) =>
      ["gate", "work", "then"].map((node) => statuses[`${node}[${key}]`])
    ),
    [
      ["pass", "pass", "pass"],
      ["pass", "not_taken", "not_taken"],
      ["fail", "blocked", "blocked"],
    ],
  );
  assert.deepEqual([statuses.apart, statuses.sum], ["blocked", "blocked"]);
  assert.deepEqual(row("work[a]").output.inputs, {
    list: { items: output.items, go: "yes", facts: 1 },
    gate: row("gate[a]").output,
    params: {},
    item: "a",
  });
});
