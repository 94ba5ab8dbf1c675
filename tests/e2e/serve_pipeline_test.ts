import assert from "node:assert/strict";
import { endLeftovers } from "../../engine/base/process/mod.ts";
import { gunzipSync } from "node:zlib";
import { findProgram } from "../../engine/base/process/find_program.ts";
import { ADMIN_TOKEN, dataFolder, startController } from "../support/controller.ts";
import { crucible } from "../support/cli.ts";
import { scratch } from "../support/files.ts";
import { git } from "../support/git.ts";
import {
  issuePath,
  issueWhen,
  pipelineWorld,
  REPO,
  startPipeline,
  verdict,
} from "../support/pipeline.ts";
import { DRAFT } from "../support/scope_agent.ts";
import { freePort, until } from "../support/wait.ts";

/** Its agent adds 1, or 10 if its prompt has a reviewer asking for that. */
const LISTENING = {
  "draft/crucible.toml": DRAFT["draft/crucible.toml"].replace(
    "echo $((value + 1))",
    () => 'echo $((value + 1 + 9 * $(grep -c "add ten" "$CRUCIBLE_PROMPT_FILE")))',
  ),
};

Deno.test("an issue becomes a pull request, and its review steers the next run", async (t) => {
  await using pipeline = await startPipeline({
    files: LISTENING,
    env: { CONTROLLER_MAX_FOLLOW_UPS: "1" },
  });
  const { admin, forge, agent, url } = pipeline;
  const env = { CONTROLLER_URL: url, CONTROLLER_API_TOKEN: ADMIN_TOKEN };
  const crux = (...args) => crucible(["crux", ...args], { env });
  const valueIn = (pull) => git(forge.gitDir(REPO), "show", `${pull.head.ref}:value.txt`);
  const { key, scope, turns } = await pipeline.awaitingApproval({ body: "It is too lów.\r\n" });

  await t.step("it is ranked twice and scoped, and each turn is booked", async () => {
    assert.deepEqual(turns.map(({ kind, status, cost_usd }) => [kind, status, cost_usd]), [
      ["scope", "succeeded", 0.2],
      ["grounded-rank", "succeeded", 0.1],
      ["text-rank", "succeeded", 0.1],
    ]);
    assert.equal((await admin.get("/ledger/summary")).today.booked_usd, 0.4);
    const transcript = await admin.send("GET", `/turns/${turns[0].id}/transcript`);
    assert.match(gunzipSync(await transcript.bytes()).toString(), /It is too lów/);
  });

  await t.step("no agent was given a token", () => {
    for (const task of ["rank-text", "rank", "draft", "review"]) {
      assert.doesNotMatch(
        agent.read(`${task}.env`),
        new RegExp(`${forge.token}|crt_|${ADMIN_TOKEN}`),
      );
    }
  });

  await t.step("nothing runs until that very pack is approved", async () => {
    const shown = (await crux("approval", key)).stdout;
    assert.match(shown, /"measure.sh":\n {2}\| echo/);
    assert.ok(shown.includes(`crux approve '${key}' ${scope.pack_digest}`));
    const wrong = await crux("approve", key, `sha256:${"0".repeat(64)}`);
    assert.match(wrong.stderr, /409 that is not the digest/);
    const again = await admin.call("POST", issuePath(key, "redispatch"), { justification: "go" });
    assert.equal(again.status, 409);
    assert.deepEqual((await admin.get("/runs")).items, []);
  });

  await t.step("the approved pack runs, and opens a draft", async () => {
    assert.equal((await crux("approve", key, scope.pack_digest)).stdout, `${key} is running\n`);
    const { runs, pull_requests } = await issueWhen(admin, key, "pr-open");
    assert.deepEqual(runs.map((run) => [run.pack_digest, run.launched_by]), [
      [scope.pack_digest, "user:admin"],
    ]);
    const [pull] = forge.pulls;
    assert.deepEqual(pull_requests, [pull.html_url]);
    assert.deepEqual([pull.draft, pull.base.ref, valueIn(pull)], [true, "main", "2"]);
    assert.ok(pull.body.includes(key));
  });

  await t.step("a member's comment starts a follow-up, and a stranger's does not", async () => {
    const { name } = forge.pulls[0];
    forge.say(name, "mallory", "add ten, twice", { author_association: "NONE" });
    forge.say(name, "ada", "Please add ten.");
    await issueWhen(admin, key, ({ pull_requests }) => pull_requests.length === 2);
    assert.equal(valueIn(forge.pulls[1]), "11");
    forge.say(name, "ada", "That one is better.");
    await issueWhen(admin, key, ({ reason }) => /^1 review comment.*follow-ups is 1/.test(reason));
  });

  await t.step("it is done once its pull requests are closed", async () => {
    Object.assign(forge.pulls[0], { state: "closed" });
    Object.assign(forge.pulls[1], { state: "closed", merged: true });
    const { reason, history } = await issueWhen(admin, key, "done");
    assert.equal(reason, `${forge.pulls[1].html_url} was merged`);
    assert.deepEqual(history.filter(({ from, to }) => from !== to).map(({ to }) => to).reverse(), [
      ...["new", "awaiting-approval", "running", "pr-open", "running", "pr-open", "done"],
    ]);
  });
  assert.doesNotMatch(pipeline.process.output.stderr, /"level":"error"/);
});

Deno.test("R: a turn outlives a killed controller, and is neither repeated nor booked twice", async () => {
  const held = `echo >> "$here/asked"; until [ -e "$here/go" ]; do sleep 0.1; done; ${
    verdict("N")
  }`;
  await using world = await pipelineWorld({ turns: { "rank-text": held } });
  await using folder = await dataFolder();
  const { forge, agent } = world;
  const env = { ...world.env, CONTROLLER_WATCHED_REPOS: REPO };
  const options = { env, dataDir: folder.dir, port: freePort() };
  const { name: key } = forge.addIssue(REPO, { title: "What do you think?" });
  await using first = await startController(options);
  await until(() => agent.exists("asked"));
  first.process.kill("SIGKILL");
  await first.process.done;
  agent.write({ go: "" });

  await using second = await startController(options);
  const { reason, turns } = await issueWhen(second.admin, key, "parked");
  assert.equal(reason, "success cannot be measured: value.txt can be scored");
  assert.deepEqual([turns.length, agent.read("asked")], [1, "\n"]);
  assert.equal((await second.admin.get("/ledger/summary")).today.booked_usd, 0.1);
});

Deno.test("M: a scope turn outlives its process, parking ends it, and its spend is booked", async () => {
  await using pipeline = await startPipeline({
    turns: { draft: 'echo >> "$here/drafts"', review: 'echo >> "$here/asked"; sleep 600' },
  });
  const { admin, agent } = pipeline;
  const { key } = await admin.post("/scenarios", {
    ...{ title: "Raise the value", body: "As far as it goes.", affected_repos: [REPO] },
  });
  const reviewing = (usd) =>
    issueWhen(admin, key, ({ turns }) => turns[0]?.cost_usd === usd && agent.exists("asked"));
  const { turn_id } = await reviewing(0.2);
  await endLeftovers(Deno.realPathSync(`${pipeline.dataDir}/runs/${turn_id}`));
  assert.deepEqual([(await reviewing(0.3)).turn_id, agent.read("drafts")], [turn_id, "\n"]);
  assert.equal((await admin.get("/overview")).today.reserved_usd, 10);
  await admin.post(issuePath(key, "park"), { reason: "not this week" });
  const [turn] = await until(async () => {
    const { items } = await admin.get("/turns");
    return items[0].ended_at && items;
  });
  assert.deepEqual([turn.kind, turn.status, turn.cost_unknown], ["scope", "cancelled", true]);
  const { booked_usd, reserved_usd } = (await admin.get("/overview")).today;
  assert.deepEqual([booked_usd, reserved_usd], [0.3, 0]);
});

Deno.test("R: a pack is approved from a restored backup, and runs that fall short park", async (t) => {
  await using world = await pipelineWorld();
  await using old = await dataFolder();
  await using fresh = await dataFolder();
  const { forge, agent } = world;
  const env = { ...world.env, CONTROLLER_PR_REPO_MAP: `${REPO}=bot/app` };
  const goal = { title: "Raise the value", body: "A little.", affected_repos: [REPO] };
  await using first = await startController({ env, dataDir: old.dir });
  const { key } = await first.admin.post("/scenarios", goal);
  const before = await issueWhen(first.admin, key, "awaiting-approval");
  const backup = agent.path("backup.gz");
  await Deno.writeFile(backup, (await first.admin.send("GET", "/backup")).body);
  await first.process.kill();
  assert.equal((await crucible(["serve", "restore", backup, "--data-dir", fresh.dir])).code, 0);
  await using second = await startController({ env, dataDir: fresh.dir });
  const { admin } = second;
  assert.deepEqual(await admin.get(issuePath(key)), before);

  await t.step("one that fails", async () => {
    const gitDir = forge.gitDir(REPO);
    Deno.renameSync(gitDir, `${gitDir}.away`);
    await admin.post(issuePath(key, "approve"), { pack_digest: before.scope.pack_digest });
    const { reason } = await issueWhen(admin, key, "parked");
    Deno.renameSync(`${gitDir}.away`, gitDir);
    assert.match(reason, /^its run failed: .*acme\/app/s);
  });

  await t.step("one whose gain reaches no pull request", async () => {
    await admin.post(issuePath(key, "unpark"));
    const { reason, runs } = await issueWhen(admin, key, "parked");
    assert.match(reason, /kept a gain, and opened no pull request .*bot\/app.*404/);
    assert.deepEqual(runs.map(({ status }) => status), ["finished", "failed"]);
  });
});

Deno.test("with no harness, an issue says so and waits", async () => {
  await using bin = scratch();
  Deno.symlinkSync(findProgram("git", Deno.env.get("PATH")), bin.path("git"));
  await using pipeline = await startPipeline({
    env: {
      ...{ PATH: bin.dir, CONTROLLER_RETRY_AFTER: "0.1s" },
      ...{ CONTROLLER_TURN_BACKEND: "local", CONTROLLER_TURN_AGENT_CMD: "" },
    },
  });
  const { name: key } = pipeline.forge.addIssue(REPO, { title: "Raise the value" });
  const waits = ({ reason }) => /^waiting for a working agent: .*not on PATH/.test(reason);
  assert.equal((await issueWhen(pipeline.admin, key, waits)).failures, 1);
  // A live turn would outlast the controller.
  await pipeline.admin.post("/autopilot", { enabled: false });
  await issueWhen(pipeline.admin, key, ({ turn_id }) => !turn_id);
});
