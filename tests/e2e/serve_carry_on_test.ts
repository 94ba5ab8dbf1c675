// No ended run is a dead end, and a repository needs no pack.

import assert from "node:assert/strict";
import { startInProcess } from "../controller/access/teams/support.ts";
import { assertRefused, suppliesOf } from "../controller/catalog/secrets/support.ts";
import { playbookFiles } from "../support/controller.ts";
import { git, gitRepo, scratch, until } from "../support/mod.ts";

const RAISE = "echo $(($(cat value.txt) + 1)) >value.txt";

Deno.test("carrying on from a run on the controller", async (t) => {
  await using repo = gitRepo({
    "value.txt": "10\n",
    "bench.sh": 'echo "{\\"valid\\": true, \\"score\\": $(cat value.txt)}"\n',
  });
  await using folder = scratch();
  await using server = await startInProcess({ CONTROLLER_MAX_CONCURRENT_RUNS: "2" });
  const { admin } = server;
  const patchOf = async ({ id }) => (await admin.send("GET", `/runs/${id}/result/patch`)).text();
  async function cancel(run) {
    await admin.post(`/playbook-runs/${run.id}/cancel`);
    assert.equal((await admin.ended(run)).status, "cancelled");
  }

  await t.step("a cancelled loop goes on from what it kept, under new ceilings", async () => {
    const wait = `[ $(cat value.txt) = 10 ] || until [ -e ${
      folder.path("go")
    } ]; do sleep 0.1; done`;
    await admin.upload("raise", {
      "agent.sh": `${wait}\n${RAISE}\n`,
      "crucible.toml": `repo.path = "${repo.dir}"
        agent = {backend = "command", agent_cmd = "sh ../agent.sh", goal = "Raise the value"}
        judge = {measure_cmd = "sh bench.sh", direction = "higher", exact = true}`,
    });
    const first = await admin.launch("raise", { iterations: 2 });
    const carryOn = ({ id }, body) => admin.post(`/runs/${id}/continue`, body);
    await until(async () => (await admin.get(`/runs/${first.id}/result`)).range?.commits === 1);
    await assertRefused(admin.call("POST", `/runs/${first.id}/continue`), 422, /still running/);
    await cancel(first);
    folder.write({ go: "" });

    server.controller.config.maxConcurrent = 0;
    const unstarted = await carryOn(first);
    await cancel(unstarted);
    server.controller.config.maxConcurrent = 2;
    const second = await admin.ended(await carryOn(unstarted, { iterations: 2, max_cost: 3 }));
    const expected = { status: "finished", best_score: 13, max_cost: 3, rerun_of: first.id };
    assert.partialDeepStrictEqual(second, { ...expected, standing: { gain: 3 } }, second.reason);
    assert.match(await patchOf(second), /^-10\n\+13$/m);
  });

  await t.step("a continuation that kept nothing passes its own parameters on", async () => {
    await admin.upload("paced", {
      "workflow.star": `params = {"pace": {"type": "string", "default": "slow"}}
default_autoresearch([])`,
      "crucible.toml": `repo.path = "${repo.dir}"
        agent = {backend = "command", agent_cmd = "${RAISE}", goal = "Raise the value"}
        judge = {measure_cmd = "sh bench.sh", direction = "higher", exact = true}`,
    });
    server.controller.config.maxConcurrent = 0;
    let run = await admin.launch("paced", { params: { pace: "first" } });
    for (const body of [{ params: { pace: "second" } }, {}]) {
      await cancel(run);
      run = await admin.post(`/runs/${run.id}/continue`, body);
    }
    await cancel(run);
    server.controller.config.maxConcurrent = 2;
    assert.deepEqual(run.params, { pace: "second" });
  });

  await t.step("a playbook that was cancelled midway is rerun with new parameters", async () => {
    const workflow = `params = {"pace": {"type": "string", "default": "slow"}}
a = command(name = "a", run = "echo made >a.txt")
b = command(name = "b", run = "test -f a.txt && (test -e ${
      folder.path("hurry")
    } || sleep 600)", depends_on = [a])
workflow(type = "playbook", tasks = [a, b])`;
    await admin.upload("two", playbookFiles(workflow));
    const run = await admin.launch("two");
    await until(async () => (await admin.get(`/runs/${run.id}`)).tasks[1]?.status === "running");
    await cancel(run);
    folder.write({ hurry: "" });
    const body = { max_cost: 2, max_time: "10m" };
    const rerun = await admin.ended(await admin.post(`/runs/${run.id}/rerun`, body));
    assert.partialDeepStrictEqual(rerun, {
      ...{ status: "finished", max_cost: 2, max_secs: 600 },
      tasks: [{ task: "a", reused_from: run.id }, { task: "b", status: "pass" }],
    }, rerun.reason);
    const other = await admin.post(`/runs/${run.id}/rerun`, { params: { pace: "brief" } });
    assert.deepEqual((await admin.ended(other)).params, { pace: "brief" });
  });

  // It is confined, so ui_starting_test.ts runs one.
  await t.step("a repository at a short commit id gets a pack and a run, once", async () => {
    server.controller.config.maxConcurrent = 0;
    const wish = {
      ...{ repo: `file://${repo.dir}`, ref: git(repo.dir, "rev-parse", "--short", "HEAD") },
      ...{ goal: "Raise the value", edit: ["value.txt"], bench: "sh bench.sh", agent_cmd: RAISE },
      ...{ direction: "higher", max_cost: 1, idempotency_key: "once" },
    };
    const run = await admin.post("/optimize", wish);
    assert.equal((await admin.post("/optimize", wish)).id, run.id);
    const manifest = await admin.send("GET", `/playbooks/${run.playbook}/files/crucible.toml`);
    assert.match(await manifest.text(), RegExp(`ref = "${git(repo.dir, "rev-parse", "HEAD")}"`));
    await admin.post("/secrets", { name: "wide", value: "for-the-domain" });
    const scope_id = repo.dir.split("/").slice(-2).join("/");
    await admin.post("/secrets/wide/bindings", { scope_kind: "domain", scope_id });
    assert.ok(Object.values(await suppliesOf(server, run)).includes("for-the-domain"));
    await cancel(run);
    server.controller.config.maxConcurrent = 2;
  });

  await t.step("a holdout that fails on the baseline proves nothing", async () => {
    await admin.upload("doubtful", {
      "crucible.toml": `repo.path = "${repo.dir}"
        agent = {backend = "command", agent_cmd = "${RAISE}", goal = "Raise the value"}
        [judge]\nmeasure_cmd = "sh bench.sh"\ndirection = "higher"\nexact = true
        holdout_cmd = 'cd "$CRUCIBLE_WORKSPACE" && [ $(cat value.txt) != 10 ] && sh bench.sh'`,
    });
    const run = await admin.ended(await admin.launch("doubtful", { iterations: 1 }));
    assert.equal(run.status, "failed");
    assert.match((await admin.get(`/runs/${run.id}/result`)).doubt, /could not compare/i);
  });
  assert.deepEqual(server.errors, []);
});
