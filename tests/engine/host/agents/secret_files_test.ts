import assert from "node:assert/strict";
import { placeSecretFiles } from "../../../../engine/host/agents/secret_files.ts";
import { scratch } from "../../../support/mod.ts";

/** Gives the function that ends the run. */
function place(folder, value, more) {
  const placed = placeSecretFiles([{ name: "key", hostPath: folder.path("key"), value, ...more }]);
  return () => placed[Symbol.dispose]();
}

Deno.test("live runs share a file secret of one value, and the last to end removes it", async () => {
  await using folder = scratch();
  const [first, second] = [place(folder, "one"), place(folder, "one")];
  assert.throws(() => place(folder, "two"), /holds another value, for a live run/);
  first();
  assert.equal(folder.read("key"), "one");
  second();
  assert.deepEqual([...Deno.readDirSync(folder.dir)], []);
});

Deno.test("the file that a dead run left is replaced, and one put in its place is not", async () => {
  await using folder = scratch();
  /** The same files, with nobody holding their lock. */
  const die = (end) => {
    const marker = folder.read(".key.crucible");
    Deno.linkSync(folder.path("key"), folder.path("left"));
    end();
    Deno.renameSync(folder.path("left"), folder.path("key"));
    folder.write({ ".key.crucible": marker });
  };
  die(place(folder, "old"));
  const end = place(folder, "rotated");
  assert.equal(folder.read("key"), "rotated");
  die(end);
  folder.write({ key: "mine" });
  Deno.utimeSync(folder.path("key"), 1, 1);
  place(folder, "new")();
  assert.throws(() => place(folder, "new", { bound: true }), /holds another value$/);
  assert.equal(folder.read("key"), "mine");
});
