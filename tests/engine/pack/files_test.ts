import assert from "node:assert/strict";
import { compileFile, packReader } from "../../../engine/pack/files.ts";
import { scratch } from "../../support/files.ts";

Deno.test("The pack reader refuses links, folders and paths that leave the pack", async () => {
  await using folder = scratch({ "outside.md": "no", "pack/docs/a.md": "yes" });
  Deno.symlinkSync("docs/a.md", folder.path("pack/link.md"));
  Deno.symlinkSync("docs", folder.path("pack/linked"));
  Deno.linkSync(folder.path("outside.md"), folder.path("pack/hard.md"));
  const read = packReader(folder.path("pack"));
  assert.equal(new TextDecoder().decode(read("./docs//a.md")), "yes");
  assert.throws(() => read("link.md"), /symlink/);
  assert.throws(() => read("linked/a.md"), /linked is a symlink/);
  assert.throws(() => read("hard.md"), /hard links/);
  assert.throws(() => read("docs"), /not a regular file/);
  assert.throws(() => read("docs/a.md/b"), /not a folder/);
  assert.throws(() => read("docs/../../outside.md"), /holds "\.\."/);
  assert.throws(() => read("doc/a.md"), /did you mean "docs"/);
});

Deno.test("An oversized source is refused before it is read", async () => {
  await using folder = scratch({ "workflow.star": "" });
  Deno.truncateSync(folder.path("workflow.star"), 2 ** 30);
  await assert.rejects(compileFile(folder.path("workflow.star")), /over the limit of 4 MiB/);
});
