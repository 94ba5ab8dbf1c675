// The pipeline's pull requests in a fork, with every call held to GitHub's API description.

import assert from "node:assert/strict";
import { git, scratch } from "../support/mod.ts";
import { issuePath, issueWhen, REPO, startPipeline } from "../support/pipeline.ts";
import { holdToContract } from "./support/github_contract.ts";

const FORK = "bot/app";

Deno.test("pull requests in a fork", async (t) => {
  await using pipeline = await startPipeline();
  const { admin, forge } = pipeline;
  const { problems, seen } = await holdToContract(forge);
  forge.addRepo(FORK, forge.gitDir(REPO));
  await admin.put(`/repos/${encodeURIComponent(REPO)}`, { pr_repo: FORK });
  const inFork = (...args) => git(forge.gitDir(FORK), ...args);
  async function opened(title) {
    const { key, scope: { pack_digest } } = await pipeline.awaitingApproval({ title });
    await admin.post(issuePath(key, "approve"), { pack_digest });
    await issueWhen(admin, key, "pr-open");
    return { key, pull: forge.pulls.at(-1) };
  }
  function merge(pull) {
    inFork("fetch", "-q", ".", `${pull.head.ref}:${pull.base.ref}`);
    Object.assign(pull, { state: "closed", merged: true });
  }
  const { key, pull } = await opened("Raise the value");

  await t.step("it targets the fork's real branch, and leaves the upstream alone", () => {
    assert.deepEqual([pull.repo, pull.base.ref, pull.draft], [FORK, "main", true]);
    assert.equal(git(forge.gitDir(REPO), "branch", "--format=%(refname:short)"), "main");
  });

  await t.step("a comment on a line starts a follow-up, and an approval does not", async () => {
    const polls = () => forge.calls.filter(({ url }) => url.pathname.endsWith("/reviews")).length;
    forge.say(pull.name, "ada", "Looks good.", { kind: "review", state: "APPROVED" });
    const before = polls();
    const { runs } = await issueWhen(admin, key, () => polls() > before + 2);
    assert.equal(runs.length, 1);
    forge.say(pull.name, "bo", "Higher, please.", { kind: "line", path: "value.txt", line: 1 });
    const after = await issueWhen(
      admin,
      key,
      (it) => it.runs.length > 1 && it.status === "pr-open",
    );
    assert.deepEqual(after.runs.map((it) => it.launched_by), ["github:bo", "user:admin"]);
    assert.match(await admin.get(`/runs/${after.runs[0].id}/session`), /value.txt:1: Higher/);
  });

  await t.step("merging changes main, and the issue is done", async () => {
    for (const other of forge.pulls.slice(1)) other.state = "closed";
    merge(pull);
    assert.equal((await issueWhen(admin, key, "done")).reason, `${pull.html_url} was merged`);
    assert.equal(inFork("show", "main:value.txt"), "2");
  });

  await t.step("a fork that is behind gets a branch of its own, whose merge parks", async () => {
    await using folder = scratch();
    git(folder.dir, "clone", "-q", forge.gitDir(REPO), ".");
    git(folder.dir, "commit", "-q", "--allow-empty", "-m", "Upstream moves on");
    git(folder.dir, "push", "-q");
    const { key, pull } = await opened("Raise it again");
    assert.equal(pull.base.ref, `${pull.head.ref}-base`);
    merge(pull);
    assert.match((await issueWhen(admin, key, "parked")).reason, /merged only into/);
  });

  await t.step("each request and each reply is as GitHub describes it", () => {
    assert.deepEqual([...problems], []);
    const wanted = ["pulls/create", "pulls/get", "pulls/list-reviews", "repos/get-branch"];
    assert.deepEqual(wanted.filter((id) => !seen.has(id)), []);
  });
});
