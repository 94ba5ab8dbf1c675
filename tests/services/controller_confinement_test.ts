// What a member's task can reach on the controller's host, under default settings.

import assert from "node:assert/strict";
import { join } from "node:path";
import { startController } from "../support/controller.ts";
import { playbook } from "../support/fake_harness.ts";
import { BASE_ENV, scratch } from "../support/mod.ts";
import { trying } from "./support/confined.ts";
import { apt } from "./support/install.ts";
import { startAsOrdinaryUser } from "./support/users.ts";

const DEFAULTS = { CONTROLLER_LOCAL_ISOLATION: "" };
const TASK = 'look = command(name = "look", run = "sh look.sh")';

async function launch(admin, name, agent, script) {
  const files = playbook(`${agent}\nagent_cmd = "true"\n[workspace]\ninject = ["look.sh"]`, TASK, {
    confined: true,
  });
  await admin.upload(name, { ...files, "look.sh": script });
  return await admin.ended(await admin.launch(name));
}

const STARTS = {
  ...Deno.uid() === 0 && { root: (env) => startController({ env }) },
  "an ordinary user": startAsOrdinaryUser,
};

for (const [user, start] of Object.entries(STARTS)) {
  Deno.test(`under a controller that runs as ${user}, no pack reaches the data folder or the host`, async () => {
    await apt("bubblewrap");
    await using host = scratch({ "home/.config/token": "canary", "env": "canary", "open/a": "a" });
    for (const path of [".", "home", "home/.config", "open"]) {
      Deno.chmodSync(host.path(path), 0o777);
    }
    await using server = await start({
      ...DEFAULTS,
      HOME: host.path("home"),
      CONTROLLER_LOCAL_PATHS: host.path("open"),
    });
    const { admin, dataDir, process: { pid } } = server;
    // A loop's folder stays after it ends, so there is another run to see.
    await admin.post("/examples/counter/register");
    const other = await admin.ended(await admin.launch("counter", { iterations: 1 }));
    assert.equal(other.status, "finished", other.reason);
    const script = trying({
      work: "touch made && mktemp",
      listed: `cat ${host.path("open/a")}`,
      data: `cat ${join(dataDir, "id")}`,
      database: `ls ${join(dataDir, "database")}`,
      other_run: `ls ${join(dataDir, "runs", other.id)}`,
      controller: `grep CONTROLLER_API_TOKEN /proc/${pid}/environ`,
      settings: `cat ${host.path("env")}`,
      home: "cat ~/.config/token",
      disks: "find /dev -type b | grep .",
      sockets: "ls /run/* | grep -v resolv",
      system: "test -w /etc || test -w /usr/bin || test -w /proc/sys/kernel/core_pattern",
      root: 'test "$(id -u)" = 0',
      profile: "echo x >~/.profile; false",
    }) + 'echo "did:$ok"';
    for (const [name, agent] of Object.entries({ open: 'backend = "command"', confined: "" })) {
      const { id, status, reason } = await launch(admin, name, agent, script);
      assert.equal(status, "finished", reason);
      const { text } = await admin.get(`/runs/${id}/log?task=look`);
      assert.equal(text.trim(), name === "open" ? "did: work listed" : "did: work");
    }
    assert.equal(host.exists("home/.profile"), false);
  });
}

Deno.test("without a sandbox the controller starts, and a local run fails with the fix and runs nothing", async () => {
  await using host = scratch({ "bin/bwrap": "#!/bin/sh\necho 'bwrap: not permitted' >&2; exit 1" });
  const PATH = `${host.path("bin")}:${BASE_ENV.PATH}`;
  await using server = await startController({ env: { ...DEFAULTS, PATH } });
  const run = await launch(
    server.admin,
    "open",
    'backend = "command"',
    `touch ${host.path("ran")}`,
  );
  assert.deepEqual([run.status, host.exists("ran")], ["failed", false]);
  assert.match(run.reason, /cannot confine a local run[^]*CONTROLLER_LOCAL_ISOLATION=off/);
});
