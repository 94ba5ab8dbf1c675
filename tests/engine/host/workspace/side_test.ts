import assert from "node:assert/strict";
import { isSideDir } from "../../../../engine/host/workspace/tree/side.ts";
import { asUser, listing, project, REPO, sh, withSubmodule } from "./support.ts";

const IGNORING = { "repo/.gitignore": "cache/\n" };

/** The tree that a script makes of the workspace, which is then put back. */
async function candidate(w, script) {
  await sh(w, script);
  const tree = await w.snapshot();
  await w.restore();
  return tree;
}

Deno.test("a side holds a tree and nothing that a turn left, and goes with the run", async () => {
  await using p = project(REPO, IGNORING);
  await sh(p, "git init -q pack");
  const w = await p.open();
  const id = await candidate(w, "echo b >a.txt; mkdir cache; touch cache/turn");
  const side = w.newSide();
  const { tree, warm } = await side.receive(id);
  assert.equal(warm, false);
  assert.equal(await listing(tree), ".gitignore a.txt");
  assert.equal(await sh(tree, "cat a.txt; ls ../crucible.toml"), "b\n../crucible.toml");

  await sh(tree, "mkdir cache; touch cache/x");
  assert.equal((await side.receive(id)).warm, false);
  assert.equal(await listing(tree), ".gitignore a.txt");
  side.checkpoint();
  const sides = () => [...Deno.readDirSync(p.path("pack"))].filter(({ name }) => isSideDir(name));
  assert.equal(sides().length, 2);
  assert.doesNotMatch(await sh(p, "git -C pack status -s"), /workspace/);
  await w.close();
  assert.deepEqual(sides(), []);
});

Deno.test("a warm side has what its checkpoint had, and nothing that later code did", async () => {
  await using p = project(REPO, { ...IGNORING, "repo/same": "s" });
  const w = await p.open();
  const [base, next] = [await w.treeOf(), await candidate(w, "echo b >a.txt")];
  const side = w.newSide();
  const { tree } = await side.receive(base);
  await sh(tree, "mkdir cache; echo built >cache/out; echo installed >unignored");
  side.checkpoint();
  const time = () => Deno.statSync(`${tree.dir}/same`).mtime;
  const before = time();
  await sh(tree, "echo x | tee cache/out cache/memo a.txt >stray; git tag mine");
  assert.equal((await side.receive(next)).warm, true);
  assert.equal(await listing(tree), ".gitignore a.txt cache cache/out same unignored");
  assert.equal(await sh(tree, "cat a.txt cache/out unignored; git tag"), "b\nbuilt\ninstalled");
  assert.deepEqual(time(), before);

  await sh(tree, 'rm -rf "$PWD"');
  assert.equal((await side.receive(base)).warm, true);
  assert.equal(await sh(tree, "cat a.txt cache/out"), "a\nbuilt");
  side.cool();
  assert.equal((await side.receive(base)).warm, false);
  assert.equal(await listing(tree), ".gitignore a.txt same");
});

Deno.test("a side whose checkpoint is damaged starts from nothing", async () => {
  await using p = project(REPO, IGNORING);
  const w = await p.open();
  const side = w.newSide();
  const { tree } = await side.receive(await w.treeOf());
  await sh(tree, "mkdir cache; touch cache/small; head -c 2000000 /dev/zero >cache/large");
  side.checkpoint();
  await sh(tree, "echo x >>cache/large");
  assert.equal((await side.receive(await w.treeOf())).warm, false);
  assert.equal(await listing(tree), ".gitignore a.txt");
});

Deno.test("a cache that trusts size and second never answers for another tree", async () => {
  await using p = project(REPO, IGNORING);
  const w = await p.open();
  const trees = { a: await w.treeOf() };
  for (const text of "bc") trees[text] = await candidate(w, `echo ${text} >a.txt`);
  const side = w.newSide();
  const cache = new Map();
  for (const text of "abcbaacb") {
    const { tree } = await side.receive(trees[text]);
    const { size, mtime } = Deno.statSync(`${tree.dir}/a.txt`);
    const key = `${size} ${Math.floor(mtime / 1000)}`;
    if (!cache.has(key)) cache.set(key, Deno.readTextFileSync(`${tree.dir}/a.txt`));
    assert.equal(cache.get(key), `${text}\n`);
    side.checkpoint();
  }
});

Deno.test("a warm side keeps its submodule, tags and line endings", async () => {
  await using p = withSubmodule({ "repo/.gitattributes": "a.txt eol=crlf\n" });
  await asUser(p)("git tag v1");
  const w = await p.open();
  const id = await candidate(w, "echo m >lib/l.txt");
  const side = w.newSide();
  await sh((await side.receive(await w.treeOf())).tree, "echo built >lib/out");
  side.checkpoint();
  const { tree, warm } = await side.receive(id);
  assert.equal(warm, true);
  assert.equal(
    await sh(tree, "cat a.txt lib/l.txt lib/out; git tag; git -C lib show HEAD:l.txt"),
    "a\r\nm\nbuilt\nv1\nl",
  );
});

Deno.test("a side has frozen files byte for byte, whatever Git would convert or ignore", async () => {
  await using p = project(`${REPO}[workspace]\ninject = ["judge.sh", "cases.log"]`, {
    "pack/judge.sh": "echo 1\n",
    "pack/cases.log": "case\n",
    "home/.gitconfig": "[core]\nautocrlf = true\n",
    "home/.config/git/ignore": "*.log\n",
  });
  const w = await p.open();
  const { tree } = await w.newSide().receive(await w.treeOf());
  assert.equal(await sh(tree, "cat a.txt judge.sh cases.log"), "a\r\necho 1\ncase");
  assert.deepEqual(await tree.restoreFrozen(), []);
});

Deno.test("whatever a benchmark did to a side's .git or tracked files, the next tree is right", async () => {
  await using p = project(REPO, { "repo/src/same": "s\n" });
  const w = await p.open();
  const trees = [await w.treeOf(), await candidate(w, "echo b >a.txt")];
  const side = w.newSide();
  const look = `cat a.txt src/same; find . -path ./.git -prune -o -printf '%p %y %m\\n' | sort
    git config -l --local; git for-each-ref; git ls-files -sv; git status -s; find .git | sort`;
  const expected = [];
  for (const id of trees) expected.push(await sh((await side.receive(id)).tree, look));
  side.checkpoint();
  const { tree } = await side.receive(trees[1]);
  const harms = [
    "git config user.name Other",
    "mkdir -p .git/hooks; echo 'exit 1' >.git/hooks/pre-commit",
    "git commit -q --allow-empty -m mine; git branch other",
    "git rm -q --cached a.txt; git update-index --assume-unchanged src/same",
    "rm .git/index; mkdir .git/index",
    "rm -rf .git",
    "echo x >src/same; echo x >a.txt",
    "cp -p src/same was; echo x >src/same; touch -r was src/same",
    "chmod +x src/same",
    "rm src/same; mkdir src/same; touch src/same/x",
    "rm -r src; touch src",
    "mv src moved; ln -s moved src",
    "echo '* text eol=crlf' >.gitattributes",
  ];
  for (const [at, harm] of harms.entries()) {
    await sh(tree, harm);
    assert.equal(await sh((await side.receive(trees[at % 2])).tree, look), expected[at % 2], harm);
  }
});
