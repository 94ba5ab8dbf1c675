// One controller as its users meet it: signing in, registering, launching and reading runs.

import assert from "node:assert/strict";
import { fold, planOf } from "../../engine/journal/state.ts";
import { ADMIN_TOKEN, playbookFiles, startController } from "../support/controller.ts";
import { crucible, git, gitRepo, scratch, until } from "../support/mod.ts";

const ODD = "<script>../a b";

const NOTES = playbookFiles(
  `
params = {"topic": {"type": "string", "required": True}, "count": {"type": "int", "default": 2, "max": 5}}
scan = command(name = "scan", run = "sh scan.sh", emits = {"items": "list"}, timeout = "10m")
write = agent(name = "write", prompt = param("topic"), depends_on = [scan], emits_files = ["page.html"])
each = command(name = "each", run = "echo one item", depends_on = [scan], over = scan.items, max_fanout = 4)
ship = command(name = "ship", run = "sh ship.sh", depends_on = [write])
workflow(type = "playbook", tasks = [scan, write, each, ship], result = ship)`,
  {
    "scan.sh": `env >&2; echo '{"items": ["${ODD}"]}'`,
    "agent.sh": `echo '<script>alert(1)</script>' >page.html; echo {} >PLAN_TASK_RESULT.json
      echo '{"kind": "result", "subtype": "success", "cost_usd": 0.25}'`,
    "ship.sh": `test -f page.html && echo '{"shipped": 1}'`,
  },
);

const single = (run) =>
  playbookFiles(`workflow(type = "playbook", tasks = [command(name = "a", run = "${run}")])`);

Deno.test("crucible serve runs packs", async (t) => {
  await using server = await startController({
    env: {
      CLOUD_KEY: "not-for-runs",
      SHARED: "for-runs",
      CONTROLLER_LOCAL_SECRET_ALLOWLIST: "SHARED",
    },
  });
  const { admin } = server;
  await admin.upload("notes", NOTES);
  const params = { topic: "caches" };
  const launched = await admin.launch("notes", { params });
  const path = `/runs/${launched.id}`;

  await t.step("a run's events come live, and resume from any id", async () => {
    const all = await Array.fromAsync(admin.events(`${path}/live`));
    const journal = all.filter(({ id }) => id);
    assert.partialDeepStrictEqual(all.at(-1), { event: "end", data: { status: "finished" } });
    const state = fold(journal.map(({ data }) => data));
    assert.deepEqual([state.spent, planOf(state).rows.get("ship").status], [0.25, "pass"]);
    const rest = await Array.fromAsync(
      admin.events(`${path}/live`, { "last-event-id": journal[2].id }),
    );
    assert.deepEqual(rest.filter(({ id }) => id), journal.slice(3));
  });

  await t.step("a run has its result, cost, graph and each task's evidence", async () => {
    assert.partialDeepStrictEqual(await admin.get(`/playbook-runs/${launched.key}`), {
      ...{ status: "finished", cost_usd: 0.25, result: { shipped: 1 } },
    });
    assert.deepEqual(
      (await admin.get(`${path}/graph`)).tasks.map((task) => task.status),
      Array(4).fill("pass"),
    );
    const write = await admin.get(`${path}/tasks/write/evidence`);
    assert.partialDeepStrictEqual(write, {
      ...{
        cost_usd: 0.25,
        inputs: { scan: { items: [ODD] } },
        files: [{ key: "write/page.html" }],
      },
      transcript: [{ kind: "result" }],
    });
    assert.match(write.diff, /^\+<script>/m);
    const instance = encodeURIComponent(`each[${ODD}]`);
    assert.equal((await admin.get(`${path}/tasks/${instance}/evidence`)).status, "pass");
    assert.equal((await admin.get(`${path}/log?task=${instance}`)).text, "one item\n");
    assert.equal((await admin.call("GET", `${path}/tasks/nope/evidence`)).status, 404);
  });

  await t.step("T2: a task's file is a download that cannot run script", async () => {
    const { headers, body } = await admin.call("GET", `${path}/files/write%2Fpage.html`);
    assert.equal(body, "<script>alert(1)</script>\n");
    assert.equal(headers.get("content-type"), "application/octet-stream");
    assert.match(headers.get("content-disposition"), /^attachment/);
    assert.match(headers.get("content-security-policy"), /default-src 'none'.*sandbox/);
    assert.equal(headers.get("x-content-type-options"), "nosniff");
  });

  await t.step("a task gets neither the controller's environment nor the run's token", async () => {
    const { text } = await admin.get(`${path}/log?task=scan`);
    assert.match(text, /^SHARED=for-runs$/m);
    assert.doesNotMatch(text, new RegExp(`CLOUD_KEY|${ADMIN_TOKEN}|CRUCIBLE_POD_TOKEN|crr_`));
  });

  await t.step("a bad launch is refused with its field", async () => {
    const cases = [
      ["params.topic", { params: {} }],
      ["params.topik", { params: { ...params, topik: "x" } }],
      ["params.__proto__", { params: { ...params, ["__proto__"]: "x" } }],
      ["params.count", { params: { ...params, count: null } }],
      ["params", { params: ["caches"] }],
      ["params.count", { params: { ...params, count: 9 } }],
      ["max_cost", { params, max_cost: undefined }],
      ["max_cost", { params, max_cost: 26 }],
      ["max_time", { params, max_time: "5h" }],
      ["max_time", { params, max_time: "1m" }],
      ["iterations", { params, iterations: 2 }],
      ["dispatch_target", { params, dispatch_target: "moon" }],
      ["rerun.from", { rerun: { of: launched.id, from: ["shp"] } }],
    ];
    const launch = (body) =>
      admin.call("POST", "/playbooks/notes/launch", { max_cost: 1, ...body });
    for (const [field, given] of cases) {
      const { status, body } = await launch(given);
      assert.deepEqual([status, body.fields?.[0].field], [422, field], body.error);
    }
    assert.equal((await launch({ params, schema_digest: "sha256:old" })).status, 409);
    assert.equal((await admin.get("/runs")).items.length, 1);
  });

  await t.step("a rerun on a mended pack reuses what passed, at no cost", async () => {
    await admin.upload("notes", { ...NOTES, "ship.sh": NOTES["ship.sh"].replace("1", "2") });
    assert.partialDeepStrictEqual(await admin.get(`${path}/rerun?from=each`), {
      ...{ reused: [{ task: "scan" }, { task: "write" }], reused_usd: 0.25, changed: ["ship"] },
    });
    const rerun = await admin.ended(await admin.post(`${path}/rerun`, { from: ["each"] }));
    assert.partialDeepStrictEqual(rerun, {
      ...{ status: "finished", cost_usd: 0, result: { shipped: 2 }, rerun_of: launched.id },
      tasks: [{ task: "write", reused_from: launched.id }],
    });
    assert.match(await admin.get(`/runs/${rerun.id}/files/write%2Fpage.html`), /alert/);
  });

  await t.step("a run on the controller can be rerun on a laptop, from its URL", async () => {
    await using pack = scratch(NOTES);
    const args = ["plan", "run", "--rerun-of", `${server.url}${path}`, "--from", "ship", "--json"];
    const rerun = (env) => crucible(args, { cwd: pack.dir, env });
    const elsewhere = await rerun({ CONTROLLER_API_TOKEN: ADMIN_TOKEN });
    assert.match(elsewhere.stderr, /answered 401.*set CONTROLLER_URL/);
    const { code, stdout, stderr } = await rerun({
      CONTROLLER_API_TOKEN: ADMIN_TOKEN,
      CONTROLLER_URL: server.url,
    });
    assert.equal(code, 0, stderr);
    assert.match(stdout, new RegExp(launched.id));
  });

  await t.step("a rerun leaves out a parameter that the pack has since dropped", async () => {
    const plain = single("true");
    const declaration = `params = {"old": {"type": "string", "required": True}}\n`;
    await admin.upload("shrinks", {
      ...plain,
      "workflow.star": declaration + plain["workflow.star"],
    });
    const { id } = await admin.ended(await admin.launch("shrinks", { params: { old: "x" } }));
    await admin.upload("shrinks", plain);
    assert.equal((await admin.call("GET", `/runs/${id}/rerun`)).status, 200);
    const rerun = await admin.ended(await admin.post(`/runs/${id}/rerun`));
    assert.deepEqual([rerun.status, rerun.params], ["finished", {}]);
  });

  await t.step("a pack is registered from Git, pinned to a commit", async () => {
    const files = Object.entries(single("echo broken >&2; exit 4")).map((
      [name, text],
    ) => [`my pack/${name}`, text]);
    await using repo = await gitRepo(Object.fromEntries(files));
    const source = { id: "from-git", repo: `file://${repo.dir}`, path: "my pack" };
    assert.equal(
      (await admin.post("/playbooks", source)).source.rev,
      await git(repo.dir, "rev-parse", "HEAD"),
    );
    assert.match(await admin.get("/playbooks/from-git/files/workflow.star"), /broken/);
    for (const [field, value] of [["ref", "nope"], ["path", ".."], ["repo", repo.path("gone")]]) {
      const { body } = await admin.call("POST", "/playbooks", { ...source, [field]: value });
      assert.equal(body.fields[0].field, field, body.error);
    }
    const { status, reason } = await admin.ended(await admin.launch("from-git"));
    assert.deepEqual([status, reason], ["failed", "a failed: exit 4: broken"]);
  });

  await t.step("cancelling ends a live run, and keeps its log", async () => {
    await admin.upload("slow", single("echo waiting; sleep 600"));
    const { id, key } = await admin.launch("slow");
    await until(async () => (await admin.get(`/runs/${id}/log`)).text.includes("[a] waiting"));
    assert.equal((await admin.call("POST", `/playbook-runs/${key}/cancel`)).status, 202);
    assert.partialDeepStrictEqual(await admin.ended({ id }), {
      status: "cancelled",
      outcome: "stopped",
    });
    const changes = (await admin.get(`/events?key=${key}`)).items.map(({ to }) => to);
    assert.deepEqual(changes, ["cancelled", "cancelling", "running", "queued"]);
    assert.equal((await admin.call("POST", `/playbook-runs/${launched.key}/cancel`)).status, 409);
  });

  await t.step("a bundled research loop is steered, paused and stopped", async () => {
    await admin.post("/examples/counter/register");
    const { id } = await admin.launch("counter", { iterations: 100_000 });
    const tell = (body) => admin.post(`/runs/${id}/steer`, body);
    await until(async () => (await admin.get(`/runs/${id}`)).best_score > 0);
    await tell({ text: "Mind the gap." });
    await tell({ input: "pause" });
    await until(async () => (await admin.get("/overview")).active[0].progress.needs === "resume");
    await tell({ input: "stop" });
    const run = await admin.ended({ id });
    assert.partialDeepStrictEqual(run, {
      status: "finished",
      outcome: "stopped",
      standing: { baseline: 0 },
    });
    assert.match(await admin.get(`/runs/${id}/session`), /Mind the gap/);
    const { items } = await admin.get(`/runs/${id}/iterations?limit=2`);
    assert.deepEqual(items.map((row) => row.decision), ["baseline", "keep"]);
    assert.match((await admin.get(`/runs/${id}/tasks/propose/evidence?iter=1`)).diff, /^\+1$/m);
  });

  await t.step("a research pack may hold the code that it works on", async () => {
    await admin.upload("own-code", {
      "crucible.toml": `[repo]\npath = "."\n[agent]\nbackend = "command"\ngoal = "More."
        agent_cmd = "echo 2 >n"\n[judge]\nmeasure_cmd = "sh judge.sh"\ndirection = "higher"\n`,
      "judge.sh": `echo "{\\"valid\\": true, \\"score\\": $(cat n)}"`,
      "n": "1\n",
    });
    const run = await admin.ended(await admin.launch("own-code", { iterations: 1 }));
    assert.deepEqual([run.status, run.best_score], ["finished", 2], run.reason);
    const { stdout } = await crucible(["diff"], { cwd: `${server.dataDir}/runs/${run.id}/pack` });
    assert.match(stdout, /^-1\n\+2$/m);
  });

  await t.step("the activity stream resumes, and the metrics count the runs", async () => {
    for await (const { id, data } of admin.events("/events/stream", { "last-event-id": "1" })) {
      assert.deepEqual([id, data.to, data.run_id], ["2", "running", launched.id]);
      break;
    }
    const metrics = await (await fetch(`${server.url}/metrics`, { headers: admin.headers })).text();
    assert.match(metrics, /^crucible_runs\{status="cancelled"\} 1$/m);
    assert.match(metrics, /^crucible_booked_today_usd /m);
    const lines = server.process.output.stderr.trimEnd().split("\n").map((line) =>
      JSON.parse(line)
    );
    assert.deepEqual(lines.filter(({ level }) => level === "error"), []);
  });
});
