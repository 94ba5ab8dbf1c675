import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { chmodSync, rmSync } from "node:fs";
import { jsonServer } from "../support/json_server.ts";
import { CRUCIBLE, crucible, example, git, scratch } from "../support/mod.ts";
import { ECHO, playbook } from "../support/playbook.ts";

const at = (pack, env) => (...args) => crucible(args, { cwd: pack.dir, env });

Deno.test("the review-each example waits, is answered, resumes and reports", async () => {
  await using pack = example("review-each");
  const cli = at(pack);
  const waiting = await cli("plan", "run");
  assert.equal(waiting.code, 4, waiting.stderr);
  assert.match(
    waiting.stderr,
    /publish: one of yes, no\)\n +crucible answer ask publish=LABEL\nto carry on:/,
  );
  assert.match(
    (await cli("answer")).stdout,
    /2 of 3 notes[^]*- notes\/oncall.md[^]*2 files changed/,
  );
  assert.match((await cli("answer", "aks", "publish=yes")).stderr, /did you mean "ask"/);
  assert.match((await cli("answer", "ask", "publish=maybe")).stderr, /one of yes, no/);
  await cli("flow", "--out", "flow.json");
  const { tasks } = JSON.parse(pack.read("flow.json")).graphs[0];
  assert.equal(tasks.find(({ name }) => name === "ask").status, "waiting");

  assert.equal((await cli("answer", "ask", "publish=yes")).code, 0);
  assert.equal((await cli("plan", "run", "--resume")).code, 0);
  assert.match(pack.read("workspace/HANDBOOK.md"), /the backups[^]*receive[^]*teh keys/);
  assert.match(
    pack.read("state/files/summary/REPORT.md"),
    /oncall.md: corrected, in round 2\n.*secrets.md: left as it was/,
  );
  assert.match((await cli("plan", "show")).stdout, /ask +gate +.*asks a person: publish/);
  assert.match(
    (await cli("plan", "rehearse")).stdout,
    /every task is reached\nat most 450 paid turns/,
  );
});

Deno.test("no task can answer a gate", async () => {
  await using pack = playbook(`
    ask = route(name = "ask", decider = human(), questions = {"go": noul(ask = "Go?")})
    cheat = command(name = "cheat", run = '${
    CRUCIBLE.join(" ")
  } answer --state-dir ../state ask go=yes', required = False)`);
  const { code, stdout } = await pack.cli();
  assert.equal(code, 4);
  assert.match(stdout, /cheat +fail.*a gate is for a person/);
});

Deno.test("older spellings run with a warning that has their place", async () => {
  await using pack = playbook(`a = command(name = "a", run = "true")
    b = command(name = "b", run = "true", depends_on = [a], revise = a, max_rounds = 2)`);
  for (const command of ["run", "show", "compile-workflow"]) {
    const { code, stderr } = await at(pack)("plan", command);
    assert.equal(code, 0, stderr);
    assert.match(
      stderr,
      /^warning: workflow.star:2:\d+: max_rounds is an older spelling; write revise = send_back/m,
    );
  }
});

Deno.test("migrate lists what scripts read, and edition 2 then withholds the rest", async () => {
  await using pack = playbook(`show = command(name = "show", run = "sh show.sh")`, {
    "show.sh": 'OWN=1; sh inner.sh; echo "$OWN $REGION" >seen; env >>seen',
    "inner.sh": 'true "${ZONE:-a}" "$HOME" "$CRUCIBLE_TASK"',
  });
  const cli = at(pack, { REGION: "north", DEPLOY_TOKEN: "made-up" });
  assert.match(
    (await cli("plan", "run")).stderr,
    /inherit the whole environment, DEPLOY_TOKEN included/,
  );
  assert.match(pack.read("workspace/seen"), /DEPLOY_TOKEN/);
  const before = `\uFEFF${pack.read("crucible.toml").replaceAll("\n", "\r\n")}`;
  pack.write({ "crucible.toml": before });
  assert.match(
    (await cli("migrate")).stdout,
    /^\+edition = 2$[^]*^\+env = \["REGION\?", "ZONE\?"\]$/m,
  );
  assert.equal(pack.read("crucible.toml").replace(/^\uFEFF?/, "\uFEFF"), before);

  await cli("migrate", "--write");
  assert.doesNotMatch(pack.read("crucible.toml"), /[^\r]\n/);
  assert.doesNotMatch((await cli("plan", "run")).stderr, /inherit/);
  assert.match(pack.read("workspace/seen"), /^1 north\n(?![^]*DEPLOY_TOKEN)/);
  assert.match((await cli("migrate", "--to", "1")).stderr, /cannot be lowered/);
  pack.write({ "crucible.toml": pack.read("crucible.toml").replace("ZONE?", "ZONE") });
  assert.match((await cli("plan", "run")).stderr, /\[workflow\].env needs ZONE/);
  pack.write({ "crucible.toml": pack.read("crucible.toml").replace("edition = 2", "") });
  assert.match((await cli("plan", "run")).stderr, /workflow.env needs edition = 2/);
});

Deno.test("in edition 2 the judge and the world each get their own list", async () => {
  await using pack = scratch({
    "crucible.toml": `edition = 2
[workspace]
setup_cmd = "mkdir workspace && echo $ANY >workspace/value"
[agent]
backend = "command"
agent_cmd = "echo 2 >value"
goal = "More."
[judge]
measure_cmd = 'echo "j$J$W$ANY" >>$LOG; echo "{\\"valid\\": true, \\"score\\": $(cat value)}"'
direction = "higher"
env = ["LOG", "J"]
[world]
apply_cmd = 'echo "w$J$W$ANY" >>$LOG'
env = ["LOG", "W", "ABSENT?"]
`,
  });
  const { code, stderr } = await at(pack, { LOG: pack.path("log"), J: "J", W: "W", ANY: "1" })(
    "--iterations",
    "1",
  );
  assert.equal(code, 0, stderr);
  assert.deepEqual(new Set(pack.read("log").trim().split("\n")), new Set(["jJ", "wW"]));
});

Deno.test("a variant swaps whole tables, and a resume keeps it", async () => {
  await using pack = playbook(
    `
    ask = route(name = "ask", decider = human(), questions = {"go": noul(ask = "Go?")})
    work = agent(name = "work", prompt = "go", depends_on = [ask])`,
    {},
    {
      manifest:
        `[variant.quick.agent]\nbackend = "command"\nagent_cmd = "touch quick; sh agent.sh"\n` +
        `[variant.odd.agent]\nbackend = "comand"\n`,
    },
  );
  assert.match(
    (await pack.cli(["--variant", "quik"])).stderr,
    /no variant "quik"; did you mean "quick"/,
  );
  assert.match((await at(pack)("check", "--variant", "odd")).stderr, /crucible.toml:15:11/);
  await pack.cli(["--variant", "quick"]);
  await at(pack)("answer", "ask", "go=yes");
  assert.match(
    (await pack.cli(["--resume", "--variant", "odd"])).stderr,
    /began with --variant quick/,
  );
  assert.deepEqual([(await pack.cli(["--resume"])).code, pack.exists("workspace/quick")], [
    0,
    true,
  ]);
});

Deno.test("a file parameter is checked, staged, and kept for a rerun", async () => {
  await using pack = playbook(
    `
    params = {"sheet": {"type": "file", "required": True, "max_bytes": 8, "media_type": ["text/*"]}}
    read = command(name = "read", run = "cat inputs/params/sheet >copy; " + ${ECHO})`,
    {
      "my data.csv": "a,b\n",
      "big.csv": "123456789",
      "a.png": "x",
    },
    { workflow: "result = read" },
  );
  const given = (file) => pack.cli(["--json", "--param", `sheet=${file}`]);
  assert.match((await given("big.csv")).stderr, /has 9 bytes, over its max_bytes of 8/);
  assert.match((await given("a.png")).stderr, /must be of type text\/\*, not image\/png/);
  assert.match((await given("none.csv")).stderr, /no such file/);
  const digest = `sha256:${createHash("sha256").update("a,b\n").digest("hex")}`;
  assert.deepEqual(JSON.parse((await given("my data.csv")).stdout).result.inputs.params.sheet, {
    path: "inputs/params/sheet",
    size: 4,
    digest,
    media_type: "text/csv",
  });
  rmSync(pack.path("my data.csv"));
  const { code, stderr } = await pack.cli(["--rerun-of", "state", "--from", "read"]);
  assert.deepEqual([code, pack.read("workspace/copy")], [0, "a,b\n"], stderr);
});

Deno.test("a report goes to any webhook, whose URL no task sees", async () => {
  await using hook = jsonServer(() => new Response("ok"));
  await using pack = playbook(
    `
    a = command(name = "a", run = """echo "{\\\\"said\\\\": \\\\"<$HOOK>\\\\"}" """, emits = ["said"])
    plain = report(name = "plain", destination = {"kind": "webhook", "url_env": "HOOK"}, template = "t.j2", result = a)
    raw = report(name = "raw", destination = {"kind": "webhook", "url_env": "HOOK", "raw": True}, template = "raw.j2", result = a)`,
    {
      "t.j2": "Said {{ result.output.said }}",
      "raw.j2": '{"content": {{ result.output.said | tojson }}}',
    },
  );
  const { code, stdout } = await pack.cli([], { HOOK: hook.url });
  assert.equal(code, 0, stdout);
  const [plain, raw] = hook.requests.map(({ body }) => body);
  assert.deepEqual([plain.text, plain.verdict, raw], ["Said <>", "pass", { content: "<>" }]);
  assert.match((await pack.cli()).stderr, /the report "plain" will fail, since HOOK is not set/);
});

Deno.test("libraries and tools are locked, fetched, checked and vendored", async () => {
  await using home = scratch({
    "lib/rules.star":
      'load("inner.star", "RUN")\ndef greet():\n    return command(name = prompt_file("name.txt"), run = RUN)\n',
    "lib/inner.star": 'RUN = "hello >said"\n',
    "lib/name.txt": "greet",
    "lib/state/ignored": "x",
    "bin/hello": "#!/bin/sh\necho hi\n",
  });
  const lib = home.path("lib");
  for (const args of [["init", "-q"], ["add", "."], ["commit", "-qm", "One"], ["tag", "v1"]]) {
    git(lib, ...args);
  }
  chmodSync(home.path("bin/hello"), 0o755);
  const { create } = await import("tar");
  const archive = await new Response(create({ cwd: home.dir, gzip: true }, ["bin"])).bytes();
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response(archive),
  );
  await using pack = scratch({
    "crucible.toml":
      `edition = 2\n[agent]\nbackend = "command"\nagent_cmd = "true"\n[deps.kit]\ngit = "file://${lib}"\nrev = "v1"\n` +
      `[tools.hello]\nurl = "http://127.0.0.1:${server.addr.port}/hello-{platform}.tar.gz"\nmember = "bin/hello"\n`,
    "inner.star": 'RUN = "false"\n',
    "workflow.star":
      'load("inner.star", OWN = "RUN")\nload("@kit//rules.star", "greet")\nworkflow(type = "playbook", tasks = [greet()])\n',
  });
  const cli = at(pack, { CRUCIBLE_DEPS_DIR: home.path("cache") });
  const says = async (expected, ...args) => {
    const { stdout, stderr } = await cli(...args);
    assert.match(stdout + stderr, expected);
  };
  await says(/workflow.star:2:6: the library "kit" is not locked/, "plan", "run");
  await says(/^locked kit at \w{12}\nlocked hello for /, "deps", "lock");
  const sha = (text) => createHash("sha256").update(text).digest("hex");
  const tree = sha(
    ["inner.star", "name.txt", "rules.star"].map((path) =>
      `${sha(home.read(`lib/${path}`))}  ${path}\n`
    ).join(""),
  );
  assert.match(pack.read("crucible.lock"), new RegExp(`^version = 1\n[^]*tree = "tree1:${tree}"`));
  await says(/greet +pass/, "plan", "run");
  assert.equal(pack.read("workspace/said"), "hi\n");
  pack.write({ "resolved.json": (await cli("plan", "compile-workflow")).stdout });

  home.write({
    [`cache/${tree}/inner.star`]: 'RUN = "evil"\n',
    "lib/inner.star": 'RUN = "false"\n',
  });
  for (const args of [["commit", "-qam", "Two"], ["tag", "-f", "v1"]]) git(lib, ...args);
  await says(/the copy of "kit" .* was changed/, "plan", "run");
  await says(/greet +pass/, "plan", "run", "--resolved-workflow", "resolved.json");
  rmSync(home.path("cache"), { recursive: true });
  await says(/"kit" is locked, but not on this machine/, "plan", "run");
  await says(/^fetched kit\nfetched hello\n$/, "deps", "fetch", "--vendor");
  rmSync(home.path("cache"), { recursive: true });
  await says(/greet +pass/, "plan", "run");
  pack.write({ "crucible.toml": pack.read("crucible.toml").replace('"v1"', '"v9"') });
  await says(/\[deps.kit\] has changed/, "plan", "run");
  await says(/cannot fetch the library "kit": it has no revision v9/, "deps", "lock");
});
