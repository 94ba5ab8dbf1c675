import assert from "node:assert/strict";
import { dataFolder, startController } from "../../../support/controller.ts";
import { crucible, scratch } from "../../../support/mod.ts";
import { PACK } from "../crux/pack.ts";

Deno.test("a running controller is backed up, and carries on from the restored copy", async (t) => {
  await using old = await dataFolder();
  await using fresh = await dataFolder();
  await using folder = scratch();
  const serve = (dataDir, ...args) =>
    crucible(["serve", ...args, "--data-dir", dataDir], { cwd: folder.dir });
  const refused = async (result, expected) => {
    const { code, stderr } = await result;
    assert.match(stderr, expected);
    assert.equal(code, 1);
  };
  await using first = await startController({ dataDir: old.dir });
  await first.admin.upload("demo", PACK);
  const run = await first.admin.ended(await first.admin.launch("demo", { params: { topic: "a" } }));
  const { token } = await first.admin.post("/keys", { name: "kept" });

  await t.step("the file is private, and only an administrator gets one", async () => {
    assert.match(
      (await serve(old.dir, "backup", "a b.gz")).stdout,
      /^Backed up \d+ rows to a b\.gz/,
    );
    assert.equal(Deno.statSync(folder.path("a b.gz")).mode & 0o777, 0o600);
    assert.equal((await (await first.signIn("ana")).call("GET", "/backup")).status, 403);
  });

  await t.step("mistakes are refused and leave nothing behind", async () => {
    await refused(serve(old.dir, "backup", "a b.gz"), /it exists.*--force/);
    await refused(serve(folder.path("typo"), "backup", "b.gz"), /nothing to back up/);
    await refused(serve(old.dir, "restore", "a b.gz"), /another crucible serve is using/);
    assert.deepEqual([...Deno.readDirSync(folder.dir)].map(({ name }) => name), ["a b.gz"]);
  });

  await t.step("keys, runs and files are there, and a rerun builds on them", async () => {
    await first.process.kill();
    assert.match((await serve(fresh.dir, "restore", "a b.gz")).stdout, /^Restored/);
    await using second = await startController({ dataDir: fresh.dir });
    const api = second.as(token);
    assert.deepEqual(await api.get(`/runs/${run.id}`), run);
    assert.match(await api.get(`/runs/${run.id}/files/write%2Flong.txt`), /^xé{40000}$/);
    const again = await api.ended(await api.post(`/runs/${run.id}/rerun`, { from: ["last"] }));
    assert.equal(again.status, "finished");
  });
});
