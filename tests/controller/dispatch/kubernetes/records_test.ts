// What the executor does with its rows and a pod's log. kubectl is a stand-in here, since these cases
// take a day, or a controller that stays away for ten minutes.

import assert from "node:assert/strict";
import { JOURNAL_FILE } from "../../../../engine/journal/mod.ts";
import { EvidenceFile } from "../../../../controller/runs/evidence/files.ts";
import { cleanUp, sweepPods } from "../../../../controller/dispatch/executors/kubernetes/clean.ts";
import { salvageJournal } from "../../../../controller/dispatch/executors/kubernetes/salvage.ts";
import { claimPod } from "../../../../controller/dispatch/executors/kubernetes/store.ts";
import { sql, values } from "../../../../controller/base/store/sql.ts";
import { insertRun, startInProcess } from "../../access/teams/support.ts";

const HOUR_MS = 3600_000;

Deno.test("the records of pods", async (t) => {
  await using server = await startInProcess();
  const { controller, db } = server;
  function site(output = "") {
    const calls = [];
    const run = (args) =>
      Promise.resolve(calls.push(args.slice(0, 2).join(" "))).then(() => output);
    return { name: "hub", controller, kubectl: { run }, calls };
  }
  const place = { cluster: "hub", namespace: "n" };
  const endedPod = (name, hoursAgo, fields) =>
    db.rows(sql`insert into work_pods ${
      values({
        ...{ ...place, name, subject: name, kind: "playbook", state: "failed", cleanup: "kept" },
        ...{ ended_at: new Date(Date.now() - hoursAgo * HOUR_MS).toISOString(), ...fields },
      })
    }`);

  await t.step("one controller at a time makes a pod, until its claim lapses", async () => {
    const claim = (subject, secs) => claimPod(db, { ...place, kind: "loop", subject }, secs);
    const claims = await Promise.all([claim("a", 600), claim("a", 600)]);
    assert.equal(claims.filter(Boolean).length, 1);
    await claim("b", -1);
    assert.equal((await claim("b", 600)).name, "crucible-b");
  });

  await t.step("the newest twenty failed pods stay, for a day", async () => {
    await endedPod("stale", 25);
    const first = site();
    await cleanUp(first);
    assert.deepEqual(first.calls, ["delete pod/stale"]);
    for (let age = 0; age <= 20; age++) await endedPod(`p${age}`, age);
    const second = site();
    await cleanUp(second);
    assert.deepEqual(second.calls, ["delete pod/p20"]);
  });

  await t.step("a loop's claim goes when its evidence does", async () => {
    await endedPod("old", 100, { kind: "loop", cleanup: "done" });
    await endedPod("new", 50, { kind: "loop", cleanup: "done" });
    const hub = site();
    await sweepPods(hub, new Date(Date.now() - 72 * HOUR_MS));
    assert.deepEqual(hub.calls, ["delete persistentvolumeclaim/old-state"]);
  });

  await t.step("the end of a journal that never arrived is taken from the log, once", async () => {
    const subject = await insertRun(db, { owner: "user:admin", status: "running" });
    const journal = '{"kind":"note","msg":"é"}\n{"kind":"shutdown"}\n';
    const file = new EvidenceFile(db, subject, JOURNAL_FILE);
    await file.append(0, new TextEncoder().encode(journal.slice(0, 30)));
    const hub = site(`{"printed":"by a task"}\n=== SESSION (rc=1) ===\n${journal}`);
    const row = { ...place, name: "pod", kind: "loop", subject };
    await salvageJournal(hub, row, { code: 1 });
    await salvageJournal(hub, row, { code: 1 });
    assert.equal(String(await file.read(0, 1000)), journal);
  });

  await t.step("a log that was rotated gives what joins up, and never loses the cost", async () => {
    const lines = ["a", "é", "c", "d"].map((msg) => `{"kind":"note","msg":"${msg}"}\n`);
    const journal = lines.join("");
    const report = { code: 1, journal: { bytes: new Blob([journal]).size, cost_usd: 1.5 } };
    async function salvaged(linesSent, log) {
      const subject = await insertRun(db, { owner: "user:admin", status: "running" });
      const file = new EvidenceFile(db, subject, JOURNAL_FILE);
      await file.append(0, new TextEncoder().encode(lines.slice(0, linesSent).join("")));
      await salvageJournal(site(log.trimEnd()), { ...place, kind: "loop", subject }, report);
      assert.equal((await server.admin.get(`/runs/${subject}`)).cost_usd, 1.5);
      return String(await file.read(0, 1000));
    }
    assert.equal(await salvaged(2, journal.slice(5)), journal);
    assert.equal(await salvaged(1, journal.slice(5)), journal);
    assert.equal(await salvaged(1, journal.slice(40)), lines[0]);
    assert.equal(await salvaged(1, ""), lines[0]);
    assert.equal(await salvaged(3, journal.slice(5, -9)), lines.slice(0, 3).join(""));
  });
});
