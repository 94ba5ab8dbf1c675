// The embedded database against the system: its calls seen by strace, and a real disk that fills.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { dataFolder, packOf, playbookFiles, startController } from "../support/controller.ts";
import { ROOT, scratch, until } from "../support/mod.ts";
import { daemon, debian } from "./support/daemon.ts";
import { sh } from "./support/install.ts";

const UNSHARE = ["unshare", Deno.uid() === 0 ? "-m" : "-rm"];
const PACK = playbookFiles(
  'workflow(type = "playbook", tasks = [command(name = "a", run = "true")])',
);

Deno.test("the embedded database syncs a write before it is acknowledged, and its tables at the end", async () => {
  await debian({ strace: "/usr/bin/strace" });
  await using folder = await dataFolder();
  await using server = await startController({ dataDir: folder.dir });
  const trace = [
    "-y",
    "-o",
    "trace",
    "-e",
    "trace=/write|send|sync",
    "-p",
    `${server.process.pid}`,
  ];
  await using tracer = daemon(["strace", ...trace], folder.dir);
  await tracer.ready(async () => (await Deno.readTextFile(folder.path("strace.log"))).length);
  for (let n = 0; n < 5; n++) await server.admin.post("/secrets", { name: `s${n}`, value: "v" });
  await server.process.kill();
  await until(() => folder.read("trace").includes("+++ exited"));

  const unsynced = new Set();
  const synced = new Set();
  let [logWrites, replies] = [0, 0];
  for (const line of folder.read("trace").split("\n")) {
    const [, call, file] = /^(\w+)\(\d+<.*?\/database\/((?:pg_wal|base)\/.*?)>/.exec(line) ?? [];
    if (call === "fsync") unsynced.delete(file), synced.add(file);
    else if (file) unsynced.add(file), logWrites += file.startsWith("pg_wal/");
    if (!line.includes("HTTP/1.1 201")) continue;
    assert.ok(logWrites > 0, "a reply came with nothing in the log");
    assert.deepEqual([...unsynced].filter((file) => file.startsWith("pg_wal/")), []);
    [logWrites, replies] = [0, replies + 1];
  }
  assert.equal(replies, 5);
  assert.ok([...synced].some((file) => file.startsWith("base/")));
  assert.deepEqual([...unsynced].filter((file) => /^base\/\d+\/\d/.test(file)), []);
});

Deno.test("R4: on a full disk the controller says so, and carries on with all it had once there is room", async () => {
  await using folder = scratch();
  const mount = 'mount -t tmpfs -o size=200m tmpfs "$0" && exec "$@"';
  const wrapper = [...UNSHARE, "sh", "-c", mount, folder.dir];
  await using server = await startController({ dataDir: folder.dir, wrapper });
  const { admin } = server;
  const filler = `/proc/${server.process.pid}/root${folder.path("filler")}`;
  const fill = () => sh(["sh", "-c", 'cat /dev/zero >>"$0" || true', filler]);
  const health = async () => {
    const response = await fetch(`${server.url}/healthz`);
    return { status: response.status, body: await response.json() };
  };
  const assertFull = ({ status, body }, expected) => {
    assert.equal(status, expected, JSON.stringify(body));
    assert.match(body.error, /disk.* is full.*free some space/);
  };
  await admin.upload("small", PACK);

  await fill();
  assertFull(await health(), 503);
  assertFull(await admin.call("POST", "/playbooks/small/launch", { max_cost: 1 }), 507);
  assertFull(await admin.call("PUT", "/playbooks/other/pack", await packOf(PACK)), 507);
  assert.equal((await admin.get("/playbooks")).items.length, 1);

  rmSync(filler);
  assert.equal((await health()).status, 200);
  assert.equal((await admin.ended(await admin.launch("small"))).status, "finished");
});

Deno.test("R4: an embedded database whose log cannot grow loses no commit, and starts again by itself", async () => {
  await using folder = await dataFolder();
  folder.write({
    "disk/.keep": "",
    "fill.ts": `
      import { connectDatabase } from "${ROOT}/controller/base/store/open.ts";
      await using db = await connectDatabase({ dataDir: "disk" });
      const rows = (text) => db.rows({ strings: [text], values: [] });
      await db.script("create table kept (n integer); insert into kept values (0)");
      await Deno.writeFile("disk/filler", (await Deno.open("/dev/zero")).readable).catch(() => {});
      let acknowledged = 0;
      const commit = async () => {
        await rows("update kept set n = n + 1");
        await rows("select pg_logical_emit_message(true, 'bulk', repeat('x', 1000000))");
      };
      const errors = [];
      while (errors.length < 2) {
        await db.transaction(commit).then(() => acknowledged++, (e) => errors.push(e.message));
      }
      Deno.removeSync("disk/filler");
      await db.transaction(commit);
      const [{ n }] = await rows("select n from kept");
      console.log(JSON.stringify({ acknowledged, errors, n }));`,
  });
  const script = 'mount -t tmpfs -o size=200m tmpfs disk && cp -r database disk && exec "$@"';
  const run = [Deno.execPath(), "run", "-Aq", "--config", `${ROOT}/deno.json`, "fill.ts"];
  const output = await sh([...UNSHARE, "sh", "-c", script, "sh", ...run], { cwd: folder.dir });
  const { acknowledged, errors, n } = JSON.parse(output);
  assert.match(errors[0], /database stopped: .*pg_wal.*No space left/);
  assert.match(errors[1], /disk is full/);
  assert.ok(acknowledged > 0);
  assert.equal(n, acknowledged + 1);
});
