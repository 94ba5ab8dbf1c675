// Runs and their controller die, each without the other.

import assert from "node:assert/strict";
import { endLeftovers } from "../../engine/base/process/mod.ts";
import {
  client,
  dataFolder,
  packOf,
  playbookFiles,
  redeem,
  startController,
} from "../support/controller.ts";
import { crucible, scratch, until } from "../support/mod.ts";

Deno.test("a run outlives its controller, and is resumed if it dies itself", async () => {
  await using data = await dataFolder({ migrated: true });
  await using marks = scratch();
  const gate = (name) =>
    `echo x >>${marks.path(name)}; until [ -e ${marks.path(`${name}.go`)} ]; do sleep 0.05; done`;
  const pack = playbookFiles(`
a = command(name = "a", run = "${gate("a")}")
b = command(name = "b", run = "${gate("b")}", depends_on = [a])
workflow(type = "playbook", tasks = [a, b])`);

  await using first = await startController({ dataDir: data.dir });
  await first.admin.upload("gated", pack);
  const run = await first.admin.launch("gated");
  await until(() => marks.exists("a"));
  const watching = first.admin.events(`/runs/${run.id}/live`);
  await watching.next();
  assert.equal((await first.process.kill("SIGTERM")).code, 0);
  await Array.fromAsync(watching);

  marks.write({ "a.go": "" });
  await until(() => marks.exists("b"));
  const { stdout } = await crucible(["serve", "login-link", "--data-dir", data.dir]);
  const port = new URL(first.url).port;
  await using second = await startController({
    ...{ dataDir: data.dir, port },
    env: { CONTROLLER_COMPILE_TIMEOUT: "0.001s" },
  });
  const admin = client(second.url, { cookie: await redeem(stdout.trim().replace("8870", port)) });
  await until(async () => (await admin.get(`/runs/${run.id}`)).tasks[0]?.status === "pass");

  // As when the host shuts down.
  await endLeftovers(data.path("runs", run.id));
  await until(() => marks.read("b") === "x\nx\n");
  marks.write({ "b.go": "" });
  assert.equal((await admin.ended(run)).status, "finished");
  assert.equal(marks.read("a"), "x\n");

  const { body } = await admin.call("PUT", "/playbooks/late/pack", await packOf(pack));
  assert.match(body.error, /did not compile within/);
});
