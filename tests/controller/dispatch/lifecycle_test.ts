import assert from "node:assert/strict";
import { ApiError } from "../../../controller/base/errors.ts";
import { sql } from "../../../controller/base/store/sql.ts";
import { applyRetention } from "../../../controller/dispatch/reconciler/retention.ts";
import { EvidenceFile } from "../../../controller/runs/evidence/files.ts";
import { JOURNAL_FILE } from "../../../engine/journal/mod.ts";
import { REPO } from "../../support/pipeline.ts";
import { until } from "../../support/wait.ts";
import { insertRun, runToken } from "../access/teams/support.ts";
import { startPuppets } from "../pipeline/support.ts";

const HOUR_MS = 3600_000;

Deno.test("the life of a job", async (t) => {
  await using pipeline = await startPuppets();
  const { admin, controller, db } = pipeline;
  const [executor] = controller.executors;
  const observeTurn = executor.observe;
  const [loops, stopped] = [new Set(), new Set()];
  Object.assign(executor, {
    observe: (id) =>
      loops.has(id) ? { state: stopped.has(id) ? "ended" : "live" } : observeTurn(id),
    stop: (id) => void stopped.add(id),
  });

  /** It began a day ago with an hour's ceiling, and entered each phase so many hours ago. */
  async function loop(...phases) {
    const ago = (hours) => Date.now() - hours * HOUR_MS;
    const started_at = new Date(ago(24)).toISOString();
    const row = { owner: "user:admin", status: "running", lane: "scored", started_at };
    const id = await db.transaction(async () => {
      const id = await insertRun(db, { ...row, holder: executor.holder });
      const lines = [["iteration", 24], ...phases].map(([phase, hours]) =>
        `${JSON.stringify({ v: 1, kind: "phase", phase, iter: 1, ts: ago(hours) })}\n`
      );
      const journal = new TextEncoder().encode(lines.join(""));
      await new EvidenceFile(db, id, JOURNAL_FILE).append(0, journal);
      loops.add(id);
      return id;
    });
    return { id };
  }

  await t.step("a loop's deadline leaves out the time that it was paused or parked", async () => {
    const spared = [
      await loop(["paused", 23.5]),
      await loop(["parked", 23.5]),
      await loop(["paused", 23.5], ["iteration", 0.5]),
    ];
    const late = [await loop(), await loop(["paused", 23.5], ["iteration", 1])];
    for (const run of late) assert.match((await admin.ended(run)).reason, /past its time ceiling/);
    assert.deepEqual(spared.filter(({ id }) => stopped.has(id)), []);
  });

  await t.step("its token lasts for as long as it waits", async () => {
    const { id } = await loop(["paused", 23.5]);
    const self = pipeline.as(await runToken(db, id));
    await db.rows(sql`update run_tokens set expires_at = now() - interval '1 hour'`);
    await applyRetention(controller);
    assert.deepEqual(await self.post(`/runs/${id}/heartbeat`), { stop: false });
  });

  await t.step("a turn waits for a sealed store of secrets, as a run does", async () => {
    const { startTurn } = executor;
    executor.startTurn = () => Promise.reject(new ApiError(503, "Vault is sealed"));
    await admin.post("/repos", { id: REPO });
    const { name: key } = await pipeline.file();
    const waiting = await until(async () =>
      (await pipeline.issue(key)).turns.find((it) => it.reason)
    );
    assert.deepEqual([waiting.status, waiting.reason], [
      "running",
      "waiting to start: Vault is sealed",
    ]);
    executor.startTurn = startTurn;
    assert.equal((await pipeline.turnOf(key)).id, waiting.id);
  });
  assert.deepEqual(pipeline.errors, []);
});
