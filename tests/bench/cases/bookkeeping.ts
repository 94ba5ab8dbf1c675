// How long a request waits on the embedded database while a large playbook runs and ends.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { dataFolder, playbookFiles, startController } from "../../support/controller.ts";

const TASKS = Number(Deno.env.get("BENCH_TASKS") ?? 2000);

const chain = (count) =>
  playbookFiles(`tasks = []
for n in range(${count}):
    tasks.append(command(name = "t%d" % n, run = "echo %d >value" % n, depends_on = tasks[-1:]))
workflow(type = "playbook", tasks = tasks)`);

export async function bookkeeping() {
  await using folder = await dataFolder();
  {
    // The next start analyses tables that hold one small run, which misleads the planner.
    await using server = await startController({ dataDir: folder.dir });
    await server.admin.upload("small", chain(3));
    await server.admin.ended(await server.admin.launch("small"));
  }
  await using server = await startController({ dataDir: folder.dir });
  await server.admin.upload("large", chain(TASKS));
  const { id } = await server.admin.launch("large");
  let [run, longest] = [{}, 0];
  for (; !run.ended_at; await sleep(50)) {
    const began = performance.now();
    await (await fetch(`${server.url}/healthz`)).text();
    const between = performance.now();
    run = await server.admin.get(`/runs/${id}`);
    longest = Math.max(longest, between - began, performance.now() - between);
  }
  assert.equal(run.status, "finished", run.reason);
  return [{
    title: `The slowest request during a chain of ${TASKS} tasks`,
    ours: { secs: longest / 1000 },
    baseline: { secs: 1 },
    target: 1,
  }];
}
