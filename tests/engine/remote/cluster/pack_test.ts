import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { create, WriteEntry } from "tar";
import { archivePack, unpackPack } from "../../../../engine/remote/cluster/mod.ts";
import { stagePack } from "../../../../engine/remote/cluster/pod/stage.ts";
import { scratch } from "../../../support/mod.ts";

const FILES = { "crucible.toml": "new", "bin/é x.sh": "#!/bin/sh", "docs/state/kept": "" };
const list = (dir) => readdirSync(dir).sort();

Deno.test("an archive depends only on the pack's own files, and keeps run bits and links", async () => {
  await using first = scratch(FILES);
  await using second = scratch({
    "state/a": "",
    "workspace/b": "",
    "tree/c": "",
    "bin/.git/d": "",
    ...FILES,
  });
  for (const pack of [first, second]) Deno.symlinkSync("bin/é x.sh", pack.path("link"));
  Deno.utimeSync(second.path("crucible.toml"), 5, 5);
  Deno.chmodSync(second.path("crucible.toml"), 0o600);
  const archive = await archivePack(first.dir);
  assert.deepEqual(await archivePack(second.dir, [second.path("tree")]), archive);

  await using out = scratch();
  await unpackPack(archive, out.dir);
  assert.ok(out.exists("docs/state/kept") && Deno.statSync(out.path("link")).mode & 0o100);
  assert.equal(Deno.readLinkSync(out.path("link")), "bin/é x.sh");
});

Deno.test("an empty pack, a link out of the pack and an entry out of the folder are refused", async () => {
  await using pack = scratch({ "state/a": "" });
  await assert.rejects(archivePack(pack.dir), /is empty/);
  Deno.symlinkSync("../shared", pack.path("lib"));
  await assert.rejects(archivePack(pack.dir), /lib links to \.\.\/shared, which is outside/);
  const escaping = create({ preservePaths: true }, [new WriteEntry({ path: "../escaped" }, "")]);
  await assert.rejects(unpackPack(escaping, pack.path("state")), /cannot unpack/);
  assert.ok(!pack.exists("escaped"));
});

Deno.test("staging clears what a false start left, and keeps a running workspace", async () => {
  await using image = scratch({ ...FILES, "workspace/value": "0" });
  await using archive = scratch({ "pack.tar.gz": await archivePack(image.dir) });
  for (const source of [image.dir, archive.path("pack.tar.gz")]) {
    await using volume = scratch({ "half-made/a": "", "state/pod-starts": "" });
    await stagePack(source, volume.dir, {});
    assert.deepEqual([volume.exists("half-made"), volume.read("crucible.toml")], [false, "new"]);
    volume.write({ "state/session.jsonl": "{}\n", "workspace/value": "2" });
    await stagePack(source, volume.dir, {});
    assert.deepEqual([volume.read("workspace/value"), list(volume.path("state"))], ["2", [
      "pod-starts",
      "session.jsonl",
    ]]);
  }
  await assert.rejects(stagePack(image.path("absent"), archive.dir, {}), /no pack at.*--pack/);
});

Deno.test("a pack is fetched with the pod's token", async () => {
  await using pack = scratch(FILES);
  const archive = await archivePack(pack.dir);
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    ({ headers }) =>
      headers.get("authorization") === "Bearer crr_1"
        ? new Response(archive)
        : new Response(null, { status: 401 }),
  );
  await using volume = scratch();
  const stage = (CRUCIBLE_POD_TOKEN) =>
    stagePack(`http://127.0.0.1:${server.addr.port}/`, volume.dir, { CRUCIBLE_POD_TOKEN });
  await assert.rejects(stage("revoked"), /HTTP 401/);
  await stage("crr_1");
  assert.deepEqual(list(volume.dir), ["bin", "crucible.toml", "docs"]);
});
