// Runs that wait under a controller: for a person, and for the runs that they call.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { dataFolder, playbookFiles, startController } from "../support/controller.ts";
import { jsonServer } from "../support/json_server.ts";
import { scratch, until } from "../support/mod.ts";

const gated = (marks, decider = "human()") =>
  playbookFiles(
    `
edit = agent(name = "edit", prompt = "Edit.", emits_files = ["note.txt"])
ask = route(name = "ask", decider = ${decider}, depends_on = [edit], questions = {
    "go": noul(ask = "Ship it?", drop = ["no", "uncertain"]),
})
ship = command(name = "ship", run = "cat note.txt >>${marks.path("shipped")}", when = ask.go)
workflow(type = "playbook", tasks = [edit, ask, ship])`,
    {
      "agent.sh": `echo x >>${marks.path("turns")}; echo edited >note.txt
echo '{}' >PLAN_TASK_RESULT.json`,
    },
  );

const pay = (usd) => `echo '{"v":1,"kind":"tokens","cost_usd":${usd}}'`;

const reaches = (client, { id }, status) =>
  until(async () => {
    const run = await client.get(`/runs/${id}`);
    assert.ok(run.status === status || !run.ended_at, `it ended ${run.status}: ${run.reason}`);
    return run.status === status && run;
  }, { what: `${id} to be ${status}` });

async function openGate(client, run) {
  await reaches(client, run, "waiting");
  return (await client.get(`/decisions?run=${run.id}`)).open[0];
}

const answer = (client, { id, evidence_digest }, go, more) =>
  client.call("POST", `/decisions/${id}/answer`, { labels: { go }, evidence_digest, ...more });

Deno.test("a run at a gate holds nothing, and outlives its controller and its folder", async () => {
  await using data = await dataFolder({ migrated: true });
  await using marks = scratch();
  await using hook = jsonServer(() => ({}));
  const env = {
    CONTROLLER_MAX_CONCURRENT_RUNS: "1",
    CONTROLLER_DAILY_COST_CEILING_USD: "1",
    CONTROLLER_NOTIFY_WEBHOOK_URL: hook.url,
  };
  await using first = await startController({ dataDir: data.dir, env });
  await first.admin.upload("gated", gated(marks));
  const run = await first.admin.launch("gated");
  const gate = await openGate(first.admin, run);

  // It would need the one slot, and the whole day's budget.
  const dropped = await first.admin.launch("gated");
  const other = await openGate(first.admin, dropped);
  await first.admin.post(`/playbook-runs/${dropped.key}/cancel`);
  assert.equal((await first.admin.ended(dropped)).status, "cancelled");
  assert.equal((await first.admin.get(`/decisions/${other.id}`)).state, "withdrawn");
  assert.equal((await answer(first.admin, other, "yes")).status, 409);

  await until(() => hook.requests.length > 0);
  assert.ok(hook.requests[0].body.text.endsWith(`/decisions/${gate.id}`));
  await first.process.kill("SIGKILL");
  rmSync(data.path("runs", run.id), { recursive: true });

  await using second = await startController({ dataDir: data.dir, env });
  const { admin } = second;
  assert.match((await admin.get(`/decisions/${gate.id}`)).evidence.diff, /\+edited/);
  assert.equal((await answer(await second.signIn("stranger"), gate, "yes")).status, 404);
  assert.equal((await answer(admin, gate, "maybe")).status, 422);
  assert.equal((await answer(admin, gate, "yes", { evidence_digest: "sha256:0" })).status, 409);
  assert.equal((await answer(admin, gate, "yes")).status, 200);
  assert.equal((await answer(admin, gate, "no")).status, 409);
  const ended = await admin.ended(run);
  assert.equal(ended.status, "finished", ended.reason);
  assert.equal(marks.read("shipped"), "edited\n");
  assert.equal(marks.read("turns"), "x\nx\n", "one for each run");
  assert.equal(hook.requests.filter(({ body }) => body.run === run.id).length, 1);
});

Deno.test("gates and calls under a controller", async (t) => {
  await using marks = scratch();
  await using controller = await startController({ env: { CONTROLLER_MAX_CONCURRENT_RUNS: "1" } });
  const { admin } = controller;
  const caller = (target, more = "") =>
    playbookFiles(`
load("@crucible//calls", "playbook")
it = call(name = "it", target = playbook("${target}"), ${more})
after = command(name = "after", depends_on = [it],
    run = "cat inputs/it/* >${marks.path("got")} || true")
workflow(type = "playbook", tasks = [it, after])`);
  const childOf = (playbook) =>
    until(async () => (await admin.get(`/runs?origin=call&playbook=${playbook}`)).items[0]);

  await t.step("a gate that nobody answers expires, and the run goes on", async () => {
    await admin.upload("brief", gated(marks, 'human(timeout = "2s")'));
    const { status, tasks } = await admin.ended(await admin.launch("brief"));
    assert.equal(status, "finished");
    assert.equal(tasks.find(({ task }) => task === "ship").status, "not_taken");
  });

  await t.step("a call gives values, and takes the result's files", async () => {
    await admin.upload(
      "greet",
      playbookFiles(
        `params = {"name": {"type": "string", "required": True}}
say = agent(name = "say", prompt = param("name"), emits_files = ["said.txt"])
workflow(type = "playbook", tasks = [say], result = say)`,
        { "agent.sh": `echo "$CRUCIBLE_PROMPT" >said.txt; echo '{}' >PLAN_TASK_RESULT.json` },
      ),
    );
    await admin.upload("caller", caller("greet", 'params = {"name": "Zoë"}'));
    const run = await admin.ended(await admin.launch("caller"));
    assert.equal(run.status, "finished", run.reason);
    assert.match(marks.read("got"), /Zoë/);
    assert.equal((await childOf("greet")).called_by, run.id);
  });

  await t.step("a call needs its launcher's right to launch", async () => {
    const ada = await controller.signIn("ada");
    await ada.upload("borrower", caller("greet", 'params = {"name": "x"}'));
    const { pack_digest } = await admin.get("/playbooks/borrower");
    await admin.put("/playbooks/borrower/approval", { pack_digest });
    const run = await ada.ended(await ada.launch("borrower"));
    assert.equal(run.status, "failed");
    assert.equal((await admin.get("/runs?playbook=greet")).items.length, 1);
  });

  await t.step("a caller waits for as long as its child does", async () => {
    await admin.upload("gated", gated(marks));
    await admin.upload("patient", caller("gated"));
    const run = await admin.launch("patient");
    const gate = await openGate(admin, await childOf("gated"));
    await reaches(admin, run, "waiting");
    await answer(admin, gate, "yes");
    assert.equal((await admin.ended(run)).status, "finished");
    assert.equal(marks.read("shipped"), "edited\n");
  });

  await t.step("a paused caller whose child has ended sleeps until it is resumed", async () => {
    const run = await admin.launch("patient");
    await reaches(admin, run, "waiting");
    await admin.post(`/runs/${run.id}/steer`, { input: "pause" });
    await answer(admin, await openGate(admin, await childOf("gated")), "yes");
    await until(async () => (await admin.get(`/runs/${run.id}`)).reason === "it is paused");
    // With one slot, a caller that was queued again would start before this one.
    await admin.ended(await admin.launch("brief"));
    await admin.post(`/runs/${run.id}/steer`, { input: "resume" });
    assert.equal((await admin.ended(run)).status, "finished");
    const journal = await admin.get(`/runs/${run.id}/session`);
    assert.equal(journal.match(/"kind":"recovery"/g).length, 2);
  });

  await t.step("cancelling a caller that waits cancels its child", async () => {
    const run = await admin.launch("patient");
    await reaches(admin, run, "waiting");
    await admin.post(`/playbook-runs/${run.key}/cancel`);
    assert.equal((await admin.ended(await childOf("gated"))).status, "cancelled");
  });

  await t.step("children that wake are held to the ceiling of a caller that waits", async () => {
    await admin.upload(
      "spender",
      playbookFiles(
        `ask = route(name = "ask", decider = human(), questions = {"go": noul(ask = "Go?", drop = ["no"])})
workflow(type = "playbook", tasks = [ask, agent(name = "work", prompt = "Work.", when = ask.go)])`,
        { "agent.sh": `${pay(0.5)}; sleep 600` },
      ),
    );
    await admin.upload(
      "payer",
      playbookFiles(
        `load("@crucible//calls", "playbook")
two = command(name = "two", run = """echo '{"items": [1, 2]}'""", emits = ["items"])
it = call(name = "it", target = playbook("spender"), over = each(two.items, max = 2))
own = agent(name = "own", prompt = "Work.", depends_on = [two])
workflow(type = "playbook", tasks = [two, it, own])`,
        { "agent.sh": `${pay(0.75)}; echo '{}' >PLAN_TASK_RESULT.json` },
      ),
    );
    const run = await admin.launch("payer");
    assert.equal((await reaches(admin, run, "waiting")).cost_usd, 0.75);
    const { items: children } = await admin.get("/runs?playbook=spender");
    assert.deepEqual(children.map(({ max_cost }) => max_cost), [1, 1]);
    await answer(admin, await openGate(admin, children[0]), "yes");
    assert.match((await admin.ended(children[0])).reason, /has spent the ceiling that it shares/);
    const { outcome, cost_usd } = await admin.ended(run);
    assert.deepEqual([outcome, cost_usd], ["budget", 1.25]);
    assert.equal((await admin.ended(children[1])).cost_usd, 0);
  });

  await t.step("a file parameter is its content, never a path on the controller", async () => {
    await admin.upload(
      "filed",
      playbookFiles(`params = {"rules": {"type": "file", "max_bytes": 100, "required": True}}
workflow(type = "playbook", tasks = [command(name = "a", run = "true")])`),
    );
    const launch = (rules) =>
      admin.call("POST", "/playbooks/filed/launch", { max_cost: 1, params: { rules } });
    assert.equal((await launch(marks.path("turns"))).status, 422);
    const { body } = await launch("data:text/plain;base64,aGk=");
    assert.equal((await admin.ended(body)).status, "finished");
  });
});
