import assert from "node:assert/strict";
import { workflowToToml } from "../../../../dsl/plan/mod.ts";
import { loadPack } from "../../../../engine/pack/manifest/mod.ts";
import { scratch } from "../../../support/files.ts";
import { gitRepo } from "../../../support/git.ts";
import { JUDGE, load, refuses, REPO } from "./support.ts";

const PLAYBOOK = '[agent]\n[workflow]\ntype = "playbook"\n';
const task = (name, rest = "") =>
  `[[workflow.task]]\nname = "${name}"\nkind = "command"\ncommand = "true"\n${rest}`;
const sibling = (text) => ({ "pack/workflow.star": text });
const playbook = (call) => sibling(`workflow(type = "playbook", tasks = [${call}])\n`);
const HELLO = playbook('command(name = "hello", run = "true")');

Deno.test("the judge and the workflow's type pick the lane", async () => {
  const lanes = [
    [`${REPO}[agent]\n${JUDGE}`, {}, "scored", undefined],
    [`${REPO}[agent]`, {}, "task", undefined],
    [PLAYBOOK + task("a"), {}, "playbook", 1],
    [`${PLAYBOOK}file = "workflow.star"`, HELLO, "playbook", 1],
    [PLAYBOOK, HELLO, "playbook", 1],
    ["[agent]", HELLO, "playbook", 1],
    [`${REPO}[agent]\n${JUDGE}`, sibling("default_autoresearch([])"), "scored", 4],
  ];
  for (const [text, files, lane, tasks] of lanes) {
    const pack = await load(text, loadPack, files);
    assert.deepEqual([pack.lane, pack.workflow?.tasks.length, pack.warnings], [lane, tasks, []]);
  }
});

Deno.test("a graph that does not fit its manifest is refused", async () => {
  const loop = sibling("default_autoresearch([])");
  const boxed = playbook('agent(name = "a", prompt = "p", sandbox = "box")');
  const cases = [
    [`[agent]\n${JUDGE.replace("[", "[»")}`, /workflow.star is a playbook/, HELLO],
    ["»[agent]", /workflow.star has the type "autoresearch"/, loop],
    [PLAYBOOK.replace("= ", "= »"), /but workflow.star declares "autoresearch"/, loop],
    [`${PLAYBOOK}file = »"gone.star"`, /does not exist/],
    [PLAYBOOK.replace("[w", "[»w"), /has no tasks/],
    [`»[agent]\n${JUDGE}`, /add a \[repo\]/],
    ["[»agent]", /task "a": there is no \[agent.sandbox.box\]/, boxed],
  ];
  for (const [text, reason, files] of cases) await refuses(text, reason, loadPack, files);
});

Deno.test("an error in a task table points at that task", async () => {
  const cases = [
    [task("b", '»depend_on = ["a"]'), /did you mean "depends_on"/],
    [task("b", '»depends_on = ["c"]'), /task "b"/],
    [task("a").replace("name", "»name"), /task "a"/],
    ['[[workflow.»task]]\nkind = "command"', /name is missing/],
  ];
  for (const [text, reason] of cases) await refuses(PLAYBOOK + task("a") + text, reason, loadPack);
});

Deno.test("tables that differ from the sibling source win, with a warning", async () => {
  const { workflow } = await load("[agent]", loadPack, HELLO);
  const current = await load(`[agent]\n${workflowToToml(workflow)}`, loadPack, HELLO);
  assert.deepEqual(current.warnings, []);
  const stale = await load(PLAYBOOK + task("old"), loadPack, HELLO);
  assert.equal(stale.workflow.tasks[0].name, "old");
  assert.match(stale.warnings[0], /differs.*compile-workflow/);
  const broken = await load(PLAYBOOK + task("old"), loadPack, sibling("("));
  assert.match(broken.warnings[0], /does not compile/);
});

Deno.test("T1: parameters reach a CRLF source under an accented path", async () => {
  await using pack = scratch({
    "à faire/crucible.toml": "\uFEFF[agent]\r\n",
    "à faire/workflow.star": '\uFEFFparams = {"n": {"type": "int", "required": True}}\r\n' +
      'workflow(type = "playbook", tasks = [command(name = "a", run = "true")])\r\n',
  });
  const { workflow } = await loadPack(pack.path("à faire/crucible.toml"), { params: { n: "3" } });
  assert.deepEqual({ ...workflow.params }, { n: 3 });
});

Deno.test("parameters are refused when there is no source to compile", async () => {
  const withParams = (path) => loadPack(path, { params: { n: "3" } });
  await assert.rejects(load(PLAYBOOK + task("a"), withParams), /"n".*no source to compile/);
});

Deno.test("keys without effect load, each with a warning", async () => {
  const text = `edition = 2\n${REPO}overrides.refs = ["main"]\n[agent]\nbroker.build = true\n` +
    "[measure]\ngpus = 1";
  const { warnings } = await load(text, loadPack);
  assert.equal(
    warnings.map((warning) => warning.split(" ")[0]).join(" "),
    "[repo.overrides] [measure] agent.broker.build",
  );
});

const inside = (goal) => `${REPO}[workspace]\ndir = ".."\n[agent]\ngoal = "${goal}"\n`;

Deno.test("a manifest inside its own workspace is read from HEAD", async () => {
  await using repo = gitRepo({ "pack/crucible.toml": inside("committed") });
  const path = repo.path("pack/crucible.toml");
  assert.deepEqual((await loadPack(path)).warnings, []);
  repo.write({ "pack/crucible.toml": inside("edited") });
  const { manifest, warnings } = await loadPack(path);
  assert.deepEqual([manifest.agent.goal, manifest.path], ["committed", path]);
  assert.match(warnings[0], /read from HEAD/);
});

Deno.test("until it is committed, such a manifest is used as it stands, with a warning", async () => {
  for (const make of [scratch, gitRepo]) {
    await using folder = make();
    folder.write({ "pack/crucible.toml": inside("new") });
    const { manifest, warnings } = await loadPack(folder.path("pack/crucible.toml"));
    assert.equal(manifest.agent.goal, "new");
    assert.match(warnings[0], /not committed/);
  }
});
