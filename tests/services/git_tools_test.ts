// Workspaces with the real Git LFS, git-crypt and Python, and with a Git that has reftables.

import assert from "node:assert/strict";
import { readResult } from "../../engine/host/workspace/mod.ts";
import { adopt } from "../../engine/lanes/adopt/mod.ts";
import { pushBranches } from "../../engine/remote/github/pulls.ts";
import { asUser, project, REPO, sh } from "../engine/host/workspace/support.ts";
import { crucible, events } from "../support/mod.ts";
import { apt, conda } from "./support/install.ts";

const OWN = `${REPO}[workspace]\ndir = "../repo"`;

async function adopted(p) {
  const result = await readResult(await p.manifest(), { processes: p.processes });
  await adopt(await p.manifest(), result, {
    processes: p.processes,
    branch: "won",
    repo: p.path("repo"),
  });
  return result;
}

Deno.test("LFS data is in every tree, stored once, and reaches the adopted and the published branch", async () => {
  await apt("git-lfs");
  for (const source of ["path", "url", "own"]) {
    await using p = project(source === "own" ? OWN : REPO);
    if (source === "url") {
      const toml = p.read("pack/crucible.toml").replace(
        REPO,
        `[repo]\nurl = "file://${p.path("repo")}"\n`,
      );
      p.write({ "pack/crucible.toml": toml });
    }
    const user = asUser(p);
    await user(
      "git lfs install; git lfs track '*.csv'; seq 1000 >old.csv; git add -A; git commit -qm data",
    );
    const w = await p.open();
    await sh(w, "seq 50 >new.csv");
    await w.commit("keep");
    for (const tree of [w, await w.isolate(), (await w.newSide().receive(await w.treeOf())).tree]) {
      assert.equal(await user("cat old.csv new.csv | wc -l; git status -s", tree), "1050");
    }
    const stores = await sh(
      p,
      "find . -path '*/lfs/objects/*' -type f | sed 's,/objects/.*,,' | sort -u",
    );
    if (source === "path") assert.equal(stores, "./repo/.git/lfs");
    await w.close();
    using result = await adopted(p);
    assert.match(await user("git show won:new.csv"), /^version https:\/\/git-lfs/);
    assert.equal(
      await user("git checkout -q won; rm new.csv; git checkout -q .; wc -l <new.csv"),
      "50",
    );

    await user("git init -q --bare remote", p);
    const [history] = result.histories;
    const { gitDir, head } = await history.withoutInjects();
    const url = `file://${p.path("remote")}`;
    const options = { env: p.processes.env, signal: new AbortController().signal };
    await pushBranches({ gitDir, url, lfs: Boolean(history.lfs) }, { pr: head }, options);
    assert.equal(
      await user(`git clone -q -b pr ${url} review; cat review/*.csv | wc -l`, p),
      "1050",
    );
  }
});

Deno.test("a git-crypt file is plain in every tree and encrypted in every commit", async () => {
  await apt("git-crypt");
  for (const toml of [REPO, OWN]) {
    await using p = project(toml, {
      "repo/.gitattributes": "*.key filter=git-crypt diff=git-crypt\n",
    });
    const user = asUser(p);
    await user("git-crypt init; echo old >a.key; git add -A; git commit -qm key");
    const w = await p.open();
    await sh(w, "echo new >b.key");
    await w.commit("keep");
    assert.equal(await user("cat a.key b.key; git status -s", await w.isolate()), "old\nnew");
    await w.close();
    using _ = await adopted(p);
    assert.match(await user("git cat-file blob won:b.key"), /^\0GITCRYPT/);
    assert.equal(await user("git checkout -q won; cat b.key"), "new");
  }
});

Deno.test("a repository with a reftable is cloned, worked in and adopted into", async () => {
  const path = Deno.env.get("PATH");
  Deno.env.set("PATH", `${await conda("git")}:${path}`);
  using _restore = { [Symbol.dispose]: () => Deno.env.set("PATH", path) };
  for (const toml of [REPO, OWN]) {
    await using p = project(toml);
    const user = asUser(p);
    await user("git tag v1; git refs migrate --ref-format=reftable");
    const first = await p.open();
    await sh(first, "echo b >a.txt; git checkout -q --detach");
    await first.commit("one");
    await sh(first, "rm -rf .git");
    const w = await p.open({ resume: true });
    await sh(w, "echo c >a.txt");
    await w.commit("two");
    assert.equal(await sh(await w.isolate(), "git describe --tags --abbrev=0"), "v1");
    await w.close();
    assert.equal(await sh(w, "git status -s; git log --format=%s"), "two\none\nstart");
    using _ = await adopted(p);
    assert.equal(await user("git show won:a.txt main:a.txt"), "c\na");
  }
});

Deno.test("parallel candidates and verify read LFS data, and never another's Python bytecode", async () => {
  await Promise.all([apt("git-lfs"), apt("python3")]);
  await using p = project(REPO, {
    "repo/.gitignore": "__pycache__/\n",
    "repo/m.py": "N = 5\n",
    "repo/agent.sh": `echo "N = $(echo 6918 | cut -c$((CRUCIBLE_CANDIDATE + 1)))" >m.py
      seq 10 >new.csv`,
    "repo/judge.py": `import glob, json, m, os
rows = sum(len(open(name).readlines()) for name in glob.glob("*.csv"))
print(json.dumps({"valid": os.path.exists(m.__cached__), "score": rows * 10 + m.N}))`,
  });
  p.write({
    "pack/crucible.toml": `${REPO}[agent]\nbackend = "command"\nagent_cmd = "sh agent.sh"
goal = "g"\n[judge]\nmeasure_cmd = "python3 judge.py"\ndirection = "higher"\n`,
  });
  await asUser(p)(
    "git lfs install; git lfs track '*.csv'; seq 1000 >old.csv; git add -A; git commit -qm data",
  );
  const options = { cwd: p.path("pack"), env: { HOME: p.path("home") } };
  const run = await crucible(
    ["--manifest", "crucible.toml", "--iterations", "1", "--parallel", "4"],
    options,
  );
  assert.equal(run.code, 0, run.stdout + run.stderr);
  const scores = events(p.path("pack/state"), "row").map((event) => (event.row ?? event).score);
  assert.deepEqual(scores.sort(), [10005, 10101, 10106, 10108, 10109], run.stdout + run.stderr);
  assert.equal(p.read("pack/workspace/m.py"), "N = 9\n");
  const verified = await crucible(["verify"], options);
  assert.equal(verified.code, 0, verified.stdout + verified.stderr);
  assert.equal(
    await sh(p, "find . -path '*/lfs/objects/*' -type f | cut -d/ -f2 | sort -u"),
    "repo",
  );
});
