import assert from "node:assert/strict";
import { readConfig } from "../../../controller/base/config.ts";
import { LocalExecutor } from "../../../controller/dispatch/executors/local/mod.ts";
import { scratch } from "../../support/files.ts";

Deno.test("only a loop's folder outlasts its run, whatever the parameters are called", async () => {
  const spec = (runId, lane, other) => JSON.stringify({ runId, lane, params: { lane: other } });
  await using folder = scratch({
    "runs/a/spec.json": spec("a", "playbook", "task"),
    "runs/b/spec.json": spec("b", "scored", "playbook"),
  });
  const config = readConfig({ PATH: Deno.env.get("PATH") }, { dataDir: folder.dir });
  const executor = new LocalExecutor({ config });
  for (const id of ["a", "b"]) await executor.release(id);
  assert.deepEqual([folder.exists("runs/a"), folder.exists("runs/b")], [false, true]);
});
