import assert from "node:assert/strict";
import { strToU8, zipSync } from "fflate";
import { answerGate, waitingGates } from "../../../../engine/runtime/run/remote.ts";
import { serveActions } from "../../../support/fake_actions.ts";
import { FakeGitHub } from "../../../support/fake_github.ts";
import { costs, ECHO, playbook, prints } from "../../../support/playbook.ts";

const LOAD = 'load("@crucible//calls", "playbook", "github_workflow", "artifact_outputs")';
const LIST = `list = command(name = "list", run = ${
  prints({ items: ["a", "b", "c"], n: 7 }, "echo text >doc.md")
},
                   emits = ["items", "n"], emits_files = ["doc.md"])`;

const child = (source, script = "") => ({
  "child/crucible.toml":
    `[workspace]\ninject = ["*.sh"]\n[agent]\nbackend = "command"\nagent_cmd = "sh agent.sh"\n`,
  "child/workflow.star": source.replace(/^ {4}/gm, ""),
  "child/agent.sh": `echo x >>$MARKS/turns; ${script}; echo {} >PLAN_TASK_RESULT.json`.replace(
    "; ;",
    ";",
  ),
});
const PAID = child(
  `
    one = agent(name = "one", prompt = "go")
    two = agent(name = "two", prompt = "go", depends_on = [one])
    workflow(type = "playbook", tasks = [one, two])`,
  costs(1),
);

Deno.test("a mapped call gives each child its values and files, and gets its result back", async () => {
  await using pack = playbook(
    `${LOAD}
    ${LIST}
    sub = call(name = "sub", target = playbook("child"), over = each(list.items, max = 3),
               params = {"who": item(), "n": list.n, "doc": list.files["doc.md"], "more": {"deep": [True]}})
    join = command(name = "join", run = "cat inputs/sub*/out >all", depends_on = [sub])`,
    child(`
    params = {"who": {"type": "string", "required": True}, "n": {"type": "int", "default": 0},
              "doc": {"type": "file", "max_bytes": 99}, "more": {"type": "json", "default": []}}
    work = command(name = "work", run = "cp inputs/params/doc out; " + ${ECHO}, emits_files = ["out"])
    workflow(type = "playbook", tasks = [work], result = work)`),
  );
  const { valid, row } = await pack.run();
  const { who, n, doc, more } = row("sub[b]").output.inputs.params;
  assert.deepEqual([valid, who, n, doc.media_type, more], [true, "b", 7, "text/markdown", {
    deep: [true],
  }]);
  assert.equal(pack.read("workspace/all"), "text\n".repeat(3));
});

Deno.test("a child's spend counts against its caller, and a higher ceiling resumes both", async () => {
  await using pack = playbook(
    `${LOAD}
    sub = call(name = "sub", target = playbook("child"))`,
    PAID,
  );
  const first = await pack.run({ maxCost: 1 });
  assert.deepEqual([first.outcome, first.spentUsd], ["budget", 1]);
  const { valid, spentUsd, row } = await pack.run({ resume: true, maxCost: 5 });
  assert.deepEqual([valid, spentUsd, row("sub").cost_usd, pack.marks("turns").length], [
    true,
    2,
    2,
    2,
  ]);
});

Deno.test("a call with a budget spends that, and not the caller's", async () => {
  await using pack = playbook(
    `${LOAD}
    roomy = call(name = "roomy", target = playbook("child"), budget = budget(cost = 3))
    tight = call(name = "tight", target = playbook("child"), budget = budget(cost = 1), required = False)`,
    PAID,
  );
  const { valid, spentUsd, row } = await pack.run({ maxCost: 0.5 });
  assert.deepEqual([valid, spentUsd, row("roomy").status], [true, 0, "pass"]);
  assert.match(row("tight").note, /^child: budget exceeded/);
});

Deno.test("a call that cannot work is refused before anything runs", async () => {
  for (
    const [call, expected] of [
      ['target = playbook("nowhere")', /the call "sub": there is no .*nowhere\/crucible.toml/],
      ['target = playbook("child"), params = {"x": 1}', /child has no parameter "x"/],
      ['target = playbook("child"), emits = ["url"]', /child's result has no field "url"/],
    ]
  ) {
    await using pack = playbook(`${LOAD}\nsub = call(name = "sub", ${call})`, PAID);
    await assert.rejects(pack.run(), expected);
    assert.ok(!pack.exists("workspace"));
  }
});

Deno.test("a file parameter takes only a file, so no task's text is read as a path", async () => {
  for (
    const [params, expected] of [
      ['{"doc": list.n}', /"doc" is a file; give it task.files/],
      ['{"who": list.files["doc.md"]}', /"who" is not a file/],
    ]
  ) {
    await using pack = playbook(
      `${LOAD}\n${LIST}\nsub = call(name = "sub", target = playbook("child"), params = ${params})`,
      child(`
    params = {"who": {"type": "string", "default": ""}, "doc": {"type": "file", "max_bytes": 99}}
    workflow(type = "playbook", tasks = [command(name = "work", run = "true")])`),
    );
    await assert.rejects(pack.run(), expected);
  }
});

Deno.test("a child gets its caller's secrets and webhooks only if it declares them", async () => {
  const files = child(`
    work = command(name = "work", run = "echo $DEPLOY_TOKEN,$OPS_HOOK,$SHARED >$MARKS/seen")
    workflow(type = "playbook", tasks = [work])`);
  files["child/crucible.toml"] += '[[secret]]\nname = "shared"\n';
  await using pack = playbook(
    `${LOAD}
    sub = call(name = "sub", target = playbook("child"))
    tell = report(name = "tell", destination = {"kind": "webhook", "url_env": "OPS_HOOK"}, template = "t.j2", required = False)`,
    { ...files, "t.j2": "done" },
    { manifest: '[[secret]]\nname = "deploy-token"\n[[secret]]\nname = "shared"' },
  );
  await pack.run({ env: { DEPLOY_TOKEN: "made-up", OPS_HOOK: "no-address", SHARED: "for-both" } });
  assert.deepEqual(pack.marks("seen"), [",,for-both"]);
});

Deno.test("a rerun with another file repeats the turns and calls that could read it", async () => {
  await using pack = playbook(
    `${LOAD}
    params = {"doc": {"type": "file", "max_bytes": 99, "required": True}}
    read = agent(name = "read", prompt = "Read inputs/params/doc.")
    sub = call(name = "sub", target = playbook("child"), params = {"doc": param("doc")})`,
    {
      ...child(`
    params = {"doc": {"type": "file", "max_bytes": 99}}
    workflow(type = "playbook", tasks = [command(name = "work", run = "cat inputs/params/doc >>$MARKS/called")])`),
      "agent.sh": "cat inputs/params/doc >>$MARKS/read; echo {} >PLAN_TASK_RESULT.json",
      "one": "one\n",
      "two": "two\n",
    },
  );
  await pack.run({ params: { doc: pack.path("one") } });
  await pack.run({ rerunOf: pack.path("state"), params: { doc: pack.path("two") } });
  await pack.run({ rerunOf: pack.path("state") });
  assert.deepEqual([pack.marks("read"), pack.marks("called")], [["one", "two"], ["one", "two"]]);
});

Deno.test("a chain of calls ends at four runs", async () => {
  await using pack = playbook(`${LOAD}
    mark = command(name = "mark", run = "echo x >>$MARKS/runs")
    sub = call(name = "sub", target = playbook("."), depends_on = [mark])`);
  assert.match((await pack.run()).row("sub").note, /at most 4 runs$/);
  assert.equal(pack.marks("runs").length, 4);
});

Deno.test("a child's gate makes its caller wait, and is answered through it", async () => {
  await using pack = playbook(
    `${LOAD}
    sub = call(name = "sub", target = playbook("child"))`,
    child(`
    ask = route(name = "ask", decider = human(), questions = {"go": noul(ask = "Go?")})
    workflow(type = "playbook", tasks = [ask], result = ask)`),
  );
  assert.equal((await pack.run()).outcome, "waiting");
  const [gate] = waitingGates(pack.path("state"));
  answerGate(gate, { labels: { go: ["yes"] }, decided_by: "tester" });
  const { row } = await pack.run({ resume: true });
  assert.deepEqual([gate.name, row("sub").output.go.label], ["sub/ask", "yes"]);
});

const WORKFLOW = `${LOAD}
    image = github_workflow(repo = "acme/ci", workflow = "image.yml", ref = "main",
                            outputs = artifact_outputs(artifact = "out", fields = {"tag": "string"}, files = ["sbom/a.txt"]))
    ci = call(name = "ci", target = image, params = {"id": 4, "target": ["a"]})`;

function github(work) {
  const api = new FakeGitHub();
  const runs = serveActions(api, work);
  const zip = zipSync({
    "result.json": strToU8('{"tag": "v1"}'),
    "sbom/a.txt": strToU8("a"),
    "../x": strToU8("x"),
  });
  api.on("GET /repos/acme/ci/actions/runs/:id/artifacts", () => (
    {
      total_count: 1,
      artifacts: [{ id: 5, name: "out", size_in_bytes: zip.length, expired: false }],
    }
  )).on(
    "GET /repos/acme/ci/actions/artifacts/5/zip",
    () => new Response(zip, { headers: { "content-type": "application/zip" } }),
  );
  return { api, runs, env: api.env };
}

Deno.test("a GitHub workflow's artifact is the call's result, and its conclusion the status", async () => {
  const seen = [];
  for (const conclusion of ["success", "skipped", "failure"]) {
    const { api, env } = github((inputs) => seen.push(inputs) && conclusion);
    await using _ = api;
    await using pack = playbook(WORKFLOW);
    const { status, output, files } = (await pack.run({ env })).row("ci");
    assert.deepEqual(
      [status, output, files],
      {
        success: ["pass", { tag: "v1" }, ["sbom/a.txt"]],
        skipped: ["pass", {}, undefined],
        failure: ["fail", undefined, undefined],
      }[conclusion],
    );
  }
  assert.deepEqual(seen[0], { id: "4", target: '["a"]' });
});

Deno.test("stopping a caller cancels its GitHub run, and a crash leaves one to reattach to", async () => {
  const stop = new AbortController();
  const { api, runs, env } = github(() => stop.signal.aborted ? "success" : void stop.abort());
  await using _ = api;
  await using pack = playbook(WORKFLOW);
  await pack.run({ env, signal: stop.signal });
  assert.equal(runs[0].conclusion, "cancelled");
  assert.deepEqual([(await pack.run({ env, resume: true })).valid, runs.length], [true, 3]);

  const journal = pack.read("state/session.jsonl").split(/(?<=\n)/);
  const dispatched = journal.findLastIndex((line) => line.includes("call_dispatched"));
  pack.write({ "state/session.jsonl": journal.slice(0, dispatched + 1).join("") });
  runs[0].status = "in_progress";
  assert.deepEqual([(await pack.run({ env, resume: true })).valid, runs.length], [true, 3]);
});
