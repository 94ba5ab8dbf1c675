import assert from "node:assert/strict";
import { sql } from "../../../controller/base/store/sql.ts";
import { REPO } from "../../support/pipeline.ts";
import { until } from "../../support/wait.ts";
import { REPORT } from "./rows.ts";
import { startPuppets } from "./support.ts";

Deno.test("issues are imported, ranked and parked", async (t) => {
  await using pipeline = await startPuppets({ CONTROLLER_RETRY_AFTER: "0.01s" });
  const { admin, forge, file, pass, turnOf, issue, act } = pipeline;
  await admin.post("/repos", { id: "Acme/App", label: "Ready" });
  const ready = (fields) => file({ labels: ["ready"], ...fields });

  await t.step("only open issues with the label come in, once", async () => {
    await admin.post("/autopilot", { enabled: false });
    forge.addPull(REPO, { title: "A pull request" });
    await file({ title: "No label" });
    await ready({ title: "Closed", state: "closed" });
    const { name } = await ready({ title: "<b>nul \0 é</b>", body: null });
    await pass();
    assert.deepEqual((await admin.get("/issues")).items.map(({ key }) => key), [name]);
    assert.equal((await issue(name.toUpperCase())).history.length, 1);
    await act(name, "park", { reason: "later" });
    await admin.post("/autopilot", { enabled: true });
  });

  await t.step("a repository that cannot be read says why", async () => {
    await admin.post("/repos", { id: "acme/gone" });
    await pass();
    assert.match(
      (await admin.get("/repos")).items[1].error,
      /GET \/repos\/acme\/gone\/issues: 404/,
    );
    await admin.delete("/repos/acme%2Fgone");
    const wrong = await admin.call("POST", "/repos", { id: "https://example.com/acme/app" });
    assert.match(wrong.body.error, /written OWNER\/REPO/);
    assert.equal((await admin.call("POST", "/repos", { id: REPO })).status, 409);
  });

  await t.step("a doubtful verdict gets a look at the code, and an edit a new one", async () => {
    const upstream = await ready();
    const key = upstream.name;
    assert.equal((await (await turnOf(key)).rank("N", "low")).status, "new");
    const grounded = await turnOf(key);
    assert.equal(grounded.job.kind, "grounded-rank");
    const parked = await grounded.rank("stale");
    assert.deepEqual([parked.parked_by, parked.reason], [
      "machine",
      "the work exists already: why",
    ]);

    upstream.body = "It is not done on Windows.";
    await pass();
    const again = await turnOf(key);
    assert.match(again.job.goal.text, /on Windows/);
    assert.match((await again.rank("T3")).reason, /tier T3 is not one/);
    await pass();
    assert.equal((await issue(key)).turns.length, 3);
  });

  await t.step("a verdict on text that has since been edited is not used", async () => {
    const upstream = await ready();
    const turn = await turnOf(upstream.name);
    upstream.title = "Something else";
    await pass();
    assert.equal((await turn.rank("N")).tier, null);
    assert.equal((await (await turnOf(upstream.name)).rank("N")).status, "parked");
  });

  await t.step("closing parks, reopening unparks, and a person's park is sticky", async () => {
    const upstream = await ready();
    const key = upstream.name;
    await turnOf(key);
    upstream.state = "closed";
    await pass();
    const closed = await issue(key);
    assert.deepEqual([closed.status, closed.turn_id], ["parked", null]);
    upstream.state = "open";
    await pass();
    assert.equal((await issue(key)).status, "new");
    await act(key, "park", { reason: "not ours" });
    upstream.body = "Please?";
    await pass();
    assert.equal((await issue(key)).reason, "not ours");
    assert.equal((await act(key, "unpark")).body.status, "new");
    assert.equal((await act(key, "unpark")).status, 409);
    await (await turnOf(key)).rank("N");
  });

  await t.step("an issue that loses the label costs nothing until it has it again", async () => {
    const upstream = await ready();
    await (await turnOf(upstream.name)).rank("N");
    upstream.labels = [];
    await pass();
    const { reason, turns } = await issue(upstream.name);
    assert.match(reason, /waiting for the label/);
    assert.equal(turns.length, 1);
    upstream.labels = ["READY"];
    await pass();
    await (await turnOf(upstream.name)).rank("N");
  });

  await t.step("a turn that dies is booked and tried again; the fifth parks", async () => {
    const { name: key } = await ready();
    for (let failures = 1; failures <= 5; failures++) {
      const turn = await turnOf(key);
      await turn.report({ cost_usd: 0.5 });
      await turn.report({ cost_usd: 0.125 });
      assert.equal((await turn.end(null, { state: "absent", crash: "killed" })).failures, failures);
    }
    const { reason, turns } = await issue(key);
    assert.match(reason, /^failed 5 times in a row: .*its process died: killed/);
    assert.deepEqual(turns.map((it) => [it.cost_usd, it.cost_unknown]), Array(5).fill([0.5, true]));
  });

  await t.step("a turn that overruns is ended", async () => {
    const { name: key } = await ready();
    const { id } = await turnOf(key);
    await pipeline.db.rows(sql`update turns set max_secs = 0 where id = ${id}`);
    await until(async () => (await admin.get(`/turns/${id}`)).ended_at);
    assert.match((await admin.get(`/turns/${id}`)).reason, /past its time ceiling/);
    await (await turnOf(key)).rank("N");
  });

  await t.step("a draft that fails parks with its stage, and cannot be approved", async () => {
    const goal = { title: "Faster", body: "Twice as fast", affected_repos: [REPO], git_ref: "v2" };
    const { key } = await admin.post("/scenarios", goal);
    const turn = await turnOf(key);
    assert.deepEqual([turn.job.kind, turn.job.repoRef], ["scope", "v2"]);
    const stages = [{ name: "propose", passed: false, detail: "the judge can be gamed" }];
    const rounds = [{ round: 1, kind: "draft", passed: false, findings: [], cost: 0 }];
    const { reason } = await turn.end({ report: { ...REPORT, digest: null, stages, rounds } });
    assert.equal(reason, "scoping failed at propose: the judge can be gamed");
    assert.deepEqual((await admin.get(`/issues/${key}/scope-report`)).stages, stages);
    assert.equal((await act(key, "approve", { pack_digest: "" })).status, 409);
  });

  await t.step("a turn's token serves one process, and ends with the turn", async () => {
    const turn = await turnOf((await ready()).name);
    const holder = pipeline.as(turn.env.CRUCIBLE_POD_TOKEN);
    const second = { claim: crypto.randomUUID(), cost_usd: 0 };
    for (const path of ["claim", "reports"]) {
      assert.equal((await holder.call("POST", `/turns/${turn.id}/${path}`, second)).status, 409);
    }
    await turn.rank("N");
    assert.equal((await holder.call("POST", `/turns/${turn.id}/claim`, second)).status, 401);
  });

  await t.step("the list is paged by priority, then by age", async () => {
    const keys = (await admin.get("/issues")).items.map(({ key }) => key);
    await act(keys[2], "bump", { priority: 5 });
    await act(keys[0], "bump", { priority: -1 });
    const listed = [];
    for (let cursor = ""; cursor !== null;) {
      const { items, next } = await admin.get(`/issues?limit=2${cursor && `&cursor=${cursor}`}`);
      listed.push(...items.map(({ key }) => key));
      cursor = next;
    }
    assert.deepEqual(listed, [keys[2], keys[1], ...keys.slice(3), keys[0]]);
  });
  assert.deepEqual(pipeline.errors, []);
});
