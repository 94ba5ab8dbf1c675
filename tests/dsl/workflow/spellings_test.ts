import assert from "node:assert/strict";
import { paramsSchema, parsePlan, workflowToJson } from "../../../dsl/mod.ts";
import { compile, playbook, wire } from "./support.ts";

const START =
  `a = command(name = "a", run = "x", emits = {"items": "list", "kind": ["p", "q"], "ok": "boolean", "score": "number"})
Q = {"kind": choice(ask = "?", options = ["p", "q"])}`;

Deno.test("each older spelling compiles as its replacement does, with a warning", async () => {
  const gate = 'r = route(name = "r", decider = output(a), questions = Q)';
  const task = (rest) => `b = command(name = "b", run = "x", ${rest})`;
  const route = (rest) => `b = route(name = "b", depends_on = [a], questions = Q, ${rest})`;
  const branches = (one, rest) =>
    `${gate}\n${task(one)}\nc = command(name = "c", run = "x", ${rest})`;
  const evaluation = (rest) => `b = evaluate(name = "b", run = "x", ${rest})`;
  for (
    const [current, older] of [
      [
        task("over = each(a.items, max = 3)"),
        task("depends_on = [a], over = a.items, max_fanout = 3"),
      ],
      [
        task("depends_on = [a], revise = send_back(a, rounds = 2)"),
        task("depends_on = [a], revise = a, max_rounds = 2"),
      ],
      [evaluation("threshold = at_least(2)"), evaluation('threshold = 2, direction = "higher"')],
      [evaluation("threshold = at_most(0.5)"), evaluation('threshold = 0.5, direction = "lower"')],
      [route("decider = output(a)"), route("source = a")],
      [route("decider = model(min_confidence = 0.6)"), route("min_confidence = 0.6")],
      [route('decider = human(timeout = "1h")'), route('human = True, timeout = "1h"')],
      [
        branches('when = r.kind.any_of("p")', "when = r.kind.otherwise()"),
        branches(
          'depends_on = [r], when = r.kind, answers = "p"',
          "depends_on = [r], when = r.kind, otherwise = True",
        ),
      ],
    ]
  ) {
    const [[now, none], [then, warnings]] = await Promise.all([current, older].map(async (text) => {
      const warnings = [];
      const names = [...text.matchAll(/^(\w) =/gm)].map(([, name]) => name);
      const source = playbook(`[a, ${names}]`, `${START}\n${text}`);
      return [await wire(source, { warn: (it) => warnings.push(it) }), warnings];
    }));
    assert.deepEqual([now, none], [then, []]);
    assert.match(warnings[0], /^workflow.star:\d+:\d+: \w+ is an older spelling/);
  }
});

const EVERYTHING = `load("@crucible//calls", "playbook", "github_workflow")
params = {"doc": {"type": "file", "max_bytes": 9, "required": True}}
${START}
b = command(name = "b", run = "x", when = a.ok, emits = {"more": "boolean"})
c = command(name = "c", run = "x", when = a.kind.any_of("p"), isolated = True, merge = True)
d = command(name = "d", run = "x", depends_on = [c], revise = send_back(c, rounds = 2), isolated = True)
g = route(name = "g", decider = human(review = "r.j2"), questions = {"which": pick(ask = "?", source = a.items)})
other = playbook("../other")
e = call(name = "e", target = other, over = each(g.which, max = 2), budget = budget(cost = 1, wall_clock = "1m"),
         params = {"n": a.score, "k": item(), "f": param("doc"), "v": [1, "x"]})
f = call(name = "f", target = github_workflow(repo = "a/b", workflow = "x.yml", ref = "main"), required = False)
z = command(name = "z", run = "x", depends_on = [others()], join = "settled", required = True)
y = report(name = "y", destination = {"kind": "file", "path": "R.md"}, template = "r.j2")
workflow(type = "playbook", tasks = [a, loop([b], again = b.more, rounds = 4), c, d, g, e, f, z, y],
         defaults = task_defaults(required = True))`;

Deno.test("the newer constructs compile to their documented form, which reads back", async () => {
  const text = workflowToJson(
    await compile(EVERYTHING, { files: { "r.j2": "Hi" }, standIns: true }),
  );
  assert.equal(workflowToJson(parsePlan(text, "json")), text);
  const { task, ...rest } = JSON.parse(text);
  const { b, d, e, f, g, z, "a-ok": ok } = Object.fromEntries(task.map((it) => [it.name, it]));
  assert.deepEqual(rest, { type: "playbook" });
  assert.deepEqual([b.when, ok.decider], [{ task: "a-ok", question: "ok", is: ["yes"] }, {
    kind: "output",
    task: "a",
  }]);
  assert.deepEqual(b.loop, { body: ["b"], again: { field: "more" }, rounds: 4 });
  assert.deepEqual(d.revise, { task: "c", max_rounds: 2 });
  assert.deepEqual([g.decider, g.needs, g.depends_on], [{ kind: "human", review: "Hi" }, "human", [
    "a",
  ]]);
  assert.deepEqual([e.target.alias, f.target.alias, e.depends_on], ["other", "f", ["g", "a"]]);
  assert.deepEqual(z.depends_on, ["a", "a-ok", "a-kind", "b", "c", "d", "g", "e", "f"]);
});

Deno.test("defaults leave a task's own word, and a report, alone", async () => {
  const { a, b, r } = await wire(
    `workflow(type = "playbook", defaults = task_defaults(required = False), tasks = [
    command(name = "a", run = "x"), command(name = "b", run = "x", required = True),
    report(name = "r", destination = {"kind": "slack"}, template = "t")])`,
    { files: { t: "" } },
  );
  assert.deepEqual([a.required, b.required, r.required], [false, true, true]);
});

Deno.test("a calls dict and a calls.lock give a target and its interface", async () => {
  const params = { properties: { topic: {} }, required: ["topic"] };
  const lock = { version: 1, calls: { sub: { interface: { params, result: { ok: "boolean" } } } } };
  const source = (given) =>
    playbook(
      "[c, d]",
      `calls = {"sub": {"kind": "playbook", "playbook": "triage"}}
c = call(name = "c", target = "sub", params = ${given})
d = command(name = "d", run = "x", when = c.ok)`,
    );
  const options = { callsLock: () => JSON.stringify(lock) };
  const { c } = await wire(source('{"topic": "x"}'), options);
  assert.deepEqual([c.target, c.emits], [{ alias: "sub", kind: "playbook", ref: "triage" }, {
    ok: "boolean",
  }]);
  await assert.rejects(wire(source('{"topik": "x"}'), options), /did you mean "topic"/);
  await assert.rejects(wire(source("{}"), options), /needs the parameter "topic"/);
});

Deno.test("a json parameter is held to its schema, is external in prompts, and has its hints", async () => {
  const text = playbook(
    '[agent(name = "a", prompt = "Use " + param("spec"))]',
    `params = {
    "on": {"type": "bool", "default": False},
    "spec": {"type": "json", "default": {"n": 1}, "schema": "s.json", "enabled_by": "on"},
    "host": {"type": "string", "default": "a", "choices": ["a"], "allow_other": True, "multiline": True,
             "choices_from": {"task": "scan", "field": "hosts"}}}`,
  );
  const given = (params) => wire(text, { params, files: { "s.json": '{"required": ["n"]}' } });
  assert.equal((await given({ host: "other" })).a.prompt, 'Use {"n":1}');
  assert.match(
    (await given({ on: "true", spec: '{"n": 2}' })).a.prompt,
    /EXTERNAL INPUT.*\n\{"n":2\}\n/,
  );
  await assert.rejects(given({ spec: '{"n": 2}' }), /needs --param on=true/);
  await assert.rejects(given({ on: "true", spec: "{}" }), /does not match s.json/);
  await assert.rejects(given({ on: "true", spec: "3" }), /must be a JSON object or array/);
  await assert.rejects(given({ on: "true", spec: JSON.stringify(["x".repeat(65536)]) }), /64 KiB/);
  const { spec, host } = paramsSchema({ file: "w", text }).properties;
  assert.deepEqual([spec["x-param-type"], spec["x-schema-path"], spec["x-enabled-by"]], [
    "json",
    "s.json",
    "on",
  ]);
  assert.deepEqual([host.enum, host.examples, host["x-choices-from"].field], [
    undefined,
    ["a"],
    "hosts",
  ]);
});

Deno.test("strings index by character", async () => {
  const { a } = await wire(
    playbook(
      '[command(name = "a", run = str([len(s), s[1], s[:2], s[::-1], s.find("b"), s.count("b", 2)]))]',
      's = "a😀b"',
    ),
  );
  assert.equal(a.command, '[3, "😀", "a😀", "b😀a", 2, 1]');
});
