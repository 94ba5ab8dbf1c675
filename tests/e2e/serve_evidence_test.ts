// What a run has done reaches its controller: as it goes, and after an outage.

import assert from "node:assert/strict";
import { openDatabase } from "../../controller/base/store/open.ts";
import { endLeftovers } from "../../engine/base/process/mod.ts";
import { dataFolder, playbookFiles, startController } from "../support/controller.ts";
import { crucible, scratch, until } from "../support/mod.ts";

/** `draft` writes a file for nothing. `pay` waits for the mark `go`, then spends $0.25. */
function gatedPack(marks) {
  return playbookFiles(
    `draft = command(name = "draft", run = "sh draft.sh", emits_files = ["notes/é one.md"])
pay = agent(name = "pay", prompt = "go", depends_on = [draft], emits_files = ["paid.txt"])
workflow(type = "playbook", tasks = [draft, pay])`,
    {
      "draft.sh": `mkdir notes; echo moths >"notes/é one.md"`,
      "agent.sh": `echo x >>${marks.path("paying")}
        until [ -e ${marks.path("go")} ]; do sleep 0.05; done
        echo paid >paid.txt; echo {} >PLAN_TASK_RESULT.json
        echo '{"kind": "result", "subtype": "success", "cost_usd": 0.25}'`,
    },
  );
}

Deno.test("a run's work reaches the controller", async (t) => {
  await using data = await dataFolder();
  await using marks = scratch();
  await using first = await startController({ dataDir: data.dir });
  await first.admin.upload("gated", gatedPack(marks));
  const run = await first.admin.launch("gated");
  const path = `/runs/${run.id}`;

  await t.step("a task's files and diff are there as soon as its result is", async () => {
    for await (const { data } of first.admin.events(`${path}/live`)) {
      if (data.kind === "task_result") break;
    }
    const { files, diff } = await first.admin.get(`${path}/tasks/draft/evidence`);
    assert.deepEqual(files, [{ key: "draft/notes/é one.md", size: 6 }]);
    assert.match(diff, /^\+moths$/m);
    const text = await first.admin.get(`${path}/files/${encodeURIComponent(files[0].key)}`);
    assert.equal(text, "moths\n");
  });

  await t.step("restored elsewhere, a live run fails at once and frees its slot", async () => {
    await using restored = await dataFolder({ embedded: false });
    const backup = marks.path("backup.gz");
    for (const [verb, { dir }] of [["backup", data], ["restore", restored]]) {
      const { code, stderr } = await crucible(["serve", verb, backup, "--data-dir", dir]);
      assert.equal(code, 0, stderr);
    }
    await using other = await startController({ dataDir: restored.dir });
    assert.partialDeepStrictEqual(await other.admin.ended(run), {
      ...{ status: "failed", reason: "it was running when the backup was taken" },
      cost_unknown: true,
    });
  });

  await t.step("a run that finished in an outage longer than its ceiling is booked", async () => {
    await until(() => marks.exists("paying"));
    await first.process.kill("SIGKILL");
    marks.write({ go: "" });
    const journal = `runs/${run.id}/pack/state/session.jsonl`;
    await until(() => data.read(journal).includes('"kind":"shutdown"'));
    await endLeftovers(data.path("runs", run.id));
    {
      await using db = await openDatabase({ dataDir: data.dir });
      await db.script(`update runs set started_at = now() - interval '1 day';
        update run_tokens set expires_at = now()`);
    }
    await using second = await startController({ dataDir: data.dir });
    const { admin } = second;
    assert.partialDeepStrictEqual(await admin.ended(run), { status: "finished", cost_usd: 0.25 });
    assert.equal((await admin.get("/ledger/summary")).today.booked_usd, 0.25);
    assert.equal(await admin.get(`${path}/files/pay%2Fpaid.txt`), "paid\n");
    assert.equal((await admin.get(`${path}/rerun`)).reused_usd, 0.25);
    assert.equal(marks.read("paying"), "x\n");
  });
});
