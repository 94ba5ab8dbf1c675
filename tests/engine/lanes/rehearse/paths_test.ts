import assert from "node:assert/strict";
import * as fc from "fast-check";
import { compileWorkflow } from "../../../../dsl/mod.ts";
import { rehearse } from "../../../../engine/mod.ts";
import { answers, compiled, rehearsed } from "./support.ts";

const FORK = `
    g = gate("g", start)
    a = ask("a", g, when = g.q, answers = "a", repair = 1, emits = ["x"])
    b = ask("b", g, when = g.q, answers = "b")
`;

Deno.test("every answer is walked, and exclusive branches are not added up", async () => {
  const rehearsal = await rehearsed(FORK);
  assert.deepEqual(answers(rehearsal), ["a", "b", "uncertain"]);
  assert.deepEqual(rehearsal.paths.map(({ ran }) => ran.slice(2)), [["a"], ["b"], []]);
  assert.deepEqual([rehearsal.sampled, rehearsal.paidTurns.most], [false, 6]);
  assert.equal((await rehearsed(FORK, { maxPaths: 3 })).sampled, false);
  assert.equal((await rehearsed(FORK, { maxPaths: 2 })).sampled, true);
});

Deno.test("a task that needs two branches of one question is unreachable, and costs nothing", async () => {
  const rehearsal = await rehearsed(`${FORK}
    cmd("after", ask("both", a, b))
    cmd("either", a, b, join = "passed")`);
  assert.deepEqual(rehearsal.unreachable, ["both", "after"]);
  assert.equal(rehearsal.paidTurns.most, 6);
});

Deno.test("routes that read one field agree, and its type limits the answers", async () => {
  const rehearsal = await rehearsed(`
    s = cmd("s", emits = {"q": ["a", "b"]})
    q = choice(ask = "Which?", options = ["a", "b", "c"], drop = ["a", "b"])
    g, h = gate("g", s, source = s, q = q), gate("h", s, source = s, q = q)
    cmd("never", h, cmd("x", g, when = g.q, answers = "a"), when = h.q, answers = "b")`);
  assert.deepEqual(answers(rehearsal), ["a,a", "b,b"]);
  assert.deepEqual(rehearsal.unreachable, ["never"]);
});

Deno.test("a review accepts in each round or never, and paid reviewers count too", async () => {
  const { paths, paidTurns } = await rehearsed(`
    author = ask("author", repair = 2, emits = ["x"])
    ask("ship", ask("review", author, revise = author, max_rounds = 2))`);
  assert.deepEqual(paths.map(({ reviews, valid }) => [reviews.review.round, valid]), [
    [1, true],
    [2, true],
    [2, false],
  ]);
  assert.deepEqual(paidTurns.tasks.map(({ turns }) => turns), [18, 6, 3]);
});

Deno.test("lists, keyed objects, dynamic options and scores are made up as their readers need", async () => {
  const rehearsal = await rehearsed(`
    s = cmd("s", emits = {"ids": "list", "opts": "object", "q": "object", "all": "list"})
    each = {"over": s.ids, "max_fanout": 7}
    g = gate("g", s, source = s, q = choice(ask = "Which?", options = s.opts), **each)
    ask("sure", s, g, when = g.q, otherwise = True, **each)
    ask("unsure", s, g, when = g.q, answers = "uncertain", **each)
    h = gate("h", s, q = choice(ask = "Which?", options = s.all, drop = ["uncertain"]))
    cmd("picked", h, when = h.q, otherwise = True)
    keep(evaluate(name = "e", run = "false", threshold = -2.5, direction = "lower",
                  emits = {"score": "integer"}))`);
  assert.deepEqual(rehearsal.paths.map(({ valid }) => valid), [true, true, true, true]);
  assert.deepEqual([rehearsal.unreachable, rehearsal.notReached, rehearsal.warnings], [[], [], []]);
  assert.equal(rehearsal.paidTurns.most, 21);
});

Deno.test("a sample steers to a task behind twenty gates, and still proves a contradiction", async () => {
  const body = `
    def chain():
        last = start
        for n in range(20):
            g = gate("g%d" % n, start)
            a = ask("a%d" % n, g, last, when = g.q, answers = "a")
            last = ask("b%d" % n, g, last, when = g.q, answers = "b")
        return a, last
    a, b = chain()
    cmd("both", a, b)`;
  const wide = await rehearsed(body, { maxPaths: 30 });
  assert.deepEqual([wide.sampled, wide.unreachable, wide.notReached], [true, ["both"], []]);
  assert.deepEqual([wide.paidTurns.most, wide.paidTurns.exact], [60, true]);
  const narrow = await rehearsed(body, { maxPaths: 1 });
  assert.deepEqual(narrow.unreachable, ["both"]);
  assert.ok(narrow.notReached.includes("a0"));
});

Deno.test("on random graphs a sample agrees with the whole walk, and its bound is never lower", async () => {
  const node = fc.record({
    isGate: fc.boolean(),
    deps: fc.array(fc.nat(), { minLength: 1, maxLength: 3 }),
    join: fc.constantFrom("all", "all", "passed", "settled"),
    label: fc.constantFrom("a", "b", "uncertain"),
    mapped: fc.boolean(),
    optional: fc.boolean(),
  });
  let withUnreachable = 0;
  const agrees = fc.asyncProperty(
    fc.array(node, { minLength: 6, maxLength: 12 }),
    async (nodes) => {
      const workflow = await compiled(sourceOf(nodes));
      const whole = await rehearse(workflow);
      const sample = await rehearse(workflow, { maxPaths: 2 });
      assert.equal(whole.sampled, false);
      assert.deepEqual(sample.unreachable, whole.unreachable);
      assert.ok(sample.paidTurns.most >= whole.paidTurns.most);
      if (sample.paidTurns.exact) assert.equal(sample.paidTurns.most, whole.paidTurns.most);
      withUnreachable += Number(whole.unreachable.length > 0);
    },
  );
  await fc.assert(agrees, { seed: 6, numRuns: Number(Deno.env.get("REHEARSALS") ?? 60) });
  assert.ok(withUnreachable > 0);
});

function sourceOf(nodes) {
  const gates = [];
  const lines = nodes.map(({ isGate, deps, join, label, mapped, optional }, index) => {
    const asks = index === 0 || (isGate && gates.length < 3);
    const on = gates[deps[0] % gates.length];
    const names = new Set(index === 0 ? [] : deps.map((n) => `t${n % index}`));
    const when = on && deps[0] % 4 > 0 && (mapped || !on.mapped);
    const loose = optional && join === "all" && [...names].find((name) => name !== on?.name);
    if (when) names.add(on.name);
    if (mapped || index === 0) names.add("start");
    if (asks) gates.push({ name: `t${index}`, mapped });
    const more = [
      ...[...names].map((name) => name === loose ? `optional(${name})` : name),
      `join = "${join}"`,
      when && `when = ${on.name}.q, answers = "${label}"`,
      mapped && "over = start.ids, max_fanout = 4",
      asks && `q = choice(ask = "Which?", options = ["a", "b"], drop = ["a", "b", "uncertain"])`,
    ];
    return `t${index} = ${asks ? "gate" : "ask"}("t${index}", ${more.filter(Boolean).join(", ")})`;
  });
  return lines.join("\n").replaceAll("start", "s").replace(/^/, 's = cmd("s", emits = ["ids"])\n');
}

Deno.test("loops, gates and calls are walked, and count towards the dearest path", async () => {
  const workflow = await compileWorkflow(`load("@crucible//calls", "playbook")
find = command(name = "find", run = "x", emits = {"hosts": "list"})
work = agent(name = "work", prompt = "x", emits = {"more": "boolean"})
ask = route(name = "ask", decider = human(), depends_on = [work], questions = {
    "which": pick(ask = "?", source = find.hosts, multiple = True),
    "tell": choice(ask = "?", options = ["mail", "chat"], multiple = True)})
roll = call(name = "roll", target = playbook("roll"), over = each(ask.which, max = 5))
mail = agent(name = "mail", prompt = "x", when = ask.tell.any_of("mail"))
chat = agent(name = "chat", prompt = "x", when = ask.tell.any_of("chat"))
workflow(type = "playbook", tasks = [find, loop(work, again = work.more, rounds = 12), ask, roll, mail, chat])`);
  const { paths, unreachable, paidTurns, warnings } = await rehearse(workflow);
  assert.deepEqual([paths.length, paths.every(({ valid }) => valid), unreachable], [6, true, []]);
  assert.deepEqual([paidTurns.most, paths.at(-1).rounds], [(12 + 2) * 3, { work: 12 }]);
  assert.match(warnings.join(), /roll calls are not counted/);
  const stubs = { ask: { which: ["x", "y"], tell: ["chat"] } };
  const [{ statuses }] = (await rehearse(workflow, { stubs })).paths;
  assert.deepEqual([statuses["roll[y]"], statuses.mail], ["pass", "not_taken"]);
});
