import assert from "node:assert/strict";
import { complete, diagnose, explain, signatureAt } from "../../../dsl/editor/mod.ts";
import { UserError } from "../../../dsl/errors.ts";

const LIB = `def audit(name, depth = 2):
    """Audits one thing."""
    return command(name = name, run = "x", retries = depth)
def check(name):
    return command(name = name, run = "x")
_hidden = 1`;
const FILES = { "lib.star": LIB, "prompt.md": "Do it." };
const HEAD = `load("lib.star", "audit", verify = "check")
params = {"repo": {"type": "string", "required": True, "doc": "Where to look."}}
scan = command(name = "scan", run = "x", emits = {"repos": "list", "deep": "boolean"})
`;
const TAIL = '\nworkflow(type = "playbook", tasks = [scan])\n';

/** The buffer and the offset of the `|` in its text. */
function at(marked, more = {}) {
  const readFile = (path) => {
    if (!Object.hasOwn(FILES, path)) throw new UserError(`no ${path}`);
    return new TextEncoder().encode(FILES[path]);
  };
  const text = marked.replace("|", "");
  const buffer = { file: "workflow.star", text, access: { readFile }, main: "itself", ...more };
  return [buffer, marked.indexOf("|")];
}
const inPack = (line) => at(HEAD + line + TAIL);
const offered = (line) => complete(...inPack(line)).items.map(({ label }) => label);
const spot = ({ file, line, column }) => `${file}:${line}:${column}`;

Deno.test("completion offers what fits an unfinished line", () => {
  const keywords = offered('b = agent(name = "b, (",  # why)\n    |');
  assert.equal(keywords[0], "prompt");
  for (const absent of ["name", "max_fanout", "scan"]) {
    assert.ok(!keywords.includes(absent), absent);
  }
  assert.deepEqual(offered("b = agent(over = each(scan.|"), ["deep", "repos"]);
  assert.deepEqual(offered("b = agent(when = scan.deep.an|)"), ["any_of", "otherwise"]);
  assert.deepEqual(offered('b = agent(stage = "|'), ["iteration", "epilogue"]);
  assert.equal(offered("b = agent(stage = |")[1], '"epilogue"');
  assert.deepEqual(offered('b = agent(prompt = param("r|"))'), ["repo"]);
  assert.deepEqual(offered('load("lib.star", "|'), ["audit", "check"]);
  assert.ok(offered('load("@crucible//calls", "|').includes("github_workflow"));
  assert.deepEqual(offered('b = audit("b", |').slice(-1), ["depth"]);
  assert.deepEqual(offered("# scan.|"), []);
  assert.deepEqual(offered('b = agent(prompt = """\nscan.|\n""")'), []);
});

Deno.test("completion knows scopes and the lane, and outlives mistakes elsewhere", () => {
  const names = offered("def f(item):\n    for each_one in item:\n        if e|");
  assert.deepEqual(names.slice(0, 2), ["item", "each_one"]);
  for (const name of ["scan", "verify", "loop", "len", "True"]) {
    assert.ok(names.includes(name), name);
  }
  assert.ok(!names.includes("measure"));
  assert.ok(complete(...at("|")).items.some(({ label }) => label === "measure"));
  assert.ok(!offered("def f(local): pass\n|").includes("local"));
  assert.deepEqual(offered("def f(scan):\n    return scan.|"), []);
  assert.deepEqual(offered("a = = 1\nb = agent(name = 3\nc = nothing\nscan.|"), ["deep", "repos"]);
});

Deno.test("a signature marks the argument under the cursor", () => {
  const marked = (line) => {
    const { signature, active } = signatureAt(...inPack(line)) ?? {};
    return [signature?.name, active?.name];
  };
  assert.deepEqual(marked('agent(name = "a", depends_on = [scan, |'), ["agent", "depends_on"]);
  assert.deepEqual(marked("agent(over = each(scan.repos, max = |"), ["each", "max"]);
  assert.deepEqual(marked("agent(over = each(scan.repos), |"), ["agent", undefined]);
  assert.deepEqual(marked('audit("a", |'), ["audit", "depth"]);
  assert.deepEqual(marked('audit("a") |'), [undefined, undefined]);
});

Deno.test("hover and definition follow names, fields, parameters and paths", () => {
  const cases = [
    ["x = sc|an", /command\(name = "scan"\)[^]*`deep`, `repos`/, "workflow.star:3:1"],
    ["x = scan.de|ep", /Fields/, "workflow.star:3:68"],
    ['x = ["sc|an"]', /command/, "workflow.star:3:8"],
    ['x = param("re|po")', /repo: string, required[^]*Where to look/, "workflow.star:2:11"],
    ["x = aud|it", /audit\(name, depth = 2\)[^]*Audits one thing/, "lib.star:1:5"],
    ["x = ver|ify", /verify\(name\)/, "lib.star:4:5"],
    ['x = prompt_file("pro|mpt.md")', /^$/, "prompt.md:1:1"],
    ["def f(scan):\n    return [sc|an for x in []]", /^$/, "workflow.star:4:7"],
    ["x = [sc|an for scan in []]", /^$/, "workflow.star:4:15"],
    ["x = lo|op", /loop\(body, again, rounds\)/],
    ["x = agent(max_fan|out = 3)", /Older spelling/],
    ['x = "../../etc/pas|swd"', /^$/],
  ];
  for (const [line, expected, place] of cases) {
    const { text = "", definition } = explain(...inPack(line));
    assert.match(text, expected, line);
    assert.equal(definition && spot(definition), place, line);
  }
});

Deno.test("problems are placed in the open file, wherever they arise", async () => {
  const said = async ([buffer]) =>
    (await diagnose(buffer)).map((each) =>
      `${each.severity} ${spot(each.location)} ${each.message}`
    )
      .join("\n");
  assert.equal(await said(inPack("")), "");
  assert.match(await said(inPack("x = scan.repo")), /^error workflow.star:4:.*"repos"/);
  assert.match(await said(inPack('x = audit("a")')), /^error workflow.star:4:5 lib.star:3: /);
  assert.match(await said(at("")), /the last statement must be/);
  const older = 'b = command(name = "b", run = "x", over = scan.repos, max_fanout = 2)\n' +
    'workflow(type = "playbook", tasks = [scan, b])';
  assert.match(
    await said(at(HEAD + older)),
    /^warning workflow.star:4:\d+ max_fanout is an older/m,
  );

  const library = (text, line = "") =>
    at(text, { file: "lib.star", main: { file: "workflow.star", text: HEAD + line + TAIL } });
  assert.equal(await said(library(`${LIB}\nrepo = param("repo")`)), "");
  assert.match(await said(library("x = comand()")), /^error lib.star:1:5 .*"command"/);
  assert.match(await said(library(LIB, 'audit("a")')), /^error lib.star:3:.*"retries"/);
});

Deno.test("no request fails at any moment of typing a workflow", async () => {
  const url = new URL("../../../examples/review-each/workflow.star", import.meta.url);
  const text = `${HEAD}${LIB}\n${Deno.readTextFileSync(url)}`;
  for (let end = 0; end <= text.length; end += 7) {
    const [buffer, offset] = at(`${text.slice(0, end)}|${end % 2 ? TAIL : ""}`);
    assert.ok(complete(buffer, offset).start <= offset);
    signatureAt(buffer, offset);
    explain(buffer, offset);
    for (const { location } of await diagnose(buffer)) assert.equal(location.file, buffer.file);
  }
});
