import assert from "node:assert/strict";
import { parse } from "smol-toml";
import {
  loopWorkflow,
  parsePlan,
  workflowFromTables,
  workflowToJson,
  workflowToToml,
} from "../../../dsl/mod.ts";
import { compile, playbook, wire } from "./support.ts";

const files = {
  "lib.star":
    'def step(name, **more):\n    return command(name = name, run = "./" + name, **more)\n',
  "ask.md": "Check the\nlinks.\n",
  "ids.json": '{"type": "array", "items": {"type": "integer"}}',
  "skills/fix/SKILL.md": "---\nname: fix\n---\nFix it.\n",
  "card.j2": "{{ verdict }}",
};

const EVERYTHING = `load("lib.star", "step")
talk = session(name = "talk", harness = "codex")
scan = step("scan", timeout = "1h30m", history = 3,
    emits = {"ids": schema_file("ids.json"), "facts": "object", "level": ["good", "danger"], "opts": "object"},
    emits_files = {"ids.json": schema_file("ids.json"), "log": None})
sort = route(name = "sort", depends_on = [scan], over = scan.ids, max_fanout = 9,
    keyed = [scan.facts], min_confidence = 0.75, files = ["ids.json"], questions = {
        "size": score(ask = "How big?", levels = {"small": "a line", "big": None}, drop = ["small"]),
        "part": choice(ask = "Which?", options = scan.opts),
        "odd": noul(ask = "Odd?"),
    })
each = [
    skill(name = "fix-" + id, skill = "skills/fix", args = {"z": [1, "b"], "a": True}, isolated = True,
        depends_on = [scan, sort], over = scan.ids, max_fanout = 9, when = getattr(sort, id), otherwise = True)
    for id in ["size", "part"]
]
draft = agent(name = "draft", prompt = prompt_file("ask.md"), session = "talk", repair = 2,
    sandbox = "net", depends_on = [optional(scan)])
review = evaluate(name = "review", run = "./review", threshold = 3, direction = "lower",
    depends_on = [draft], revise = draft, max_rounds = 2, needs = "gpu")
report = report(name = "card", destination = {"kind": "slack"}, template = "card.j2",
    result = scan, severity_field = "level")
workflow(type = "playbook", tasks = [scan, sort] + each + [draft, review, report],
    result = review, history_record = scan)
`;

Deno.test("The compiled form has the documented keys, order and layout", async () => {
  const text = workflowToJson(await compile(playbook('[agent(name = "a", prompt = "Hi")]')));
  const task = {
    name: "a",
    kind: "agent",
    prompt: "Hi",
    harness: null,
    model: null,
    effort: null,
    depends_on: [],
    needs: "any",
    required: true,
    isolation: null,
    join: "all",
  };
  assert.equal(
    text,
    `${JSON.stringify({ type: "playbook", task: [task] }, null, 2)}\n`,
  );
});

Deno.test("Every keyword reaches the compiled form", async () => {
  const { scan, sort, draft, review, card, ...fixes } = await wire(EVERYTHING, { files });
  const schema = files["ids.json"];
  assert.deepEqual(Object.keys(scan.emits), ["facts", "ids", "level", "opts"]);
  assert.deepEqual([scan.emits.ids, scan.timeout, scan.history], [{ schema }, "90m", 3]);
  assert.deepEqual(scan.emits_files, [{ path: "ids.json", schema }, "log"]);
  assert.deepEqual(sort.decider, { kind: "model", min_confidence: 0.75, files: ["ids.json"] });
  assert.deepEqual([sort.needs, sort.keyed], ["decision", [{ task: "scan", field: "facts" }]]);
  assert.deepEqual(sort.questions.size.levels, [{ label: "small", description: "a line" }, {
    label: "big",
  }]);
  assert.deepEqual(sort.questions.part.options_from, { task: "scan", field: "opts" });
  assert.deepEqual(fixes["fix-size"].when.is, ["big", "uncertain"]);
  assert.deepEqual(fixes["fix-part"].when, {
    task: "sort",
    question: "part",
    is: ["uncertain"],
    any_option: true,
  });
  assert.equal(fixes["fix-size"].prompt, "Fix it.\n\n## Inputs\n\n- a: true\n- z: 1, b\n");
  assert.deepEqual([draft.session, draft.harness, draft.repair, draft.optional], [
    "talk",
    "codex",
    2,
    ["scan"],
  ]);
  assert.deepEqual([review.threshold, review.revise], [3, { task: "draft", max_rounds: 2 }]);
  assert.deepEqual([card.stage, card.destination, card.template], [
    "epilogue",
    { slack: {} },
    "{{ verdict }}",
  ]);
});

Deno.test("The JSON and TOML forms read back as the same workflow", async () => {
  const workflow = await compile(EVERYTHING, { files });
  const json = workflowToJson(workflow);
  assert.equal(workflowToJson(parsePlan(json, "json")), json);
  assert.equal(workflowToJson(workflowFromTables(parse(workflowToToml(workflow)).workflow)), json);
});

Deno.test("T1: sources and pack files with a byte-order mark and CRLF compile like clean ones", async () => {
  const saved = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  const windows = Object.fromEntries(
    Object.entries(files).map(([path, text]) => [path, saved(text)]),
  );
  assert.deepEqual(
    await wire(saved(EVERYTHING), { files: windows }),
    await wire(EVERYTHING, { files }),
  );
});

Deno.test("T3: __proto__, constructor and integer-like names are ordinary and keep their order", async () => {
  const workflow = await compile(playbook(
    "[a, r, b]",
    `
a = command(name = "__proto__", run = "x", emits = {"__proto__": ["9", "2"], "10": "list", "9": "list"})
r = route(name = "constructor", depends_on = [a], source = a,
    questions = {"__proto__": choice(ask = "?", options = {"9": "nine", "toString": "s", "2": "two"})})
b = command(name = "7", run = "x", depends_on = [r], when = r.__proto__, otherwise = True)`,
  ));
  const json = workflowToJson(workflow);
  assert.deepEqual(workflow.tasks.map(({ name }) => name), ["__proto__", "constructor", "7"]);
  assert.deepEqual(workflow.tasks[2].when.is, ["9", "2"]);
  assert.match(json, /"10": "list",\s+"9": "list",\s+"__proto__": \[/);
  assert.equal(workflowToJson(parsePlan(json, "json")), json);
  assert.equal(workflowToJson(workflowFromTables(parse(workflowToToml(workflow)).workflow)), json);
});

Deno.test("A typed source needs only its possible answers covered", async () => {
  const { yes, rest } = await wire(playbook(
    "[a, r, yes, rest]",
    `
a = command(name = "a", run = "x", emits = {"ok": "boolean"})
r = route(name = "r", depends_on = [a], source = "a", questions = {"ok": noul(ask = "?")})
yes = command(name = "yes", run = "x", depends_on = [r], when = r.ok)
rest = command(name = "rest", run = "x", depends_on = [r], when = r.ok, otherwise = True)`,
  ));
  assert.deepEqual([yes.when.is, rest.when.is], [["yes"], ["no"]]);
});

Deno.test("A mapped route's source may be an object keyed by item", async () => {
  const { r } = await wire(playbook(
    "[a, r]",
    `
a = command(name = "a", run = "x", emits = {"ids": "list", "ok": "object"})
r = route(name = "r", depends_on = [a], source = a, over = a.ids, max_fanout = 2, questions = {"ok": noul(ask = "?")})`,
  ));
  assert.deepEqual(r.decider, { kind: "output", task: "a" });
});

Deno.test("An authored loop may rebind constructors, and grade appends its score tasks", async () => {
  const { grade, decide } = await wire(`
propose = propose(name = "propose", session = "s")
apply = apply(name = "apply", depends_on = deps([propose]))
score, size, lint = [evaluate(name = n, run = "x", depends_on = [apply]) for n in ["score", "size", "lint"]]
grade = grade(name = "grade", evidence = [lint], score = score, tiebreak = size)
decide = decide(name = "decide", measurement = grade)
workflow(tasks = [propose, apply, score, size, lint, grade, decide], result = decide)`);
  assert.deepEqual(grade.depends_on, ["lint", "score", "size"]);
  assert.deepEqual([grade.join, grade.source, grade.tiebreak], ["passed", "score", "size"]);
  assert.deepEqual([decide.source, decide.depends_on], ["grade", ["grade"]]);
});

Deno.test("default_autoresearch and the legacy list splice extras the same way", async () => {
  const extras =
    `[command(name = "a", run = "x"), command(name = "b", run = "x", depends_on = ["a"]),
    command(name = "c", run = "x"), command(name = "end", run = "x", stage = "epilogue")]`;
  const built = await compile(`default_autoresearch(${extras})`);
  const legacy = await compile(`workflow(${extras})`);
  assert.deepEqual(
    built.tasks.map(({ name, dependsOn }) => `${name}:${dependsOn}`),
    [
      "propose:",
      "a:propose",
      "b:a",
      "c:propose",
      "end:",
      "apply:b,c",
      "measure:apply",
      "decide:measure",
    ],
  );
  assert.equal(legacy.tasks.length, 4);
  assert.equal(workflowToJson(loopWorkflow(legacy)), workflowToJson(built));
});

Deno.test("A rule broken inside a loaded function shows the keyword and the call chain", async () => {
  const lib = 'def step():\n    return command(name = "a", run = "x", history = 0)\n';
  await assert.rejects(
    compile(playbook("[step()]", 'load("./lib.star", "step")'), { files: { "lib.star": lib } }),
    { message: /^lib\.star:2:43: task "a": history must be[^]*called from workflow\.star:2:/ },
  );
});

Deno.test("A loaded module may not declare params", async () => {
  const source = playbook("[]", 'load("lib.star", "x")');
  await assert.rejects(
    compile(source, { files: { "lib.star": "params = {}\nx = 1" } }),
    /may not declare params/,
  );
});

Deno.test("Unterminated front matter stays in a skill's prompt", async () => {
  const options = { files: { "s/SKILL.md": "---\nname: s\nGo." } };
  const { a } = await wire(playbook('[skill(name = "a", skill = "s/")]'), options);
  assert.equal(a.prompt, "---\nname: s\nGo.");
});

Deno.test("A chain of 10,000 tasks with far-apart session turns compiles", async () => {
  const { tasks } = await compile(playbook(
    "tasks",
    `tasks = []
for i in range(10000):
    tasks.append(agent(name = "t%d" % i, prompt = "go", session = "s%d" % (i % 5000), depends_on = tasks[-1:]))`,
  ));
  assert.deepEqual([tasks.length, tasks.at(-1).dependsOn], [10_000, ["t9998"]]);
});
