// Launches that start by themselves: at a time, across a clock change, or on a call from outside.

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { sql } from "../../../controller/base/store/sql.ts";
import { applyRetention } from "../../../controller/dispatch/reconciler/retention.ts";
import { fireSchedules } from "../../../controller/runs/schedules/fire.ts";
import { playbookFiles } from "../../support/controller.ts";
import { until } from "../../support/mod.ts";
import { PACK, startInProcess } from "../access/teams/support.ts";
import { assertRefused } from "../catalog/secrets/support.ts";

const TAKES_REF = playbookFiles(`params = {"ref": {"type": "string", "required": True}}
workflow(type = "playbook", tasks = [command(name = "a", run = "true")])`);

Deno.test("triggers", async (t) => {
  await using server = await startInProcess({ CONTROLLER_HOOKS_ADDR: "127.0.0.1:0" });
  const { admin, controller, db } = server;
  await admin.upload("plain", PACK);
  await admin.upload("ref", TAKES_REF);
  const runs = async (query) => (await admin.get(`/runs?${query}`)).items;
  const once = { playbook: "plain", max_cost: 1, fire_at: "2999-01-01T02:00:00+02:00" };

  await t.step("a one-shot fires once, however late, and a canceled one never", async () => {
    const wanted = await admin.post("/one-shots", { ...once, idempotency_key: "k" });
    assert.equal((await admin.post("/one-shots", { ...once, idempotency_key: "k" })).id, wanted.id);
    const unwanted = await admin.post("/one-shots", once);
    assert.equal((await admin.delete(`/one-shots/${unwanted.id}`)).status, "canceled");
    await fireSchedules(controller, new Date("2998-12-31T23:59:00Z"));
    assert.deepEqual(await runs("origin=deferred"), []);
    const late = new Date("2999-06-01");
    await Promise.all([fireSchedules(controller, late), fireSchedules(controller, late)]);
    const [run, ...others] = await runs("origin=deferred");
    assert.deepEqual([run.status, others], ["queued", []]);
    const fired = await admin.get(`/one-shots/${wanted.id}`);
    assert.partialDeepStrictEqual(fired, { status: "fired", run_id: run.id });
    await assertRefused(admin.call("DELETE", `/one-shots/${wanted.id}`), 409, /fired/);
    assert.deepEqual((await admin.get("/schedules")).items, []);
  });

  await t.step("all that is wrong with one is said at once", async () => {
    const wrong = { ...once, fire_at: "2020-01-01T00:00:00Z", max_cost: 1e6, max_time: "soon" };
    const { body } = await admin.call("POST", "/one-shots", { ...wrong, params: { x: "1" } });
    const fields = body.fields.map(({ field }) => field);
    assert.deepEqual(fields, ["fire_at", "params.x", "max_cost", "max_time"]);
    const post = (change) => admin.call("POST", "/one-shots", { ...once, ...change });
    await assertRefused(post({ schema_digest: "old" }), 409, /have changed/);
    await assertRefused(post({ max_cost: 0 }), 422, /^max_cost: must be above 0$/);
    await assertRefused(post({ owner: "user:ada" }), 422, /belong to user:admin/);
  });

  await t.step("a schedule fires once on each night when the clocks change", async () => {
    const cron = { playbook: "plain", max_cost: 1, cron: "30 2 * * *", timezone: "Europe/Paris" };
    const { id } = await admin.post("/schedules", cron);
    async function firings(from, hours) {
      await db.rows(sql`update schedules set next_at = ${from} where id = ${id}`);
      const times = [];
      for (let step = 1; step <= hours * 2; step++) {
        const now = new Date(Date.parse(from) + step * 1800_000);
        await fireSchedules(controller, now);
        const ended = await db.rows(sql`
          update runs set status = 'finished' where schedule_id = ${id} and status = 'queued'
          returning id`);
        times.push(...ended.map(() => now.toISOString().slice(5, 16)));
      }
      return times;
    }
    // 02:30 does not exist on 28 March 2100, and comes twice on 31 October.
    assert.deepEqual(await firings("2100-03-27T22:00:00Z", 28), ["03-28T01:00", "03-29T00:30"]);
    assert.deepEqual(await firings("2100-10-30T22:00:00Z", 28), ["10-31T00:30", "11-01T01:30"]);
  });

  const push = (await admin.get("/webhooks/presets")).items[0];
  const { name: _, ...rules } = { ...push, derive: { ref: "body.head.id" } };
  const hook = await admin.post("/webhooks", {
    ...{ playbook: "ref", max_cost: 1, max_launches_per_hour: 2, ...rules },
  });
  const pushed = (after, change) => ({
    ...{ ref: "refs/heads/main", repository: { default_branch: "main" }, deleted: false },
    ...{ after, head: { id: after }, ...change },
  });
  async function send(payload, { url = hook.url, secret = hook.secret } = {}) {
    const body = JSON.stringify(payload);
    const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
    const headers = { "X-Hub-Signature-256": signature, "X-GitHub-Event": "push" };
    const response = await fetch(url, { method: "POST", headers, body });
    await response.body.cancel();
    return response.status;
  }
  const settled = ({ id }) =>
    until(async () => {
      const { items } = await admin.get(`/webhooks/${id}/deliveries`);
      return items.every(({ status }) => status !== "queued") && items.reverse();
    });

  await t.step("signed deliveries are filtered, deduplicated and throttled in order", async () => {
    const payloads = [
      ...[pushed("a"), pushed("b", { deleted: true }), pushed("a"), pushed("c", { head: {} })],
      ...[pushed("é; $(x)"), pushed("e")],
    ];
    for (const payload of payloads) assert.equal(await send(payload), 202);
    const deliveries = await settled(hook);
    assert.deepEqual(
      deliveries.map(({ status }) => status),
      ["launched", "filtered", "duplicate", "failed", "launched", "throttled"],
    );
    assert.match(deliveries[3].note, /^derive\.ref: No such key: id/);
    assert.deepEqual((await runs("origin=webhook")).map(({ params }) => params.ref), [
      "é; $(x)",
      "a",
    ]);
    const shown = [`/webhooks/${hook.id}`, `/webhooks/${hook.id}/deliveries/1`, "/audit"];
    const seen = JSON.stringify(await Promise.all(shown.map((path) => admin.get(path))));
    assert.ok(!seen.includes(hook.secret) && !seen.includes("sha256="));
  });

  await t.step("every refusal is a 404, and is not stored", async () => {
    const renewed = await admin.post(`/webhooks/${hook.id}/secret`);
    assert.equal(await send(pushed("f")), 404);
    assert.equal(await send("x".repeat(512 * 1024), renewed), 404);
    assert.equal(await send({}, { ...renewed, url: `${hook.url}0` }), 404);
    assert.equal(await send({}, { ...renewed, url: `${server.url}/hooks/${hook.id}` }), 404);
    await admin.put(`/webhooks/${hook.id}/enabled`, { enabled: false });
    assert.equal(await send({}, renewed), 404);
    assert.equal((await settled(hook)).length, 6);
    await admin.put(`/webhooks/${hook.id}`, { enabled: true, filter: "" });
    assert.equal(await send(pushed("a", { deleted: true }), renewed), 202);
    assert.equal((await settled(hook)).at(-1).status, "duplicate");
  });

  await t.step("a path token is the whole proof, and goes with its playbook", async () => {
    const made = { playbook: "plain", max_cost: 1, verifier: "path_token", retention_days: 1 };
    const plain = await admin.post("/webhooks", made);
    assert.equal(await send({}, { url: plain.url.replace(/\/\w+$/, "") }), 404);
    assert.equal(await send("any text", plain), 202);
    assert.equal((await settled(plain))[0].status, "launched");
    await db.rows(sql`update deliveries set received_at = now() - interval '2 days'`);
    await applyRetention(controller);
    assert.deepEqual([(await settled(plain)).length, (await settled(hook)).length], [0, 7]);
    await admin.delete("/playbooks/plain");
    assert.equal((await db.rows(sql`select from secret_values`)).length, 1);
  });

  await t.step(
    "expressions are checked, can be tried, and cannot hold the controller",
    async () => {
      const wrong = { filter: "1 + 1", dedupe: "bodi.x", derive: { rev: "body.x" } };
      const made = { playbook: "ref", max_cost: 1, verifier: "path_token", ...wrong };
      assert.deepEqual(
        (await admin.call("POST", "/webhooks", made)).body.fields.map(({ field }) => field),
        ["filter", "dedupe", "derive.rev", "params.ref"],
      );
      const preview = (input) => admin.post("/webhooks/preview", input);
      assert.deepEqual(await preview({ body: { n: [7] }, derive: { a: "body.n", b: "1 + 1" } }), {
        ...{ status: "launched", params: { a: "[7]", b: "2" } },
      });
      const slow = await preview({ body: `${"a".repeat(60)}!`, filter: 'body.matches("^(a+)+$")' });
      assert.match(slow.note, /^filter: .*timed out/);
    },
  );
  assert.deepEqual(server.errors, []);
});
