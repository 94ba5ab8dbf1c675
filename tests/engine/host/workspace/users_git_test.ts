import assert from "node:assert/strict";
import * as fc from "fast-check";
import { readResult } from "../../../../engine/host/workspace/mod.ts";
import { adopt } from "../../../../engine/lanes/adopt/mod.ts";
import { asUser, listing, project, REPO, sh, withSubmodule } from "./support.ts";

const OWN = `${REPO}[workspace]\ndir = "../repo"`;
const ROT13 = "tr a-z n-za-m";
const filter = (name, scope = "") =>
  `git config ${scope} filter.${name}.clean '${ROT13}'; git config ${scope} filter.${name}.smudge '${ROT13}'`;
const FILES = "find . -name .git -prune -o ! -type d -print | LC_ALL=C sort | xargs cksum";

/** Each is a shell script for the user's repository, run before its commit. */
const FEATURES = [
  "mkdir -p ~/.config/git; echo '*.env' >~/ignored; ln -s ~/ignored ~/.config/git/ignore",
  "printf '*.log\\n!keep.log\\n' >>.git/info/exclude",
  "echo '*.tmp' >.gitignore",
  "git config --global core.autocrlf true",
  "echo '*.txt text eol=crlf' >>.gitattributes",
  "echo '*.c ident' >>.git/info/attributes",
  "echo '*.latin text working-tree-encoding=ISO-8859-1' >>.gitattributes",
  `${filter("local")}; echo '*.secret filter=local' >>.gitattributes`,
  `${filter("included", "-f ~/more")}; git config --global "includeIf.gitdir:$PWD/.path" '~/more'
   echo '*.key filter=included' >~/attributes; git config core.attributesFile '~/attributes'`,
  "git config core.fileMode false",
  "git config core.symlinks false",
  "git config core.ignoreCase true",
];
const NAMES = [
  "a.txt",
  "d/b.txt",
  "x.env",
  "d/x.log",
  "keep.log",
  "x.tmp",
  "Y.TMP",
  "m.c",
  "n.latin",
  "s.secret",
  "d/k.key",
];

Deno.test("trees hold what the user's checkout gives, and commits what their git add stores", async () => {
  const name = fc.constantFrom(...NAMES);
  const text = fc.constantFrom("one\\n", "two\\r\\n", "$Id$\\n", "caf\\351\\n");
  const edit = fc.oneof(
    {
      weight: 4,
      arbitrary: fc.tuple(name, text).map(([name, text]) => `printf '${text}' >${name}`),
    },
    name.map((name) => `rm -f ${name}`),
    name.map((name) => `chmod +x ${name} || true`),
  );
  const edits = fc.array(edit, { minLength: 8, maxLength: 12 }).map((all) =>
    `mkdir -p d; ${all.join("; ")}`
  );
  const everything = NAMES.map((name) => `printf 'new $Id$\\r\\n' >${name}`).join("; ");
  await fc.assert(
    fc.asyncProperty(
      fc.subarray(FEATURES, { minLength: 3 }),
      edits,
      edits,
      async (features, first, second) => {
        await using p = project();
        const user = asUser(p);
        await user(`${first}; ln -s a.txt link; git add link; ${features.join("\n")}
        git add -A; git add --renormalize .; git commit -qm more; git clean -fdxq; git ls-files -z | xargs -0 rm; git checkout -q .`);
        const w = await p.open();
        const expected = await user(`${FILES} 2>&1 || true`);
        for (const tree of [w, await w.isolate()]) {
          assert.equal(await user(`${FILES} 2>&1 || true`, tree), expected);
          assert.equal(await user("git status -s", tree), "");
        }
        await user(second, w);
        assert.equal(await w.snapshot(), await user(`${second}; git add -A; git write-tree`));
      },
    ),
    {
      seed: 16,
      numRuns: Number(Deno.env.get("RUNS") ?? 6),
      endOnFailure: true,
      examples: [[FEATURES, `mkdir d; ${everything}`, everything.replaceAll("new", "newer")]],
    },
  );
});

Deno.test("the settings of a run's start hold on a resume, whatever was written since", async () => {
  await using p = project(REPO, { "repo/.gitattributes": "s filter=f\n" });
  const user = asUser(p);
  await user(`mkdir .git/vault; echo n-za-m >.git/vault/key; echo .env >>.git/info/exclude
    for way in clean smudge; do git config filter.f.$way 'tr a-z $(cat "$(git rev-parse --git-dir)/vault/key")'; done`);
  await sh(
    await p.open(),
    "git config filter.f.clean cat; echo b >.git/info/exclude; echo plain | tee s .env >b",
  );
  await user("git config --remove-section filter.f; : >.git/info/exclude");
  const w = await p.open({ resume: true });
  await w.commit("keep");
  assert.equal(await sh(w, "git ls-files; git show HEAD:s"), ".gitattributes\na.txt\nb\ns\ncynva");
  assert.equal(await sh(await w.isolate(), "cat s"), "plain");
});

Deno.test("a second run has the filters that setup_cmd configured, and none that a task did", async () => {
  await using p = project(`${REPO}[workspace]\nsetup_cmd = "sh setup.sh"`, {
    "pack/setup.sh": `git clone -q ../repo workspace; cd workspace; ${filter("f")}`,
    "repo/.gitattributes": "s filter=f\nt filter=g\n",
  });
  const first = await p.open();
  await sh(first, filter("g"));
  await first.close();
  const w = await p.open();
  await sh(w, "echo plain | tee s >t");
  await w.commit("keep");
  assert.equal(await sh(w, "git show HEAD:s HEAD:t"), "cynva\nplain");
});

Deno.test("a checkout that is clean for the user's Git is a workspace", async () => {
  await using p = project(OWN, {
    "repo/in/f": "f\n",
    "repo/out/f": "f\n",
    "home/.config/git/ignore": ".DS_Store",
  });
  const user = asUser(p);
  await user(
    `${filter("f")}; echo 's filter=f' >.gitattributes; echo s >s; git add -A; git commit -qm s
    git config core.autocrlf true; rm a.txt; git checkout -q a.txt; git sparse-checkout set in; touch .DS_Store`,
  );
  const w = await p.open();
  const base = w.head();
  await sh(w, "echo t >s");
  assert.deepEqual((await w.diff(base, await w.commit("keep"))).paths, ["s"]);
  await w.restore(base);
  assert.equal(await listing(w), ".DS_Store .gitattributes a.txt in in/f s");
  assert.equal(await user("git status -s"), "");
});

Deno.test("an edit that git status hides is refused for what it is, and stays", async () => {
  await using p = project(OWN);
  await asUser(p)("git update-index --skip-worktree a.txt; echo mine >a.txt");
  await assert.rejects(p.open(), /git status does not show them \(a\.txt\).*skip-worktree/);
  assert.equal(await asUser(p)("cat a.txt; git ls-files -t"), "mine\nS a.txt");
});

Deno.test("a blobless sparse clone runs, stays sparse, and is adopted whole", async () => {
  await using p = project(`${REPO}[workspace]\ninject = ["judge"]`, {
    "pack/judge/j": "j",
    "repo/in/f": "f\n",
    "repo/out/f": "out\n",
    "repo/out/g": "g\n",
  });
  await sh(
    p,
    `mv repo up; git -C up config uploadpack.allowFilter true
    git clone -q --filter=blob:none --sparse file://$PWD/up repo; git -C repo sparse-checkout set in`,
  );
  const first = await p.open();
  for (const tree of [first, await first.isolate()]) {
    assert.equal(
      await listing(tree) + await sh(tree, "git status -s"),
      "a.txt in in/f judge judge/j",
    );
  }
  await sh(first, "mkdir out; echo new >out/new; echo changed >out/g");
  assert(await first.hasCommit(await first.commit("keep")));
  await first.close();
  const w = await p.open();
  assert.equal(await sh(await w.isolate(), "ls out"), "g\nnew");
  await w.close();
  using result = await readResult(await p.manifest(), { processes: p.processes });
  assert.match(new TextDecoder().decode(await result.diff()), /-g\n\+changed/);
  await adopt(await p.manifest(), result, { processes: p.processes, branch: "won" });
  assert.equal(await asUser(p)("git diff --name-status main won"), "M\tout/g\nA\tout/new");
  await p.open({ fresh: true });
  assert.equal(
    await sh(w, "git show $(git for-each-ref --format='%(refname)' refs/heads/crucible):out/new"),
    "new",
  );
});

Deno.test("a submodule has its own filters and ignore rules, and its unpushed commit", async () => {
  await using p = withSubmodule({
    "repo/.gitattributes": "*.txt eol=crlf\n",
    "repo/.gitignore": "*.top\n",
  });
  await asUser(p)(`cd lib; ${filter("f")}; echo 's filter=f' >.gitattributes; echo plain >s
    echo .env >>$(git rev-parse --git-path info/exclude); git add -A; git commit -qm local; cd ..; git commit -qam lib`);
  const w = await p.open();
  await sh(w, "cd lib; echo more >>s; touch .env x.top");
  await w.commit("keep");
  assert.equal(
    await sh(w, "cd lib; git show HEAD:s; git ls-files"),
    "cynva\nzber\n.gitattributes\nl.txt\ns\nx.top",
  );
  assert.equal(
    await sh(await w.isolate(), "cat a.txt lib/l.txt lib/s; git status -s"),
    "a\r\nl\nplain\nmore",
  );
});

Deno.test("a repository that .gitmodules does not list is cloned, or said to be empty", async () => {
  await using p = project();
  await asUser(p)(
    `for name in here gone; do git init -q v/$name; echo 0 >v/$name/f; git -C v/$name add f
    git -C v/$name commit -qm f; done; git add -A; git commit -qm v; rm -rf v/gone/.git v/gone/f`,
  );
  const w = await p.open();
  assert.match(p.notes.join("\n"), /v\/gone is empty.*\nv\/here .* is cloned/);
  const tree = await w.isolate();
  await tree.release();
  assert.equal(await sh(await w.isolate(), "cat v/here/f"), "0");
  await sh(w, "rm -rf v/here; echo 1 >v/gone/f");
  await w.restore();
  await sh(w, "echo 1 >v/gone/f; test $(git -C v/here show HEAD:f) = 0");
  await w.commit("keep");
  using result = await readResult(await p.manifest(), { processes: p.processes });
  assert.equal(new TextDecoder().decode(await result.diff(["--name-only"])), "v/gone\nv/gone/f\n");
});

Deno.test("every tree has the tags, also of a shallow SHA-256 worktree named by a folder in it", async () => {
  await using p = project('[repo]\npath = "../linked/pkg"');
  await sh(
    p,
    `git init -q --object-format=sha256 up; cd up; mkdir pkg; echo 1 >pkg/f; git add -A; git commit -qm 1
    echo 2 >top; git add -A; git commit -qm 2; git tag -a v2 -m v2; cd ..
    git clone -q --depth=1 file://$PWD/up shallow; git -C shallow worktree add -q ../linked
    echo .env >>shallow/.git/info/exclude`,
  );
  const w = await p.open();
  assert.match(p.notes.join(), /all of that is cloned.*\[workspace\]\.cwd = "pkg"/);
  await sh(w, "git tag -a mine -m mine; touch .env new");
  await w.commit("keep");
  assert.equal(
    await sh(await w.isolate(), "git tag; git describe --abbrev=0; git ls-files"),
    "v2\nv2\nnew\npkg/f\ntop",
  );
});

Deno.test("LFS pointers that the user's Git cannot expand are named", async () => {
  await using p = project(REPO, {
    "repo/.gitattributes": "*.csv filter=lfs\n",
    "repo/d.csv": "pointer",
  });
  await p.open();
  assert.match(p.notes.join(), /d\.csv are Git LFS pointers.*git lfs install/);
});
