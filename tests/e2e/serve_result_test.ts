// A run's result leaves the controller in every form, whatever became of the run.

import assert from "node:assert/strict";
import { gunzipSync } from "node:zlib";
import { extract } from "tar";
import { applyRetention } from "../../controller/dispatch/reconciler/retention.ts";
import { sql } from "../../controller/base/store/sql.ts";
import { startInProcess } from "../controller/access/teams/support.ts";
import { assertRefused, packWith } from "../controller/catalog/secrets/support.ts";
import { ADMIN_TOKEN } from "../support/controller.ts";
import { FakeForge } from "../support/fake_forge.ts";
import { refusal } from "../support/fake_github.ts";
import { crucible, git, gitRepo, scratch, until } from "../support/mod.ts";

const SCORE = 'echo "{\\"valid\\": true, \\"score\\": $(cat "${1:-.}/value.txt")}"\n';

const loopOn = (repo, { agent = "", judge = "" } = {}) => ({
  "measure.sh": SCORE,
  "agent.sh": `${agent}\necho $(($(cat value.txt) + 1)) >value.txt\n`,
  "crucible.toml": `repo.path = "${repo.dir}"
    agent = {backend = "command", agent_cmd = "sh ../agent.sh", goal = "Raise the value"}
    workspace.inject = ["measure.sh"]
    [judge]\nmeasure_cmd = "sh measure.sh"\ndirection = "higher"\nexact = true\n${judge}`,
});

Deno.test("the result of a run on the controller", async (t) => {
  await using repo = gitRepo({ "value.txt": "9\n", ".gitattributes": "notes export-ignore\n" });
  repo.write({ "value.txt": "10\n", notes: "as they were\n" });
  git(repo.dir, "add", ".");
  git(repo.dir, "commit", "-qm", "Second");
  await using forge = new FakeForge().addRepo("acme/app", repo.dir);
  await using server = await startInProcess({ ...forge.env, CONTROLLER_MAX_CONCURRENT_RUNS: "2" });
  await using folder = scratch();
  const { admin, db, url } = server;
  const ada = await server.signIn("ada");
  const resultOf = ({ id }) => admin.get(`/runs/${id}/result`);
  async function save({ id }, form) {
    const response = await admin.send("GET", `/runs/${id}/result/${form}`);
    assert.equal(response.status, 200, response.ok ? "" : await response.text());
    Deno.writeFileSync(folder.path(form), await response.bytes());
    return folder.path(form);
  }
  const adopt = ({ id }, ...flags) =>
    crucible(["adopt", `${url}/runs/${id}`, ...flags], {
      cwd: repo.dir,
      env: { CONTROLLER_URL: url, CONTROLLER_API_TOKEN: ADMIN_TOKEN },
    });
  await admin.offer("raise", loopOn(repo));
  const run = await admin.ended(await ada.launch("raise", { iterations: 2 }));

  await t.step(
    "a refused pull request is tried again, and merges into the real branch",
    async () => {
      const open = (who, body) =>
        who.call("POST", `/runs/${run.id}/pull-request`, { repo: "acme/app", ...body });
      const offers = [await ada.get(`/runs/${run.id}/result`), await resultOf(run)];
      assert.deepEqual(offers.map(({ controller_token }) => controller_token), [false, true]);
      await assertRefused(open(ada), 422, /name a secret with a GitHub token/);
      await ada.post("/secrets", { name: "github", value: forge.token });
      await assertRefused(open(ada, { secret: "github", base: "absent" }), 422, /no branch absent/);
      forge.onOpened = () => (forge.pulls.pop(), refusal(403, "Resource not accessible"));
      await assertRefused(open(ada, { secret: "github" }), 422, /Resource not accessible/);
      forge.onOpened = undefined;
      const opened = [await open(ada, { secret: "github" }), await open(admin)];
      const [pull, ...others] = forge.pulls;
      assert.deepEqual([opened.map(({ body }) => body.url), others], [[
        pull.html_url,
        pull.html_url,
      ], []]);
      assert.deepEqual([pull.base.ref, pull.draft], ["main", true]);
      assert.match(pull.body, /\| 10 \| 12 \|/);
      assert.equal(git(forge.gitDir("acme/app"), "show", `${pull.head.ref}:value.txt`), "12");
      assert.deepEqual((await resultOf(run)).pull_requests, [pull.html_url]);
    },
  );

  await t.step("with its pack, adopt measures it and makes it smaller", async () => {
    assert.match((await adopt(run, "--minimal")).stderr, /--minimal needs its pack, as --manifest/);
    Deno.mkdirSync(folder.path("pack"));
    const archive = await (await admin.send("GET", `/runs/${run.id}/pack`)).bytes();
    Deno.writeFileSync(folder.path("pack.tar.gz"), archive);
    await extract({ file: folder.path("pack.tar.gz"), cwd: folder.path("pack") });
    const pack = ["--manifest", folder.path("pack/crucible.toml")];
    const { stdout, stderr } = await adopt(run, ...pack, "--minimal", "--branch", "least");
    assert.match(stdout, /the gain holds on main: .*10 -> 12/, stdout + stderr);
    assert.equal(git(repo.dir, "show", "least:value.txt"), "12");
  });

  await t.step("after retention it is still a patch, a bundle, a tree and a branch", async () => {
    await db.rows(sql`update runs set ended_at = now() - interval '400 days'`);
    await applyRetention(server.controller);
    await assertRefused(admin.call("GET", `/runs/${run.id}/log`), 410, /expired/);
    const { range } = await resultOf(run);
    assert.partialDeepStrictEqual(range, { base: git(repo.dir, "rev-parse", "HEAD"), commits: 2 });

    assert.equal(git(repo.dir, "apply", "--numstat", await save(run, "patch")), "1\t1\tvalue.txt");
    Deno.mkdirSync(folder.path("files"));
    await extract({ file: await save(run, "tree"), cwd: folder.path("files") });
    assert.deepEqual([folder.read("files/value.txt"), folder.read("files/notes")], [
      "12\n",
      "as they were\n",
    ]);
    assert.equal(folder.exists("files/measure.sh"), false);

    assert.match((await adopt(run, "--branch", "won")).stdout, /^adopted 2 commits as won in /);
    assert.equal(git(repo.dir, "show", "won:value.txt"), "12");
    git(folder.dir, "clone", "-q", "--single-branch", "--no-local", repo.dir, "clone");
    git(folder.path("clone"), "fetch", "-q", await save(run, "bundle"), "result");
    assert.equal(
      git(folder.path("clone"), "rev-parse", "FETCH_HEAD"),
      git(repo.dir, "rev-parse", "won"),
    );
  });

  await t.step("a cancelled loop has what it kept, and a doubt must be overruled", async () => {
    const agent = `[ "$CRUCIBLE_ITERATION" = 1 ] || sleep 600`;
    const judge = `holdout_cmd = 'sh measure.sh "$CRUCIBLE_WORKSPACE"'`;
    await admin.upload("slow", loopOn(repo, { agent, judge }));
    const slow = await admin.launch("slow", { iterations: 2 });
    await until(async () => (await resultOf(slow)).range?.commits === 1, { what: "a live result" });
    await admin.post(`/playbook-runs/${slow.id}/cancel`);
    assert.equal((await admin.ended(slow)).status, "cancelled");
    assert.match((await adopt(slow)).stderr, /the holdout has not measured.*--force/);
    const [{ branch }] = JSON.parse((await adopt(slow, "--force", "--json")).stdout);
    assert.equal(git(repo.dir, "show", `${branch}:value.txt`), "11");

    assert.match(
      gunzipSync(Deno.readFileSync(await save(slow, "tree"))).toString(),
      /as they were/,
    );
    const copies = await db.rows(sql`select from evidence_chunks where path like 'result-base/%'`);
    assert.equal(copies.length, 1);
  });

  await t.step("a playbook's bundle can be cloned, and lacks the files with a secret", async () => {
    const tasks = 'a = command(name = "a", run = "echo $TOKEN >.npmrc; echo made >out.txt")';
    const pack = packWith('[[secret]]\nname = "token"', tasks);
    pack["crucible.toml"] = pack["crucible.toml"]
      .replace(
        "[workspace]",
        '[workspace]\nsetup_cmd = "mkdir workspace; echo $TOKEN >workspace/.env"',
      );
    await admin.upload("make", pack);
    await admin.post("/secrets", { name: "token", value: "canary-93c1f7" });
    await admin.post("/secrets/token/bindings", { scope_id: "make" });
    const made = await admin.ended(await admin.launch("make"));
    assert.deepEqual((await resultOf(made)).warnings, [
      "files that hold a secret are left out: .npmrc, .env",
    ]);
    git(folder.dir, "clone", "-q", await save(made, "bundle"), "made");
    assert.equal(git(folder.path("made"), "log", "--format=", "--name-only"), "out.txt");
  });

  await t.step("a run that kept nothing says so", async () => {
    await admin.upload("idle", packWith(""));
    const idle = await admin.ended(await admin.launch("idle"));
    assert.deepEqual((await resultOf(idle)).forms, []);
    await assertRefused(admin.call("GET", `/runs/${idle.id}/result/patch`), 404, /kept no commit/);
    assert.match((await adopt(idle)).stderr, /there is no run-result|nothing to adopt/);
  });
  assert.deepEqual(server.errors, []);
});
