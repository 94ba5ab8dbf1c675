import assert from "node:assert/strict";
import { crucible, scratch } from "../support/mod.ts";

const MANIFEST = '# Mine.\n[agent]\nbackend = "command"\nagent_cmd = "true"\ngoal = "Go."\n';
const TASKS = `
write = agent(name = "write", prompt = prompt_file("ask.md"), depends_on = ["list"], needs = "gpu")
workflow(type = "playbook", tasks = [write, command(name = "list", run = "ls")])
`;
const PARAMS =
  'params = {"repo": {"type": "string", "required": True, "pattern": "^\\\\w+/\\\\w+$"}}';

Deno.test("T1: a pack under a path with spaces and accents compiles into its manifest and shows", async () => {
  await using folder = scratch({
    "mon café/crucible.toml": MANIFEST,
    "mon café/ask.md": "Écris.",
    "src/w.star": TASKS,
  });
  const plan = (...args) => crucible(["plan", ...args], { cwd: folder.dir });
  const compiled = await plan(
    "compile-workflow",
    "--file",
    "src/w.star",
    "--manifest",
    "mon café/crucible.toml",
  );
  assert.equal(JSON.parse(compiled.stdout).task[0].prompt, "Écris.", compiled.stderr);
  assert.ok(folder.read("mon café/crucible.toml").startsWith(`${MANIFEST}\n# BEGIN`));
  folder.write({ "plan.json": compiled.stdout });
  const [fromPlan, fromManifest] = await Promise.all([
    plan("show", "--file", "plan.json"),
    plan("show", "mon café/crucible.toml", "--cap", "gpu"),
  ]);
  assert.match(
    fromPlan.stdout,
    /list +command\n +write +agent +after list.*\ntruncated at write.*--cap gpu/,
  );
  assert.match(fromManifest.stdout, /\nrunnable/, fromManifest.stderr);
});

Deno.test("A source with a required parameter shows and lists it, but does not compile without it", async () => {
  await using folder = scratch({
    "crucible.toml": MANIFEST,
    "ask.md": "Go.",
    "workflow.star": PARAMS + TASKS,
  });
  const plan = (...args) => crucible(["plan", ...args], { cwd: folder.dir });
  const [shown, params, compiled] = await Promise.all([
    plan("show"),
    plan("params", "--file", "workflow.star"),
    plan("compile-workflow", "--file", "workflow.star", "--manifest", "crucible.toml"),
  ]);
  assert.match(shown.stdout, /params: repo="a\/a"/, shown.stderr);
  assert.deepEqual(JSON.parse(params.stdout).required, ["repo"]);
  assert.deepEqual([compiled.code, compiled.stdout, folder.read("crucible.toml")], [
    1,
    "",
    MANIFEST,
  ]);
  assert.match(compiled.stderr, /--param repo=VALUE/);
});

Deno.test("T2: a task's name stays text on the terminal and in Mermaid", async () => {
  const name = '<script>"a"|`b`\n%%{init}%% \u001b]0;x\u0007'.replace("]", ")");
  const task = [{ name, kind: "command", command: "x" }, {
    name: "end",
    kind: "command",
    command: "x",
    depends_on: [name],
  }];
  await using folder = scratch({ "plan.json": JSON.stringify({ type: "playbook", task }) });
  const [listing, chart] = await Promise.all(
    [[], ["--mermaid"]].map((flags) =>
      crucible(["plan", "show", folder.path("plan.json"), ...flags])
    ),
  );
  assert.equal(listing.stdout.split("\n").length, 5);
  assert.doesNotMatch(listing.stdout.replaceAll("\n", ""), /\p{Cc}/u);
  assert.match(
    chart.stdout,
    /^flowchart TD\n {2}t0\["[\w #;]+<br\/>command"\]\n {2}t1\["end<br\/>command"\]\n {2}t0 --> t1\n$/,
  );
});

Deno.test("The reference prints as JSON, and an unknown format is bad usage", async () => {
  const [json, other] = await Promise.all(
    ["json", "xml"].map((format) => crucible(["plan", "dsl-reference", "--format", format])),
  );
  assert.equal(
    JSON.parse(json.stdout).constructors.find(({ name }) => name === "top_k").lane,
    "scored",
  );
  assert.equal(other.code, 2);
});
