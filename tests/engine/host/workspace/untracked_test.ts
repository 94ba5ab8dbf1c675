import assert from "node:assert/strict";
import { UntrackedFiles } from "../../../../engine/host/workspace/tree/untracked.ts";
import { scratch } from "../../../support/mod.ts";
import { listing, sh } from "./support.ts";

const TRACKED = new Set(["src/main"]);
const LARGE = "head -c 2000000 /dev/zero >large";

/** A checkpoint of a folder in which `script` has run. */
async function saved(script) {
  const folder = scratch({ "tree/src/main": "main", "outside/file": "theirs" });
  const tree = { dir: folder.path("tree") };
  await sh(tree, script);
  const files = new UntrackedFiles(tree.dir, folder.path("store"));
  files.save(TRACKED);
  return { ...folder, tree, files };
}

Deno.test("a rollback undoes every change to untracked files, and none to tracked ones", async () => {
  await using p = await saved(
    `mkdir -p env/bin empty; echo tool >env/bin/tool; chmod +x env/bin/tool; ln -s bin env/link
    echo object >src/main.o; touch -t 200101010000 src/main.o; mkfifo pipe; ${LARGE}`,
  );
  for (let round = 0; round < 2; round++) {
    await sh(
      p.tree,
      `rm -r env large; rmdir empty; ln -s ../outside env; touch empty; echo longer one >src/main.o
      mkdir -p new/locked; touch new/locked/f; chmod 0 new/locked; echo edited >src/main`,
    );
    assert(p.files.rollBack(TRACKED));
    assert.equal(
      await listing(p.tree),
      "empty env env/bin env/bin/tool env/link large src src/main src/main.o",
    );
    assert.equal(
      await sh(p.tree, "test -d empty -a -x env/link/tool; cat src/main.o src/main; ls ../outside"),
      "object\nedited\nfile",
    );
    assert.equal(Deno.statSync(p.path("tree/src/main.o")).mtime.getFullYear(), 2001);
  }
});

Deno.test("untouched files are not written again, and a large one takes no room twice", async () => {
  await using p = await saved(`echo small >small; ${LARGE}`);
  const look = () => ["small", "large"].map((name) => Deno.statSync(p.path("tree", name)));
  const before = look();
  assert(p.files.rollBack(TRACKED));
  assert.deepEqual(look(), before);
  assert.equal(before[1].nlink, 2);
});

Deno.test("a large file that changes in place costs one checkpoint, and is copied from then on", async () => {
  for (const change of ["echo x >>large", "chmod +x large"]) {
    await using p = await saved(LARGE);
    await sh(p.tree, change);
    assert.equal(p.files.rollBack(TRACKED), false);
    assert.equal(p.files.hasCheckpoint, false);
    await sh(p.tree, LARGE);
    p.files.save(TRACKED);
    await sh(p.tree, change);
    assert(p.files.rollBack(TRACKED));
    assert.equal(await sh(p.tree, "test ! -x large; wc -c <large"), "2000000");
  }
});

Deno.test("a checkpoint whose copies were deleted is given up", async () => {
  for (const script of ["echo small >large", LARGE]) {
    await using p = await saved(script);
    await sh(p.tree, "rm -r large ../store");
    assert.equal(p.files.rollBack(TRACKED), false);
    assert.equal(p.files.hasCheckpoint, false);
  }
});

Deno.test("a saved path gives way to a tree that tracks it, and comes back after", async () => {
  await using p = await saved("mkdir folder; echo saved | tee same file >folder/f");
  await sh(p.tree, "rm -r folder file; mkdir file; echo tracked | tee same folder >file/f");
  assert(p.files.rollBack(new Set([...TRACKED, "same", "folder", "file/f"])));
  assert.equal(await sh(p.tree, "cat same folder file/f"), "tracked\ntracked\ntracked");
  assert(p.files.rollBack(TRACKED));
  assert.equal(await sh(p.tree, "cat same folder/f file"), "saved\nsaved\nsaved");
});
