// Runs whose cluster never answers: kubectl is a script that fails, and the test plays the pod.

import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { findPod } from "../../../../controller/dispatch/executors/kubernetes/store.ts";
import { sql } from "../../../../controller/base/store/sql.ts";
import { profileToml } from "../../../engine/remote/cluster/support.ts";
import { crucible, scratch, until } from "../../../support/mod.ts";
import { PACK, runToken, startInProcess } from "../../access/teams/support.ts";

Deno.test("runs on a cluster that does not answer", async (t) => {
  await using folder = scratch({
    "bin/kubectl": "#!/bin/sh\necho connection refused >&2\nexit 1\n",
    "profile.toml": profileToml({ cluster: 'ingest_url = "http://127.0.0.1:1"' }),
  });
  chmodSync(folder.path("bin/kubectl"), 0o755);
  await using server = await startInProcess({
    PATH: `${folder.path("bin")}:${Deno.env.get("PATH")}`,
    CONTROLLER_DEPLOY_PROFILE: folder.path("profile.toml"),
    CONTROLLER_RENDER_NO_PIN: "true",
    CONTROLLER_MAX_CONCURRENT_RUNS: "5",
  });
  const { admin, db } = server;
  await admin.upload("one", PACK);
  async function waitingRun() {
    const { id } = await admin.launch("one");
    await until(async () => /unreachable/.test((await admin.get(`/runs/${id}`)).reason));
    return { id, pod: server.as(await runToken(db, id)) };
  }
  async function overrun(run) {
    await db.rows(sql`update runs set started_at = now() - interval '1 day' where id = ${run.id}`);
    return await admin.ended(run);
  }

  await t.step("a pod that is heard is never made again, though no reply said it was", async () => {
    const { id, pod } = await waitingRun();
    assert.equal((await findPod(db, id)).state, "queued");
    await pod.post(`/runs/${id}/heartbeat`);
    await db.rows(sql`update work_pods set claimed_until = now() - interval '1 second'`);
    assert.equal((await findPod(db, id)).state, "running");
    assert.equal((await server.controller.executors[0].observe(id)).state, "live");
  });

  await t.step("one that waits past its deadline says for what, and cost nothing", async () => {
    const { status, reason, cost_unknown } = await overrun(await waitingRun());
    assert.deepEqual([status, cost_unknown], ["failed", false]);
    assert.match(reason, /past its time ceiling.*the cluster "hub" is unreachable.*refused/);
  });

  await t.step("a journal that breaks off is booked once, as a lower bound", async () => {
    await using pack = scratch(PACK);
    const ceilings = ["--max-cost=1", "--max-time=10m"];
    await crucible(["plan", "run", `--manifest=${pack.path("crucible.toml")}`, ...ceilings]);
    const [first] = pack.read("state/session.jsonl").split("\n");
    const start = JSON.stringify({ ...JSON.parse(first), ts: Date.now() - 86_400_000 });
    const run = await waitingRun();
    await run.pod.post(`/runs/${run.id}/reports`, {
      chunks: [{ path: "session.jsonl", offset: 0, data: btoa(`${start}\n`) }],
      ...{ cost_usd: 0.25, best_score: null, progress: { done: 0 }, inputs_after: 0 },
    });
    assert.partialDeepStrictEqual(await overrun(run), { cost_usd: 0.25, cost_unknown: true });
    assert.equal((await admin.get("/ledger/summary")).today.booked_usd, 0.25);
  });

  await t.step("a token that was minted as its run ended reaches nothing", async () => {
    const run = await waitingRun();
    assert.equal((await run.pod.call("GET", `/runs/${run.id}/pack`)).status, 200);
    await overrun(run);
    const late = server.as(await runToken(db, run.id));
    assert.equal((await late.call("GET", `/runs/${run.id}/pack`)).status, 401);
  });
});
