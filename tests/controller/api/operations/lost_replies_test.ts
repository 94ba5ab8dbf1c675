// Two people at once, one person twice, and a run that ends long after it began.

import assert from "node:assert/strict";
import { sql } from "../../../../controller/base/store/sql.ts";
import { PACK, startInProcess } from "../../access/teams/support.ts";
import { assertRefused } from "../../catalog/secrets/support.ts";

Deno.test("nothing is doubled, undone or hidden", async (t) => {
  await using server = await startInProcess({
    CONTROLLER_AUTORESEARCH: "true",
    CONTROLLER_MAX_SCOPES_PER_DAY: "0",
  });
  const { admin, db } = server;
  await admin.upload("pack", PACK);
  const schedule = { playbook: "pack", cron: "0 0 29 2 *", max_cost: 1, idempotency_key: "once" };

  await t.step("a schedule or a goal that is sent again is made once", async () => {
    const goal = { title: "Go", body: "Faster", affected_repos: ["a/b"], idempotency_key: "once" };
    const cases = [
      ["/schedules", "/schedules", schedule, { cron: "0 1 29 2 *" }],
      ["/scenarios", "/issues", goal, { body: "Smaller" }],
    ];
    for (const [path, list, body, change] of cases) {
      await Promise.all([admin.post(path, body), admin.post(path, body)]);
      await assertRefused(admin.call("POST", path, { ...body, ...change }), 409, /already/);
      assert.equal((await admin.get(list)).items.length, 1);
    }
  });

  await t.step("a goal is edited, though not over another's edit, and deleted", async () => {
    const [{ key, text_hash }] = (await admin.get("/issues")).items;
    const path = `/scenarios/${key}`;
    await admin.put(path, { text_hash, body: "Much faster" });
    await assertRefused(admin.call("PUT", path, { text_hash, title: "No" }), 409, /someone else/);
    assert.partialDeepStrictEqual(await admin.get(`/issues/${key}`), {
      title: "Go",
      body: "Much faster",
    });
    await admin.delete(path);
    assert.deepEqual((await admin.get("/issues")).items, []);
  });

  await t.step("an edit of a schedule that has changed meanwhile is a conflict", async () => {
    const { id, version } = await admin.post("/schedules", schedule);
    await admin.put(`/schedules/${id}`, { version, max_cost: 2 });
    const late = admin.call("PUT", `/schedules/${id}`, {
      version,
      max_cost: 1,
      timezone: "Asia/Tokyo",
    });
    await assertRefused(late, 409, /someone else has changed/);
    assert.equal((await admin.get(`/schedules/${id}`)).launch.max_cost, 2);
  });

  await t.step("the run that ended last leads the recent ones", async () => {
    const long = await admin.launch("pack");
    for (let n = 0; n < 10; n++) await admin.launch("pack");
    await db.rows(sql`update runs set status = 'failed',
      ended_at = now() - case when id = ${long.id} then interval '0' else interval '1 hour' end`);
    assert.equal((await admin.get("/overview")).recent[0].id, long.id);
  });
});
