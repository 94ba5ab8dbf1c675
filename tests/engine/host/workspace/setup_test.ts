import assert from "node:assert/strict";
import { Processes } from "../../../../engine/base/process/mod.ts";
import { explainDiskError } from "../../../../engine/host/workspace/disk_errors.ts";
import { git, subjects } from "../../../support/mod.ts";
import { commitAll, listing, project, REPO, sh } from "./support.ts";

Deno.test("a ref may be a branch, a tag or a commit", async () => {
  await using p = project();
  const commit = await sh(
    { dir: p.path("repo") },
    `git checkout -qb side; echo side >a.txt; git commit -qam side
    git tag -a v1 -m v1; git rev-parse HEAD; git checkout -q main`,
  );
  for (const ref of ["side", "v1", commit]) {
    p.write({
      "pack/crucible.toml": p.read("pack/crucible.toml").replace(
        /\[repo\][^[]*/,
        `[repo]\nurl = "file://${p.path("repo")}"\nref = "${ref}"\n`,
      ),
    });
    const w = await p.open({ dir: p.path(`check-${ref}`) });
    assert.equal(w.head(), commit);
    await w.close();
    await p.open({ dir: w.dir });
  }
  assert.deepEqual(p.notes, []);
});

Deno.test("a setup that cannot work says why and leaves no workspace", async () => {
  const cases = [
    ['[repo]\npath = "../none"', /\[repo\]\.path does not exist/],
    ['[repo]\npath = "."', /not in a Git repository.*run git init/],
    ['[repo]\npath = "../empty"', /has no commit yet/],
    [`${REPO}ref = "nope"`, /\[repo\]\.ref "nope" is not a branch, tag or commit/],
    [
      `${REPO}[workspace]\nsetup_cmd = "mkdir workspace; echo no >&2; exit 4"`,
      /setup_cmd failed: exit 4: no/,
    ],
    [`${REPO}[workspace]\nsetup_cmd = "true"`, /must create the folder/],
    [`${REPO}[workspace]\nprepare_cmd = "exit 5"`, /prepare_cmd failed: exit 5/],
    [`${REPO}[workspace]\ninject = ["*.py"]`, /"\*\.py" matches nothing/],
    [`${REPO}[workspace]\ninject = ["gone.sh"]`, /cannot inject gone\.sh/],
    [`${REPO}[workspace]\ninject = [{src = "crucible.toml", dst = "src"}]`, /it is a folder/],
  ];
  for (const [toml, message] of cases) {
    await using p = project(toml, { "repo/src/s": "s" });
    git(p.dir, "init", "-q", "empty");
    await assert.rejects(p.open(), { name: "UserError", message });
    assert.equal(await sh(p, "ls -A pack"), "crucible.toml\nstate");
  }
});

Deno.test("injects may be files, globs, folders and tables", async () => {
  const inject = 'inject = ["**/*.py", "data", {src = "seed", dst = "in/start", frozen = false}]';
  await using p = project(`${REPO}[workspace]\nsetup_cmd = "mkdir workspace"\n${inject}`, {
    "pack/a.py": "",
    "pack/t/b.py": "",
    "pack/data/.d": "",
    "pack/seed": "seed",
  });
  const w = await p.open();
  assert.equal(await listing(w), "a.py data data/.d in in/start t t/b.py");
  await sh(w, "echo mine >in/start");
  await w.commit("keep");
  await w.close();
  p.write({ "pack/a.py": "newer" });
  await p.open();
  assert.equal(await sh(w, "cat in/start a.py; git status -s"), "mine\nnewer");
  assert.deepEqual([subjects(w.dir)[0], p.notes], ["autoresearch: baseline workspace", []]);
});

Deno.test("a setup that a crash cut short is done again", async () => {
  await using p = project(REPO, { "pack/workspace/half": "", "pack/.workspace.unfinished": "" });
  assert.equal(await listing(await p.open({ resume: true })), "a.txt");
});

Deno.test("a workspace elsewhere leaves the usual one as it was", async () => {
  await using p = project(
    `${REPO}[workspace]\nsetup_cmd = "mkdir workspace; touch workspace/made"`,
  );
  const elsewhere = (name) => p.open({ dir: p.path(name, "w"), stateDir: p.path(name, "state") });
  assert.equal(await listing(await elsewhere("one")), "made");
  assert.equal(await sh(p, "ls -A pack"), "crucible.toml");
  const usual = await p.open();
  await sh(await elsewhere("two"), "rm made");
  assert.equal(await listing(usual), "made");
});

Deno.test("a second run builds on the first and on the user's edits, and notes a moved [repo]", async () => {
  await using p = project();
  const first = await p.open();
  await sh(first, "echo kept >a.txt");
  await first.commit("keep");
  await first.close();
  await sh(p, "echo mine >pack/workspace/mine; git -C repo commit -q --allow-empty -m later");
  await (await p.open()).restore();
  assert.equal(await sh(first, "cat a.txt mine"), "kept\nmine");
  assert.match(p.notes.join("\n"), /uncommitted edits.*\n\[repo\] has moved on/);
});

Deno.test("what a killed run left is saved on a branch, and not built on", async () => {
  await using p = project();
  await sh(
    await p.open(),
    "echo unjudged >a.txt; git commit -qam mine; touch .git/index.lock ../state/workspace.git/index.lock",
  );
  const w = await p.open();
  const branch = /branch (\S+)/.exec(p.notes[0])[1];
  assert.equal(
    await sh(w, `cat a.txt; git show ${branch}:a.txt; git log --format=%s`),
    "a\nunjudged\nstart",
  );
});

Deno.test("a resume survives a commit that power loss emptied", async () => {
  await using p = project();
  const w = await p.open();
  await sh(w, "echo b >a.txt");
  const lost = await w.commit("keep");
  await sh(w, `: >.git/objects/${lost.slice(0, 2)}/${lost.slice(2)}`);
  const resumed = await p.open({ resume: true });
  assert(!await resumed.hasCommit(lost));
  await resumed.restore();
  assert.equal(await sh(w, "cat a.txt; git log --format=%s"), "a\nstart");
});

Deno.test("fresh starts over, and every earlier result stays on a branch", async () => {
  await using p = project();
  for (const text of ["one", "two"]) {
    const w = await p.open({ fresh: true });
    await sh(w, `test $(cat a.txt) = a; echo ${text} >a.txt`);
    if (text === "one") await w.commit("keep");
    await w.close();
  }
  const w = await p.open({ fresh: true });
  const saved = p.notes.map((note) => git(w.dir, "show", `${/branch (\S+)/.exec(note)[1]}:a.txt`));
  assert.deepEqual(saved, ["one", "two"]);
});

Deno.test("G5: the user's checkout stays as it is, also with GIT_DIR set", async () => {
  await using p = project('[repo]\npath = ".."', { "pack/state/.gitignore": "*" });
  await sh(p, "rm -rf repo/.git");
  commitAll(p.dir);
  await sh(p, "echo mine >repo/a.txt; echo new >staged; git add staged");

  const processes = new Processes({ env: { ...p.processes.env, GIT_DIR: p.path(".git") } });
  const w = await p.open({ processes });
  await processes.shell("git reset -q --hard", { cwd: w.dir });
  await w.restore();
  assert.equal(git(p.dir, "status", "--porcelain"), " M repo/a.txt\nA  staged");
  assert.match(p.notes[0], /has uncommitted changes/);
});

Deno.test("G5: the user's checkout is a workspace only when clean, and on a new branch", async () => {
  await using p = project(`${REPO}[workspace]\ndir = "../repo"`, { "repo/mine": "" });
  p.write({ "repo/draft": "draft" });
  await assert.rejects(p.open(), /your own checkout.*\(draft\)/);
  await assert.rejects(p.open({ fresh: true }), /your own folder/);
  assert.equal(await sh(p, "cd repo; git status -sb; rm draft"), "## main\n?? draft");
  const w = await p.open();
  await sh(w, "echo b >a.txt");
  await w.commit("keep");
  assert.equal(
    await sh(w, "git log --format=%s main; git branch --show-current | cut -c1-9"),
    "start\ncrucible/",
  );
});

Deno.test("G5: the user's ignored files outlast a task that rewrites .gitignore", async () => {
  await using p = project(`${REPO}[workspace]\ndir = "../repo"`, {
    "repo/.gitignore": ".env",
    "repo/.env": "key",
    "repo/scratch/.gitignore": "*",
    "repo/scratch/idea": "",
  });
  const w = await p.open();
  await sh(w, ": >.gitignore");
  await w.snapshot();
  await w.restore();
  assert.equal(await listing(w), ".env .gitignore a.txt scratch scratch/.gitignore scratch/idea");
});

Deno.test("fresh moves a folder aside that no run made", async () => {
  await using p = project(REPO, {
    "pack/workspace/.gitignore": ".env",
    "pack/workspace/.env": "key",
  });
  assert.equal(await listing(await p.open({ fresh: true })), "a.txt");
  assert.equal(await sh(p, "cat pack/workspace.before-*/.env"), "key");
});

Deno.test("G5: a folder that the user's repository tracks is refused", async () => {
  await using p = project(`${REPO}[workspace]\ndir = "../repo/src"`, { "repo/src/s": "s" });
  await assert.rejects(p.open(), /belong to your repository/);
  assert(!p.exists("repo/src/.git"));
});

Deno.test("R4: a full disk is a clear error", () => {
  const error = explainDiskError(new Error("No space left on device (os error 28)"));
  assert.equal(error.name, "UserError");
  assert.match(error.message, /the disk is full; free some space, then carry on with --resume/);
});
