import assert from "node:assert/strict";
import { applyRetention } from "../../../controller/dispatch/reconciler/retention.ts";
import { sha256 } from "../../../controller/base/store/ids.ts";
import { json, sql } from "../../../controller/base/store/sql.ts";
import { git } from "../../support/git.ts";
import { issueWhen, REPO } from "../../support/pipeline.ts";
import { REPORT } from "./rows.ts";
import { startPuppets } from "./support.ts";

const PACKS = "acme/packs";

/** Files an issue and takes it through scoping. */
async function scoped({ file, act, turnOf }, files) {
  const upstream = await file();
  await act(upstream.name, "scope");
  return { upstream, ...await (await turnOf(upstream.name)).draft(files) };
}

Deno.test("an approval is of one pack, and gives one run", async (t) => {
  await using pipeline = await startPuppets({ CONTROLLER_PR_REPO_MAP: `${REPO}=bot/app` });
  const { admin, db, pass, turnOf, issue, act } = pipeline;
  await admin.post("/autopilot", { enabled: false });
  await admin.post("/repos", { id: REPO });
  const files = { "judge.sh": "#!/bin/sh\necho é\n", "blob": new Uint8Array([0, 255]) };
  const { key, upstream, scope: first } = await scoped(pipeline, files);
  const path = `/approvals/${encodeURIComponent(key)}`;
  const runs = async () => (await pass(), (await issue(key)).runs);
  let pack_digest;

  await t.step("what is shown is what the digest is of, however long it waits", async () => {
    await db.rows(sql`update packs set stored_at = now() - interval '1 year'`);
    await applyRetention(pipeline.controller);
    const { files, run } = await admin.get(path);
    assert.deepEqual(files.map(({ path, executable }) => [path, executable]), [
      ...[["blob", false], ["crucible.toml", false], ["judge.sh", true]],
    ]);
    assert.deepEqual([files[0].text, files[2].text], [null, "#!/bin/sh\necho é\n"]);
    assert.deepEqual(run, { max_cost: 25, iterations: 1, pr_repo: "bot/app" });
    assert.equal(
      sha256(await (await admin.send("GET", `${path}/pack`)).bytes()),
      first.pack_digest,
    );
  });

  await t.step("an edit of the issue marks the pack as stale", async () => {
    upstream.body = "And more.";
    await pass();
    assert.deepEqual((await admin.get("/approvals")).items.map(({ stale }) => stale), [true]);
  });

  await t.step("once it is scoped again, the earlier digest approves nothing", async () => {
    await act(key, "scope");
    assert.equal((await act(key, "approve", { pack_digest: first.pack_digest })).status, 409);
    ({ pack_digest } = (await (await turnOf(key)).draft()).scope);
    assert.equal((await act(key, "approve", { pack_digest: first.pack_digest })).status, 409);
    assert.deepEqual(await runs(), []);
  });

  await t.step("nor does parking and unparking, or a row that says it is running", async () => {
    await db.rows(sql`update issues set status = 'running', requested = 'run' where id = ${key}`);
    assert.deepEqual(await runs(), []);
    assert.equal((await issue(key)).reason, "its pack is not approved");
    await db.rows(sql`update issues set parked_from = 'awaiting-approval' where id = ${key}`);
    assert.equal((await act(key, "approve", { pack_digest })).status, 409);
    assert.equal((await act(key, "unpark")).body.status, "awaiting-approval");
    assert.deepEqual(await runs(), []);
  });

  await t.step("a run that could not start is refused before anything is approved", async () => {
    const { body } = await act(key, "approve", { pack_digest, max_cost: 26 });
    assert.match(body.error, /over the cap of \$25/);
    assert.equal((await issue(key)).scope.approved_by, null);
  });

  await t.step("three approvals at once give one run", async () => {
    const approve = () => act(key, "approve", { pack_digest, max_cost: 3, iterations: 4 });
    const replies = await Promise.all([approve(), approve(), approve()]);
    assert.deepEqual(replies.map(({ status }) => status).sort(), [200, 409, 409]);
    const launched = (await runs()).map((run) => [run.pack_digest, run.max_cost, run.options]);
    const options = { iterations: 4, issue: key, repo: REPO, prRepo: "bot/app" };
    assert.deepEqual(launched, [[pack_digest, 3, options]]);
    const { items } = await admin.get("/audit");
    assert.equal(items.filter(({ action }) => action === "issue:approve").length, 1);
  });

  await t.step("closing the issue cancels its run, and only a person starts it again", async () => {
    upstream.state = "closed";
    assert.deepEqual((await runs()).map(({ status }) => status), ["cancelled"]);
    upstream.state = "open";
    assert.equal((await runs()).length, 1);
    await act(key, "unpark");
    const [again] = await runs();
    assert.deepEqual([again.status, again.pack_digest, again.max_cost], ["queued", pack_digest, 3]);
  });

  await t.step("cancelling the run parks the issue", async () => {
    await admin.post(`/playbook-runs/${(await issue(key)).run_id}/cancel`);
    assert.equal(
      (await issueWhen(admin, key, "parked")).reason,
      "its run was cancelled by user:admin",
    );
  });

  await t.step("a redispatch keeps the approver's limits, but for those it names", async () => {
    await db.rows(sql`update issues set status = 'done' where id = ${key}`);
    await act(key, "redispatch", { justification: "again", iterations: 2 });
    const [{ max_cost, options }] = await runs();
    assert.deepEqual([max_cost, options.iterations], [3, 2]);
  });

  await t.step("and a new draft that comes to nothing leaves those limits", async () => {
    const { html_url } = pipeline.forge.addPull(REPO, {
      head: { ref: "a" },
      base: { ref: "main" },
    });
    await admin.post(`/playbook-runs/${(await issue(key)).run_id}/cancel`);
    await issueWhen(admin, key, "parked");
    await db.rows(sql`update issues set pull_requests = ${json([html_url])} where id = ${key}`);
    await act(key, "scope");
    assert.equal((await (await turnOf(key)).end({ cost_usd: 10 })).status, "pr-open");
    await act(key, "redispatch", { justification: "again" });
    const [{ status, max_cost, options }] = await runs();
    assert.deepEqual([status, max_cost, options.iterations], ["queued", 3, 2]);
  });

  await t.step("an issue that was done while it had no pack is not redispatched", async () => {
    await db.rows(sql`update issues set status = 'done', scope_id = null where id = ${key}`);
    assert.equal((await act(key, "redispatch", { justification: "again" })).status, 409);
  });
  assert.deepEqual(pipeline.errors, []);
});

Deno.test("a pack can be approved in a pull request", async (t) => {
  await using pipeline = await startPuppets({
    CONTROLLER_PACK_REPO: PACKS,
    CONTROLLER_APPROVERS: "Ada",
    CONTROLLER_RETRY_AFTER: "0.01s",
  });
  const { admin, forge, pass, issue } = pipeline;
  forge.addRepo(PACKS);
  await admin.post("/autopilot", { enabled: false });
  await admin.post("/repos", { id: REPO });
  const status = async (key) => (await pass(), (await issue(key)).status);
  const inPacks = (...args) => git(forge.gitDir(PACKS), ...args);
  forge.onOpened = (pull) => void (pull.head.sha = inPacks("rev-parse", pull.head.ref));
  async function offered(files) {
    const { key, upstream } = await scoped(pipeline, files);
    const { scope } = await issueWhen(admin, key, "awaiting-approval");
    const pull = forge.pulls.find(({ html_url }) => html_url === scope.approval_pr);
    return { key, upstream, scope, pull };
  }
  forge.failOnce(403, /^POST .*\/pulls$/);
  const { key, upstream, scope, pull } = await offered({
    ".gitignore": "*.sh\n",
    ".gitattributes": "* text\n",
    "judge.sh": "a\r\nb",
  });

  await t.step("one draft holds every file, byte for byte, also after a failed try", () => {
    assert.deepEqual(forge.pulls.map(({ draft }) => draft), [true]);
    assert.ok(pull.body.includes(scope.pack_digest));
    assert.equal(pull.head.sha, scope.approval_commit);
    assert.equal(inPacks("show", `${pull.head.sha}:judge.sh`), "a\r\nb");
  });

  await t.step("an edit of the issue is pointed out once", async () => {
    upstream.title = "Lower the value";
    await pass();
    await pass();
    const posts = forge.calls.filter(({ method, url }) =>
      method === "POST" && url.pathname.endsWith("/comments")
    );
    assert.deepEqual(posts.map(({ body }) => /has been edited/.test(body.body)), [true]);
  });

  await t.step(
    "consent that is another's, edited, withdrawn or to other code is void",
    async () => {
      const review = (state, commit_id = pull.head.sha) => ({ kind: "review", state, commit_id });
      forge.say(pull.name, "bob", "/approve");
      forge.say(pull.name, "bob", "", review("APPROVED"));
      forge.say(pull.name, "ada", "Do not /approve yet");
      forge.say(pull.name, "ada", "/approve", { updated_at: "2999-01-01T00:00:00Z" });
      forge.say(pull.name, "ada", "", review("APPROVED"));
      forge.say(pull.name, "ada", "", review("CHANGES_REQUESTED"));
      assert.equal(await status(key), "awaiting-approval");
      forge.say(pull.name, "ada", "", review("APPROVED", "f".repeat(40)));
      assert.equal(await status(key), "awaiting-approval");
      forge.say(pull.name, "ada", "", review("APPROVED"));
      assert.equal(await status(key), "running");
      const { scope, runs } = await issue(key);
      assert.deepEqual([scope.approved_by, runs.length], ["github:ada", 1]);
      const audited = (await admin.get("/audit")).items.filter((it) =>
        it.action === "issue:approve"
      );
      assert.deepEqual(audited.map(({ actor, after }) => [actor, after.digest]), [
        ["github:ada", scope.pack_digest],
      ]);
    },
  );

  await t.step("/approve counts while the branch holds the drafted pack", async () => {
    const { key, pull, scope } = await offered();
    pull.head.sha = "f".repeat(40);
    forge.say(pull.name, "ADA", "/approve\r\n");
    assert.equal(await status(key), "awaiting-approval");
    assert.match((await issue(key)).reason, /no longer holds the drafted pack/);
    pull.head.sha = scope.approval_commit;
    assert.equal(await status(key), "running");
  });

  await t.step("closing the pull request parks the issue", async () => {
    const { key, pull } = await offered();
    pull.state = "closed";
    assert.equal(await status(key), "parked");
  });
  assert.deepEqual(pipeline.errors, []);
});

Deno.test("what happens on GitHub around an approval is not lost", async (t) => {
  await using pipeline = await startPuppets({ CONTROLLER_PR_REPO_MAP: `${REPO}=${REPO}` });
  const { admin, db, forge, pass, turnOf, issue, act } = pipeline;
  await admin.post("/autopilot", { enabled: false });
  await admin.post("/repos", { id: REPO });

  /** An issue whose approved pack has opened a pull request into `base`. */
  async function withPull(base) {
    const { key, scope } = await scoped(pipeline);
    const pull = forge.addPull(REPO, { head: { ref: "work" }, base: { ref: base } });
    await db.rows(sql`
      update scopes set approved_by = 'user:admin', approved_at = now() where id = ${scope.id}`);
    await db.rows(sql`
      update issues set status = 'pr-open', pull_requests = ${
      json([pull.html_url])
    } where id = ${key}`);
    return { key, scope, merge: () => Object.assign(pull, { state: "closed", merged: true }) };
  }

  await t.step("the drafted text is shown, and a closed issue is not approved", async () => {
    const { key, upstream, scope: { pack_digest } } = await scoped(pipeline);
    Object.assign(upstream, { title: "Delete it all", state: "closed" });
    const { status, body } = await act(key, "approve", { pack_digest });
    assert.deepEqual([status, /closed on GitHub/.test(body.error)], [409, true]);
    const { goal, closed_upstream } = await admin.get(`/approvals/${encodeURIComponent(key)}`);
    assert.deepEqual([/Raise the value/.test(goal), closed_upstream], [true, true]);
  });

  await t.step("the reason for a rejection reaches the next draft", async () => {
    const { key } = await scoped(pipeline);
    await act(key, "park", { reason: "it measures the wrong thing" });
    assert.equal((await issue(key)).can_scope, true);
    await act(key, "scope");
    const turn = await turnOf(key);
    assert.match(JSON.stringify(turn.job), /rejected: it measures the wrong thing/);
    await turn.draft();
  });

  await t.step("pull requests are still followed after a new draft fails", async () => {
    const { key, scope, merge } = await withPull("main");
    await act(key, "scope");
    const stages = [{ name: "propose", passed: false, detail: "the judge can be gamed" }];
    const rounds = [{ round: 1, kind: "draft", passed: false, findings: [], cost: 0 }];
    const after = await (await turnOf(key)).end({
      report: { ...REPORT, digest: null, stages, rounds },
    });
    assert.deepEqual([after.status, after.scope.id], ["pr-open", scope.id]);
    merge();
    await pass();
    assert.equal((await issue(key)).status, "done");
  });

  await t.step("a merge into a throwaway branch does not make the issue done", async () => {
    const { key, merge } = await withPull("work-base");
    merge();
    await pass();
    const { status, reason } = await issue(key);
    assert.deepEqual([status, /merged only into work-base/.test(reason)], ["parked", true]);
  });
  assert.deepEqual(pipeline.errors, []);
});

Deno.test("an issue's run starts and ends only as people ask", async (t) => {
  await using pipeline = await startPuppets({ CONTROLLER_PR_REPO_MAP: `${REPO}=${REPO}` });
  const { admin, db, forge, pass, issue, act } = pipeline;
  await admin.post("/autopilot", { enabled: false });
  await admin.post("/repos", { id: REPO });
  const { key, scope: { pack_digest } } = await scoped(pipeline);
  await act(key, "approve", { pack_digest, max_cost: 1 });
  const after = async () => (await pass(), await issue(key));

  await t.step("parking a running issue cancels its run", async () => {
    const { status, run_id } = await after();
    assert.equal(status, "running");
    await act(key, "park", { reason: "not now" });
    const parked = await after();
    assert.deepEqual([parked.status, parked.reason], ["parked", "not now"]);
    assert.deepEqual(parked.runs.map(({ id, status }) => [id, status]), [[run_id, "cancelled"]]);
  });

  const [first, second] = ["one", "two"].map((ref) =>
    forge.addPull(REPO, { head: { ref }, base: { ref: "main" } })
  );
  const urls = json([first.html_url, second.html_url]);
  await db.rows(
    sql`update issues set status = 'pr-open', pull_requests = ${urls} where id = ${key}`,
  );
  await admin.post("/autopilot", { enabled: true });

  await t.step("a remark on a line of an approving review starts no run", async () => {
    const { id } = forge.say(first.name, "ada", "Good.", { kind: "review", state: "APPROVED" });
    forge.say(first.name, "ada", "Neat!", { kind: "line", pull_request_review_id: id, path: "a" });
    const { status, reason, runs } = await after();
    assert.deepEqual([status, reason, runs.length], ["pr-open", null, 1]);
  });

  await t.step("nor does a comment from before the upgrade that brought follow-ups", async () => {
    forge.say(second.name, "ada", "Thanks.", { created_at: "2020-01-01T00:00:00Z" });
    const { status, reason, runs } = await after();
    assert.deepEqual([status, runs.length], ["pr-open", 1]);
    assert.match(reason, /^1 review comment to pass on: written before/);
  });

  await t.step("nor does a comment once the work is merged", async () => {
    Object.assign(second, { state: "closed", merged: true });
    forge.say(first.name, "ada", "We took the other one.");
    const { status, reason, runs } = await after();
    assert.deepEqual([status, runs.length], ["pr-open", 1]);
    assert.match(reason, /^1 review comment to pass on: .* was merged/);
  });
  assert.deepEqual(pipeline.errors, []);
});

Deno.test("an issue says whether a pack can be drafted, as the request decides it", async () => {
  await using pipeline = await startPuppets({ CONTROLLER_SCOPE_EXECUTOR: "disabled" });
  const { admin, file, issue, act } = pipeline;
  await admin.post("/autopilot", { enabled: false });
  await admin.post("/repos", { id: REPO });
  const { name } = await file();
  assert.deepEqual([(await issue(name)).can_scope, (await act(name, "scope")).status], [
    false,
    409,
  ]);
});
