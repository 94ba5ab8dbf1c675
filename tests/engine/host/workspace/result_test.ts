import assert from "node:assert/strict";
import { readResult } from "../../../../engine/host/workspace/mod.ts";
import { adopt } from "../../../../engine/lanes/adopt/mod.ts";
import { git } from "../../../support/mod.ts";
import { commitAll, composite, project, REPO, sh } from "./support.ts";

async function keep(p, ...scripts) {
  const w = await p.open();
  for (const [n, script] of scripts.entries()) {
    await sh(w, script);
    await w.commit(`keep ${n}`);
  }
  await w.close();
  return readResult(await p.manifest(), { processes: p.processes });
}
const adoptAs = async (p, result, branch) =>
  adopt(await p.manifest(), result, { processes: p.processes, branch });

Deno.test("adopting puts every run's commits on a new branch, without injects", async () => {
  await using p = project(`${REPO}[workspace]\ninject = ["judge.sh", "a.txt"]`, {
    "pack/judge.sh": "1",
    "pack/a.txt": "injected",
    "repo/b": "b",
    "repo/c": "c",
  });
  using _first = await keep(p, "echo 1 >b; rm c");
  p.write({ "pack/judge.sh": "2", "repo/b": "mine" });
  using result = await keep(p, "mkdir é; echo 2 >é/new");
  assert.equal(new TextDecoder().decode(await result.diff(["--name-only"])), "b\nc\né/new\n");
  const index = Deno.readFileSync(p.path("repo/.git/index"));
  assert.equal((await adoptAs(p, result, "won"))[0].commits, 2);
  assert.deepEqual(Deno.readFileSync(p.path("repo/.git/index")), index);
  const repo = { dir: p.path("repo") };
  assert.equal(
    await sh(
      repo,
      "git fsck --strict; git status -sb; git show won:a.txt won:é/new; git log --format=%s won",
    ),
    "## main\n M b\na\n2\nkeep 0\nkeep 0\nstart",
  );
  assert.equal((await adoptAs(p, result, "won"))[0].existed, true);
  await assert.rejects(adoptAs(p, result, "main"), /branch main already exists/);
  await assert.rejects(adoptAs(p, result, "a b"), /not a valid branch name/);
  const { gitDir, head } = await result.histories[0].withoutInjects();
  git(p.dir, "init", "-q", "--bare", "remote");
  git(p.dir, "--git-dir", gitDir, "push", "-q", "remote", `${head}:refs/heads/pr`);
  assert.equal(git(p.path("remote"), "rev-parse", "pr"), git(repo.dir, "rev-parse", "won"));
});

Deno.test("a workspace that setup_cmd copied is adopted into the folder it came from", async () => {
  await using p = project('[repo]\npath = "."\n[workspace]\nsetup_cmd = "cp -R src workspace"', {
    "pack/src/s": "s\n",
  });
  await sh(p, "rm -rf repo");
  commitAll(p.dir);
  using result = await keep(p, "echo t >s");
  await adoptAs(p, result, "won");
  assert.equal(git(p.dir, "diff", "--name-only", "main", "won"), "pack/src/s");
  await sh(p, "echo other >pack/src/s; git commit -qam other");
  await assert.rejects(adoptAs(p, result, "later"), /shares no commit with the workspace/);
});

Deno.test("each changed component is adopted into its own repository", async () => {
  await using p = composite();
  using result = await keep(p, "echo 1 >one/a.txt", "echo 2 >two/b.txt");
  assert.deepEqual((await adoptAs(p, result, "won")).map(({ repo }) => repo), [
    p.path("repo"),
    p.path("other"),
  ]);
  assert.equal(
    await sh(p, "git -C repo ls-tree --name-only won; git -C other show won:b.txt"),
    "a.txt\n2",
  );
});

Deno.test("a large file that came and went is not in the adopted history", async () => {
  await using p = project();
  using result = await keep(
    p,
    "truncate -s 51M app; echo 1 >a.txt",
    "mv app data",
  );
  await adoptAs(p, result, "won");
  assert.equal(git(p.path("repo"), "log", "--format=", "--name-only", "main..won"), "data\na.txt");
  assert.deepEqual(result.histories[0].large, ["data"]);
});
