import assert from "node:assert/strict";
import * as fc from "fast-check";
import { git, subjects } from "../../../support/mod.ts";
import { composite, listing, project, REPO, sh, withSubmodule } from "./support.ts";

const status = ({ dir }) => git(dir, "status", "--porcelain");
const tracked = ({ dir }) => git(dir, "ls-tree", "-r", "--name-only", "HEAD").split("\n");

Deno.test("G1: a discard removes staged, untracked and nested work, and spares ignored files", async () => {
  await using p = project(`${REPO}[workspace]\ncarry_forward = ["notes"]`, {
    "repo/src/b.txt": "b\n",
    "repo/.gitignore": "*.o\n",
  });
  const w = await p.open();
  for (const snapshotFirst of [false, true]) {
    await sh(
      w,
      `echo x >staged; git add staged; echo x >loose; rm a.txt; echo x >>src/b.txt
      mkdir -p empty notes; git init -q unborn; echo x >unborn/f; git init -q src
      git init -q nest; echo x >nest/f; git -C nest add f; git -C nest commit -qm n
      touch x.o notes/n RESULTS.md`,
    );
    if (snapshotFirst) await w.snapshot();
    await w.restore();
    assert.equal(await listing(w), ".gitignore RESULTS.md a.txt notes notes/n src src/b.txt x.o");
    assert.equal(status(w), "");
  }
});

Deno.test("G1: new ignore rules hide nothing from a discard, but a tool's cache stays", async () => {
  await using p = project(REPO, { "repo/.gitignore": "*.o\n" });
  const w = await p.open();
  await sh(
    w,
    `echo one >>.gitignore; echo two >>.git/info/exclude; mkdir -p d/e cache
    touch one two d/e/f cache/CACHEDIR.TAG; for d in d d/e cache; do echo '*' >$d/.gitignore; done
    git update-index --assume-unchanged a.txt; echo x >a.txt`,
  );
  await w.snapshot();
  await w.restore();
  assert.equal(await listing(w), ".gitignore a.txt cache cache/.gitignore cache/CACHEDIR.TAG");
  assert.equal(await sh(w, "cat a.txt"), "a");
});

Deno.test("a kept nested repository is committed as its files", async () => {
  await using p = project();
  const w = await p.open();
  await sh(
    w,
    "git init -q n; echo x >n/f; git -C n add f; git -C n commit -qm n; git init -q n/m; echo y >n/m/g",
  );
  await w.commit("keep");
  assert.deepEqual(tracked(w), ["a.txt", "n/f", "n/m/g"]);
});

Deno.test("G2: whatever a task does to HEAD, the history is the engine's", async () => {
  await using p = project();
  const w = await p.open();
  const tricks = [
    "git commit -qam mine",
    "git commit -qa --amend -m mine",
    "git checkout -qb other; git branch -qD main",
    "git checkout -q --detach; git pack-refs --all",
    "touch .git/index.lock .git/HEAD.lock .git/refs/heads/main.lock; : >.git/refs/heads/main",
    "git rev-parse HEAD >.git/MERGE_HEAD; echo junk >.git/index",
  ];
  for (const [n, trick] of tricks.entries()) {
    await sh(w, `echo bad >a.txt; ${trick}`);
    await w.restore();
    await sh(
      w,
      `git branch -qD other || true; test $(cat a.txt) != bad; echo ${n} >a.txt; ${trick}`,
    );
    await w.commit(`keep ${n}`);
    assert.equal(await sh(w, "git status -sb | cut -c1-7; git show HEAD:a.txt"), `## main\n${n}`);
  }
  assert.deepEqual(subjects(w.dir), ["start", ...tricks.map((_, n) => `keep ${n}`)]);
  git(w.dir, "fsck", "--strict");
});

Deno.test("G3: no hook, filter, monitor or signer runs, and no identity is needed", async () => {
  await using p = withSubmodule({
    "home/.gitconfig": "[commit]\ngpgsign = true\n[core]\nhooksPath = ~/hooks\n",
  });
  const trap = `#!/bin/sh\ntouch '${p.path("ran")}'; exit 1\n`;
  p.write({ trap, "home/hooks/post-checkout": trap, "home/hooks/reference-transaction": trap });
  const w = await p.open();
  await sh(
    w,
    `for g in .git .git/modules/lib ../state/workspace.git; do mkdir -p $g/hooks
      for h in pre-commit post-commit post-index-change reference-transaction; do cp ../../trap $g/hooks/$h; done
      for k in core.fsmonitor filter.x.clean filter.x.smudge diff.external diff.x.textconv gpg.program; do
        git config -f $g/config $k '${p.path("trap")}'; done
    done
    echo '* filter=x diff=x' | tee .gitattributes >lib/.gitattributes; echo b >a.txt; echo m >lib/l.txt`,
  );
  const before = w.head();
  assert.match((await w.diff(before, await w.commit("keep"))).patch, /\+b\n[^]*\+m\n/);
  await (await w.isolate()).release();
  await w.restore(before);
  await w.close();
  await (await p.open({ fresh: true })).close();
  assert(!p.exists("ran"));
});

Deno.test("G4: odd names, links, run bits and submodules are intact everywhere", async () => {
  await using p = withSubmodule({
    "repo/é \"q\" 'x'.txt": "odd\n",
    "repo/run.sh": "#!/bin/sh\necho ran\n",
  });
  await sh({ dir: p.path("repo") }, "ln -s a.txt link; git add link; git commit -qm link");
  const w = await p.open();
  const check = (tree) =>
    sh(
      tree,
      "cat é*; ./run.sh; readlink link; cat lib/l.txt; git -C lib log --format=%s; git status -s",
    );
  const intact = "odd\nran\na.txt\nl\nstart";
  assert.equal(await check(w), intact);
  assert.equal(await check(await w.isolate()), intact);
  for (
    const damage of [
      "rm é* link; chmod -x run.sh; echo x >lib/l.txt; touch lib/new; git -C lib commit -qam x",
      "rm -rf lib",
    ]
  ) {
    await sh(w, damage);
    await w.snapshot();
    await w.restore();
    assert.equal(await check(w), intact);
  }
});

Deno.test("G4: a change inside a submodule is kept there, and survives a resume", async () => {
  await using p = withSubmodule();
  const w = await p.open();
  await sh(w, "echo m >lib/l.txt");
  const kept = await w.commit("keep");
  assert.deepEqual(subjects(`${w.dir}/lib`), ["start", "keep"]);
  await sh(w, "git -C lib fsck --strict; git fsck --strict; git gc -q --prune=now; rm -rf lib");
  await (await p.open({ resume: true })).restore(kept);
  assert.equal(await sh(w, "cat lib/l.txt; git status -s"), "m");
});

Deno.test("G5: a deleted .git comes back with the run's commits, also on a resume", async () => {
  await using p = withSubmodule();
  const w = await p.open();
  await sh(w, "echo b >a.txt; echo m >lib/l.txt; git commit -qam mine; git gc -q");
  const kept = await w.commit("one");
  await w.keepRef("draft", kept);
  await sh(w, "rm -rf .git; echo c >a.txt; git init -q");
  await w.commit("two");
  await sh(w, "rm -rf .git lib");
  const resumed = await p.open({ resume: true });
  await resumed.restore();
  await resumed.close();
  assert.deepEqual(subjects(w.dir), ["start", "add lib", "one", "two"]);
  assert.equal(
    await sh(
      w,
      "git fsck --strict >&2; git status -s; git show crucible/draft:a.txt; git -C lib show HEAD:l.txt",
    ),
    "b\nm",
  );
  assert(!p.exists("pack/state/workspace.spare"));
});

Deno.test("G5: a history that is gone for good stops the run and leaves the repository above alone", async () => {
  await using p = project();
  await sh(p, "git init -q; echo mine >mine");
  const w = await p.open();
  await sh(w, "rm -rf .git ../state/workspace.spare; echo b >a.txt");
  for (const act of [() => w.restore(), () => w.commit("x"), () => p.open({ resume: true })]) {
    await assert.rejects(act, /has lost its \.git/);
  }
  assert.equal(p.read("mine") + p.read("pack/workspace/a.txt"), "mine\nb\n");
});

Deno.test("snapshots survive gc, and same-size edits within a second are seen", async () => {
  await using p = project();
  const w = await p.open();
  const trees = [];
  for (let n = 0; n < 5; n++) {
    p.write({ "pack/workspace/a.txt": `${n}\n` });
    trees.push(await w.snapshot());
  }
  await w.restore();
  await sh(w, "git gc -q --prune=now");
  await w.commit("keep", trees[3]);
  assert.equal(await sh(w, "cat a.txt; git status -s"), "3");
  assert.equal(new Set(trees).size, 5);
  assert.equal(await w.commit("nothing"), w.head());
  assert.deepEqual(subjects(w.dir), ["start", "keep"]);
  assert.deepEqual([await w.hasCommit(w.head()), await w.hasCommit("1".repeat(40))], [true, false]);
});

Deno.test("committing a snapshot drops what was written after it", async () => {
  await using p = project();
  const w = await p.open();
  await sh(w, "echo b >a.txt; echo b >b.txt");
  const tree = await w.snapshot();
  for (
    const later of [
      "echo c >a.txt",
      "chmod +x a.txt",
      "rm b.txt",
      "touch litter",
      "ln -sf a.txt b.txt",
    ]
  ) {
    await sh(w, later);
    await w.commit("keep", tree);
    assert.equal(await sh(w, "git status -s; cat a.txt"), "b");
  }
});

Deno.test("any sequence of edits, keeps and discards agrees with Git", async () => {
  await using p = project(REPO, { "repo/d/b": "b\n", "repo/c": "c\n" });
  const w = await p.open();
  const base = w.head();
  const edit = fc.constantFrom(
    "echo 1 >a.txt",
    "echo 2 >a.txt",
    "mkdir -p d; echo 3 >d/b",
    "chmod +x a.txt",
    "rm -f c; ln -s a.txt c",
    "rm -f c; echo c >c",
    "rm -rf d",
    "true",
  );
  const gitsTree = () =>
    sh(w, "export GIT_INDEX_FILE=.git/check; rm -f .git/check; git add -A; git write-tree");
  const steps = fc.array(fc.tuple(edit, fc.constantFrom("snapshot", "commit", "restore")), {
    minLength: 6,
    maxLength: 10,
  });
  await fc.assert(
    fc.asyncProperty(steps, async (steps) => {
      await w.restore(base);
      for (const [script, action] of steps) {
        await sh(w, script);
        const tree = action === "snapshot"
          ? await w.snapshot()
          : await (action === "commit" ? w.commit("keep") : w.restore()).then(() => w.treeOf());
        assert.equal(tree, await gitsTree());
        if (action !== "snapshot") assert.equal(status(w), "");
      }
    }),
    { seed: 7, numRuns: 6 },
  );
});

Deno.test("a task that takes permissions away stops neither a keep nor a discard", async () => {
  await using p = project(REPO, { "repo/d/b": "b\n" });
  const w = await p.open();
  const lock =
    "echo x >d/b; mkdir -p ro/deep; echo 1 >ro/deep/f; chmod 0 ro/deep/f; chmod 555 ro/deep d";
  await sh(w, lock);
  await w.restore();
  assert.equal(await listing(w) + await sh(w, "cat d/b"), "a.txt d d/bb");
  const isolated = await w.isolate();
  await sh(isolated, lock);
  await isolated.release();
  assert.equal(await listing(await w.isolate()), "a.txt d d/b");
  await sh(w, `${lock}; rm a.txt; mkfifo a.txt`);
  await w.commit("keep");
  assert.deepEqual(tracked(w), ["d/b", "ro/deep/f"]);
});

Deno.test("trees equal Git's own, for small and large repositories", async () => {
  await using p = project();
  const w = await p.open();
  for (const count of [1, 600]) {
    await sh(
      w,
      `mkdir -p a a-b/c; touch a/x a.b a0 a-b/c/é "$(printf 'n\\nl')"; (cd a; touch $(seq ${count}))`,
    );
    assert.equal(await w.snapshot(), await sh(w, "git add -A; git write-tree"));
  }
});

Deno.test("a diff has paths, a summary and a patch, and a patch replays a commit", async () => {
  await using p = project();
  const w = await p.open();
  const base = w.head();
  await sh(w, "echo b >a.txt; printf '\\0\\377' >'b é'");
  const commit = await w.commit("task");
  const diff = await w.diff(base, commit);
  assert.deepEqual([diff.paths, diff.stat], [
    ["a.txt", "b é"],
    "2 files changed, 1 insertion(+), 1 deletion(-)",
  ]);
  assert.match(diff.patch, /^diff --git a\/a.txt/);
  const [patch] = await w.exportPatches([commit]);
  await assert.rejects(w.applyPatch(patch, "again"), /cannot replay the commit "again"/);
  await w.keepRef("drafts/write[a b]/../x.lock", commit);
  await w.restore(base);
  assert.equal(await w.treeOf(await w.applyPatch(patch, "task")), await w.treeOf(commit));
  assert.equal(
    git(w.dir, "for-each-ref", "--format=%(objectname)", "refs/crucible/drafts"),
    commit,
  );
});

Deno.test("a frozen file is put back however it was tampered with, and never committed so", async () => {
  await using p = project(`${REPO}[workspace]\ninject = ["judge"]`, {
    "pack/judge/m.sh": "#!good\n",
    "outside/m.sh": "theirs\n",
  });
  const w = await p.open();
  p.write({ "pack/judge/m.sh": "edited in the pack" });
  const tricks = [
    "echo '#!evil' >judge/m.sh",
    "rm -r judge",
    "chmod -x judge/m.sh",
    "ln -sf ../a.txt judge/m.sh",
    "rm -r judge; ln -s ../../outside judge",
    "rm judge/m.sh; mkdir judge/m.sh",
  ];
  for (const trick of tricks) {
    await sh(w, trick);
    assert.equal(await w.snapshot(), await w.treeOf(), trick);
    assert.deepEqual([await w.restoreFrozen(), await w.restoreFrozen()], [["judge/m.sh"], []]);
  }
  assert.equal(p.read("outside/m.sh") + p.read("pack/workspace/a.txt"), "theirs\na\n");
  await (await p.open({ resume: true })).restore();
  assert.equal(p.read("pack/workspace/judge/m.sh"), "#!good\n");
  await sh(p, "rm pack/state/workspace.frozen/*");
  await assert.rejects(
    p.open({ resume: true }),
    /frozen file judge\/m\.sh .* was changed or deleted/,
  );
});

Deno.test("inputs are rebuilt read-only, and the engine's files stay out of commits", async () => {
  await using p = project(REPO, { x: "x", "repo/.gitignore": "!*\n" });
  const w = await p.open();
  await w.stageInputs([{ from: p.path("x"), to: "one/d/x" }]);
  await w.stageInputs([{ from: p.path("x"), to: "two/x" }]);
  assert.equal(Deno.statSync(`${w.dir}/inputs/two/x`).mode & 0o222, 0);
  w.exclude([".tools/skills"]);
  await sh(
    w,
    "test ! -e inputs/one; mkdir -p .tools/skills; touch .tools/skills/s PLAN_TASK_RESULT.json RESULTS.md new",
  );
  await w.commit("task");
  assert.deepEqual(tracked(w), [".gitignore", "a.txt", "new"]);
  await assert.rejects(w.stageInputs([{ from: p.path("x"), to: "../a.txt" }]), /outside inputs/);
});

Deno.test("a staged file stays while it is wanted, and comes back whatever a task does to it", async () => {
  await using p = project(REPO, { x: "x", y: "y" });
  const w = await p.open();
  const [x, y] = [{ from: p.path("x"), to: "one/d/x" }, { from: p.path("y"), to: "two/y" }];
  const stage = async (files) => {
    await w.stageInputs(files);
    // Long enough for the next look to trust the files' times.
    await new Promise((resolve) => setTimeout(resolve, 70));
    await w.stageInputs(files);
    await w.commit("task");
  };
  await stage([x]);
  const born = () => Deno.statSync(`${w.dir}/inputs/one/d/x`).ctime.getTime();
  const first = born();
  await stage([x, y]);
  assert.equal(born(), first);
  for (
    const harm of [
      "chmod u+w inputs/one/d/x; printf z >inputs/one/d/x; chmod u-w inputs/one/d/x",
      "chmod u+w inputs/one/d/x",
      "rm inputs/one/d/x; ln -s ../../two/y inputs/one/d/x",
      "rm -r inputs/one",
      "rm -r inputs",
    ]
  ) {
    await sh(w, harm);
    await stage([x, y]);
    assert.equal(await sh(w, "find inputs -type f -perm 444 | sort | xargs cat"), "xy", harm);
    assert.deepEqual(tracked(w), ["a.txt"]);
  }
  await sh(w, "touch inputs/one/d/mine");
  await w.commit("task");
  assert.deepEqual(tracked(w), ["a.txt", "inputs/one/d/mine"]);
  p.write({ y: "2" });
  await stage([{ ...y }]);
  assert.equal(await sh(w, "ls inputs/one/d; cat inputs/two/y"), "mine\n2");
});

Deno.test("a repository's own inputs/ and RESULTS.md are not lost", async () => {
  await using p = project(REPO, { x: "x", "repo/inputs/data/d": "d", "repo/RESULTS.md": "theirs" });
  const w = await p.open();
  await w.stageInputs([{ from: p.path("x"), to: "one/x" }]);
  await sh(w, "echo table >RESULTS.md; touch inputs/new");
  await w.commit("keep");
  await w.stageInputs([]);
  await w.close();
  await p.open();
  assert.deepEqual(tracked(w), ["RESULTS.md", "a.txt", "inputs/data/d", "inputs/new"]);
  assert.equal(await sh(w, "ls inputs; git show HEAD:RESULTS.md"), "data\nnew\ntheirs");
  await assert.rejects(w.stageInputs([{ from: p.path("x"), to: "data/d" }]), /repository tracks/);
});

Deno.test("only what the engine put in inputs/ and .claude/ is the engine's", async () => {
  await using p = project(REPO, { x: "x", "repo/.claude/settings.json": "{}" });
  const w = await p.open();
  await w.stageInputs([{ from: p.path("x"), to: "one/x" }]);
  await sh(w, "touch .claude/bad inputs/one/bad; test $(git status -s -uall | wc -l) = 2");
  await w.restore();
  assert.equal(
    await listing(w),
    ".claude .claude/settings.json a.txt inputs inputs/one inputs/one/x",
  );
  await sh(
    w,
    "mkdir .claude/lent; touch .claude/good inputs/one/good .claude/lent/.crucible-toolbox .claude/lent/s",
  );
  await w.commit("keep");
  await (await p.open({ resume: true })).commit("after a crash");
  assert.deepEqual(tracked(w), [
    ".claude/good",
    ".claude/settings.json",
    "a.txt",
    "inputs/one/good",
  ]);
  assert.equal(await sh(w, "ls inputs/one"), "good");
});

Deno.test("no two contents of a path share a size and a whole second, and times do not run away", async () => {
  await using p = project(`${REPO}[workspace]\ninject = ["judge"]`, { "pack/judge": "j\n" });
  const w = await p.open();
  const seen = new Map();
  const look = (name) => {
    const { mtime, size } = Deno.statSync(`${w.dir}/${name}`);
    const [key, text] = [
      `${name} ${Math.floor(mtime / 1000)} ${size}`,
      p.read(`pack/workspace/${name}`),
    ];
    return { key, text, mtime };
  };
  const check = (name) => {
    const { key, text, mtime } = look(name);
    assert.equal(seen.get(key) ?? text, text);
    seen.set(key, text);
    return mtime;
  };
  const trees = [await w.treeOf()];
  check("a.txt");
  for (const text of ["1\n", "2\n"]) {
    p.write({ "pack/workspace/a.txt": text });
    trees.push(await w.snapshot());
    check("a.txt");
  }
  for (let swap = 0; swap < 12; swap++) {
    const before = Date.now();
    await w.restore(undefined, trees[swap % 3]);
    const time = check("a.txt");
    assert(time > before - 50 && time < Date.now() + 5000, "make needs a new time, and a near one");
  }
  const settled = check("a.txt");
  await w.restore(undefined, trees[2]);
  assert.deepEqual(check("a.txt"), settled);
  // Contents that the engine never saw count too.
  for (const name of ["a.txt", "judge"]) {
    p.write({ [`pack/workspace/${name}`]: "x\n" });
    seen.set(look(name).key, "x\n");
    p.write({ [`pack/workspace/${name}`]: "longer\n" });
    await (name === "judge" ? w.restoreFrozen() : w.restore());
    check(name);
  }
});

Deno.test("an edit that brings an old time along is newer than what was built before it", async () => {
  await using p = project(REPO, { "repo/.gitignore": "out\n", "repo/same": "s" });
  const w = await p.open();
  await sh(w, "touch -t 200001010000 same; touch -t 200201010000 out; echo other | tee a.txt >new");
  await sh(w, "touch -t 200101010000 a.txt new");
  await w.snapshot();
  assert.equal(await sh(w, "find a.txt new same -newer out"), "a.txt\nnew");
});

Deno.test("an isolated tree shows nothing of the task that had it before", async () => {
  await using p = project(`${REPO}[workspace]\nprepare_cmd = "mkdir deps; touch deps/d"`, {
    "repo/.gitignore": "*.o\n",
    "repo/src/s": "s",
  });
  const w = await p.open();
  await sh(w, "echo draft >draft");
  const first = await w.isolate();
  await sh(
    first,
    `echo b >a.txt; git stash -q; git branch mine; git config my.key 1; echo new >new
    touch x.o RESULTS.md deps/more; git init -q src`,
  );
  const tree = await first.snapshot();
  await first.release();
  const [second, third] = await Promise.all([
    w.isolate({ from: w.head() }),
    w.isolate({ from: tree }),
  ]);
  assert.equal(second.dir, first.dir);
  assert.equal(await listing(second), ".gitignore a.txt deps deps/d src src/s");
  assert.equal(
    await sh(
      second,
      "git status -s; git stash list; git config my.key || git for-each-ref --format='%(refname)'",
    ),
    "refs/heads/main",
  );
  assert.equal(await sh(third, "cat new; git log --format=%s"), "new\nstart");
  assert.equal(await sh(await w.isolate(), "cat draft"), "draft");
  await w.commit("keep", tree);
  assert.deepEqual(tracked(w), [".gitignore", "a.txt", "new", "src/s"]);
  await w.close();
  assert(!p.exists("pack/state/plan-iso"));
});

Deno.test("a composite's components are kept and discarded together", async () => {
  await using p = composite();
  const w = await p.open();
  assert.deepEqual(w.components.map(({ path, prRepo }) => [path, prRepo]), [["one", "o/one"], [
    "two",
    undefined,
  ]]);
  const base = w.head();
  await sh(w, "echo 1 >one/a.txt; echo 1 >one/check.sh; echo 2 >two/new");
  assert.deepEqual((await w.diff(base, await w.commit("keep"))).paths, ["one/a.txt", "two/new"]);
  assert.deepEqual(subjects(`${w.dir}/two`), ["start", "keep"]);
  await sh(w, "echo x >one/a.txt; touch two/x x");
  await w.restore();
  assert.equal(
    await sh(w, "git status -s; git -C two status -s; cat one/a.txt one/check.sh"),
    "1\ncheck",
  );
  await w.restore(base);
  assert.deepEqual(subjects(`${w.dir}/two`), ["start"]);
});
