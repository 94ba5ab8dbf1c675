// How fast `crux run-log -f` reads a large log from the embedded database.

import assert from "node:assert/strict";
import { ADMIN_TOKEN, playbookFiles, startController } from "../../support/controller.ts";
import { CRUCIBLE, scratch } from "../../support/mod.ts";
import { race, timed } from "../measure.ts";

const TASKS = 4;
const MEGABYTES_EACH = 15;
const TARGET_MEGABYTES_PER_SEC = 20;

export async function runLog() {
  const run = `yes ${"x".repeat(79)} | head -c ${MEGABYTES_EACH}000000; echo {}`;
  const source = `tasks = [command(name = "t%d" % n, run = "${run}") for n in range(${TASKS})]
workflow(type = "playbook", tasks = tasks)`;
  await using folder = scratch();
  await using server = await startController();
  await server.admin.upload("flood", playbookFiles(source));
  const { id, status } = await server.admin.ended(await server.admin.launch("flood"));
  assert.equal(status, "finished");
  const follow = [...CRUCIBLE, "crux", "run-log", "-f", id];
  const flags = ["--url", server.url, "--api-token", ADMIN_TOKEN];
  const toFile = ["sh", "-c", 'exec "$@" >log', "sh", ...follow, ...flags];
  const { ours } = await race(3, { ours: () => timed(toFile, { cwd: folder.dir }) });
  const megabytes = Deno.statSync(folder.path("log")).size / 1e6;
  const baseline = { secs: megabytes / TARGET_MEGABYTES_PER_SEC };
  return [{ title: `Following a log of ${Math.round(megabytes)} MB`, ours, baseline, target: 1 }];
}
