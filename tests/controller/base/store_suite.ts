// What the controller needs of a database. The embedded one and a server must both pass it.

import assert from "node:assert/strict";
import { gunzipSync, gzipSync } from "node:zlib";
import { create, entries, WriteEntry } from "tar";
import { readConfig } from "../../../controller/base/config.ts";
import { EvidenceFile } from "../../../controller/runs/evidence/files.ts";
import { readLog } from "../../../controller/runs/evidence/logs.ts";
import { applyRetention } from "../../../controller/dispatch/reconciler/retention.ts";
import { fireSchedules, nextSlot } from "../../../controller/runs/schedules/fire.ts";
import { serve } from "../../../controller/commands/start.ts";
import { migrate } from "../../../controller/base/store/migrate.ts";
import { MIGRATIONS } from "../../../controller/base/store/migrations/mod.ts";
import { json, raw, sql } from "../../../controller/base/store/sql.ts";
import { UserError } from "../../../dsl/errors.ts";
import { client, dataFolder, playbookFiles } from "../../support/controller.ts";
import { until } from "../../support/mod.ts";
import { insertRun } from "../access/teams/support.ts";

const PACK = playbookFiles(
  `workflow(type = "playbook", tasks = [command(name = "a", run = "true")])`,
);

/** Executes nothing: the test plays each run's part, with that run's token. */
function puppetExecutor(controllerUrl, changes) {
  const [started, seen, released] = [new Map(), new Map(), new Set()];
  return {
    ...{ target: "local", holder: "puppet", controllerUrl, started, seen, released },
    start(execution) {
      if (this.refusal) return Promise.reject(new UserError(this.refusal));
      started.set(execution.spec.runId, execution);
      seen.set(execution.spec.runId, this.atStart ?? { state: "live" });
      return Promise.resolve();
    },
    observe: (id) => Promise.resolve(seen.get(id) ?? { state: "absent" }),
    stop(id) {
      seen.set(id, { state: "ended" });
      return Promise.resolve(changes.notify("work"));
    },
    release: (id) => Promise.resolve(void released.add(id)),
  };
}

function journal(id, usd, valid = true) {
  return [
    { kind: "run_started", run_id: id, lane: "playbook", params: {} },
    { kind: "spend", usd },
    { kind: "shutdown", outcome: valid ? "finished" : "budget", reason: "as told", valid },
  ].map((event) => `${JSON.stringify({ v: 1, ...event, ts: 1 })}\n`).join("");
}

function report(...chunks) {
  return {
    chunks: chunks.map(([path, offset, text]) => ({ path, offset, data: btoa(text) })),
    ...{ cost_usd: 0, best_score: null, progress: { done: 0 }, inputs_after: 0 },
  };
}

function tarOf(...members) {
  const made = members.map(([path, text, header]) =>
    new WriteEntry({ path, ...header }, text === undefined ? text : new TextEncoder().encode(text))
  );
  return new Response(create({ gzip: true, preservePaths: true }, made)).bytes();
}

export async function storeSuite(t, databaseUrl) {
  await using folder = await dataFolder({ embedded: !databaseUrl });
  const { PATH, HOME, DENO_DIR } = Deno.env.toObject();
  const config = readConfig({
    ...{ PATH, HOME, ...DENO_DIR && { DENO_DIR } },
    DATABASE_URL: databaseUrl,
    CONTROLLER_API_TOKEN: "token",
    CONTROLLER_LOCAL_ISOLATION: "off",
    CONTROLLER_DAILY_COST_CEILING_USD: "10",
    CONTROLLER_MAX_CONCURRENT_RUNS: "4",
  }, { dataDir: folder.dir, addr: "127.0.0.1:0" });
  const errors = [];
  await using server = await serve(
    config,
    (level, ...rest) => level === "error" && errors.push(rest),
  );
  const { controller, controller: { db, changes }, ownUrl } = server;
  const executor = controller.executors[0] = puppetExecutor(ownUrl, changes);
  const as = (token) => client(ownUrl, { authorization: `Bearer ${token}` });
  const admin = as("token");
  await admin.upload("pack", PACK);

  const envOf = async ({ id }) => (await until(() => executor.started.get(id))).env;
  const asRun = async (run) => as((await envOf(run)).CRUCIBLE_POD_TOKEN);
  const observed = (run, observation) => {
    executor.seen.set(run.id, observation);
    changes.notify("work");
    return admin.ended(run);
  };
  async function end(run, usd = 0, valid = true) {
    const sent = report(["session.jsonl", 0, journal(run.id, usd, valid)]);
    await (await asRun(run)).post(`/runs/${run.id}/reports`, sent);
    return await observed(run, { state: "ended" });
  }
  const listed = async (query) => (await admin.get(`/runs?${query}`)).items;
  /** Waits until every queued launch has been looked at, and gives the running ones. */
  const settled = async (running) => {
    await until(async () => (await listed("status=queued")).every((run) => run.reason));
    await until(async () => (await listed("status=running")).length >= running);
    return await listed("status=running");
  };
  async function cancelAll() {
    for (const status of ["queued", "running"]) {
      for (const run of await listed(`status=${status}`)) {
        await admin.ended(await admin.post(`/playbook-runs/${run.id}/cancel`));
      }
    }
  }

  await t.step("values come back alike, and a user's text stays text", async () => {
    const text = "'; drop table runs; -- $1 é";
    const row = await db.row(sql`
      select ${text}::text as text, ${"a\0b"}::text as nul, count(*) as count,
        ${json({ b: "\0", a: [1] })} as object, ${json("x")} as string, ${
      json(undefined)
    } as nothing,
        ${"2026-03-01T10:00:00.123Z"}::timestamptz as time, ${new Uint8Array([
      0,
      255,
    ])}::bytea as bytes`);
    assert.deepEqual({ ...row, bytes: [...row.bytes] }, {
      ...{ text, nul: "a\uFFFDb", count: 1, object: { b: "\0", a: [1] }, string: "x" },
      ...{ nothing: null, time: "2026-03-01T10:00:00.123Z", bytes: [0, 255] },
    });
  });

  await t.step("a transaction is undone whole, and exclusive ones take turns", async () => {
    await db.script("create table counter (n integer); insert into counter values (0)");
    const count = async () => (await db.row(sql`select n from counter`)).n;
    const add = async () => await db.rows(sql`update counter set n = ${await count() + 1}`);
    const failing = () => db.transaction(add).then(() => Promise.reject(new Error("undo")));
    await assert.rejects(db.transaction(failing), /undo/);
    await Promise.all(Array.from({ length: 30 }, () => db.exclusively("counter", add)));
    assert.equal(await count(), 30);
  });

  await t.step("a prepared query outlasts its errors, other queries and a new column", async () => {
    const divide = async (by) => (await db.row(sql`select 12 / ${by}::int as n`)).n;
    const everything = () => db.row(sql`select * from counter`);
    for (let n = 0; n < 600; n++) {
      assert.deepEqual([await divide(4), await db.row(raw(`select ${n} as n`))], [3, { n }]);
    }
    await assert.rejects(divide(0), { code: "22012" });
    await assert.rejects(db.rows(sql`select nonsense`), { code: "42703" });
    await assert.rejects(db.transaction(() => divide(0).catch(everything)), /zero|aborted/);
    assert.deepEqual([await divide(6), await everything()], [2, { n: 30 }]);
    await db.script("alter table counter add m integer default 1");
    assert.deepEqual(await everything(), { n: 30, m: 1 });
  });

  await t.step(
    "a query that is prepared beside a script stays itself",
    () =>
      db.transaction(async () => {
        const constant = (n) => db.row(raw(`select ${n} as n`));
        for (const n of [1, 2, 3]) await constant(n);
        await Promise.all([db.script("select"), constant(0)]);
        for (let n = 4; n < 256; n++) await constant(n);
        assert.deepEqual(await constant(0), { n: 0 });
      }),
  );

  await t.step("migrations apply all or nothing, and a newer database is refused", async () => {
    const added = { ...MIGRATIONS, later: "create table later (n integer)" };
    await assert.rejects(migrate(db, { ...added, broken: "select nonsense" }));
    assert.equal((await db.row(sql`select to_regclass('later')::text as name`)).name, null);
    await migrate(db, added);
    await migrate(db, added);
    const applied = () => db.rows(sql`select * from migrations order by name`);
    const before = await applied();
    await assert.rejects(migrate(db), /written by a newer Crucible .*later/);
    assert.deepEqual(await applied(), before);
  });

  await t.step("launches with one idempotency key are one launch", async () => {
    const send = (max_cost) =>
      admin.call("POST", "/playbooks/pack/launch", { max_cost }, { "idempotency-key": "k" });
    const replies = await Promise.all(Array.from({ length: 10 }, () => send(1)));
    assert.deepEqual(replies.map(({ status }) => status), Array(10).fill(201));
    assert.equal(new Set(replies.map(({ body }) => body.id)).size, 1);
    assert.equal((await send(2)).status, 409);
    await cancelAll();
  });

  await t.step("the concurrency cap holds under concurrent launches", async () => {
    await Promise.all(Array.from({ length: 12 }, () => admin.launch("pack", { max_cost: 0.1 })));
    const running = await settled(4);
    assert.equal(running.length, 4);
    const queued = await listed("status=queued");
    assert.match(queued[0].reason, /free slot/);
    await end(running[0]);
    await envOf(queued.at(-1));
    assert.equal((await settled(4)).length, 4);
    await cancelAll();
  });

  await t.step("a ceiling is reserved until the run's cost is booked, once", async () => {
    await Promise.all(Array.from({ length: 5 }, () => admin.launch("pack", { max_cost: 4 })));
    const [first, second, ...more] = await settled(2);
    assert.deepEqual(more, []);
    assert.match((await listed("status=queued"))[0].reason, /daily ceiling of \$10/);
    const small = await admin.launch("pack", { max_cost: 2 });
    await end(small, 0.25);
    await end(first, 1.75);
    await settled(2);
    await end(second, 4);
    await admin.post("/reconcile");
    const { today, days, playbooks } = await admin.get("/ledger/summary");
    assert.deepEqual([today.booked_usd, today.reserved_usd, today.running], [6, 4, 1]);
    assert.deepEqual([days[0].cost_usd, playbooks], [6, [{ playbook: "pack", cost_usd: 6 }]]);
    await cancelAll();
    await db.rows(sql`update ledger set ts = ts - interval '1 day'`);
    assert.equal((await admin.get("/overview")).today.booked_usd, 0);
  });

  await t.step(
    "pages leave none out and repeat none, whether ids are text or numbers",
    async () => {
      for (const table of ["runs", "events", "audit"]) {
        const ids = [];
        for (let cursor = ""; cursor !== null;) {
          const { items, next } = await admin.get(
            `/${table}?limit=7${cursor && `&cursor=${cursor}`}`,
          );
          ids.push(...items.map(({ id }) => id));
          cursor = next;
        }
        const rows = await db.rows(sql`select id from ${raw(table)} order by id desc`);
        assert.deepEqual(ids, rows.map(({ id }) => id), table);
        assert.ok(table === "runs" ? ids.length === 19 : ids.length > 14, table);
      }
    },
  );

  await t.step("a report sent twice, or after a gap, leaves the log right", async () => {
    const run = await admin.launch("pack");
    const self = await asRun(run);
    const send = async (...chunk) =>
      (await self.post(`/runs/${run.id}/reports`, report(["logs/.run.log", ...chunk]))).offsets[0];
    assert.equal(await send(0, "one\n"), 4);
    assert.equal(await send(0, "one\ntwo\n"), 8);
    assert.equal(await send(0, "one\n"), 4);
    assert.equal(await send(99, "late\n"), 8);
    assert.equal((await admin.get(`/runs/${run.id}/log`)).text, "one\ntwo\n");
    // As from a host that lost the end of its file in a power cut, and went on.
    assert.equal(await send(4, "2\n"), 6);
    assert.equal((await admin.get(`/runs/${run.id}/log`)).text, "one\n2\n");
    const stray = report(["files/x", 0, "x"]);
    assert.equal((await self.call("POST", `/runs/${run.id}/reports`, stray)).status, 422);

    const text = Array.from({ length: 60_000 }, (_, n) => `ligne ${n} é\n`).join("") +
      "é".repeat(90_001);
    const file = new EvidenceFile(db, run.id, "logs/long.log");
    await file.append(0, new TextEncoder().encode(text));
    let [read, page] = ["", { next: 0, size: 1 }];
    while (page.next < page.size) {
      page = await readLog(file, { cursor: page.next, limit: 70_001 });
      read += page.text;
    }
    assert.ok(read === text);
    assert.equal((await readLog(file, { cursor: -5, limit: 100 })).text, "éé");
    await end(run);
  });

  await t.step("a run's token reaches only its own evidence, until the run ends", async () => {
    const [run, other] = [await admin.launch("pack"), await admin.launch("pack")];
    const self = await asRun(run);
    const files = `/runs/${run.id}/evidence/run-files`;
    const archive = await tarOf(["./a/x.txt", "x"], ["a/empty", ""]);
    assert.equal((await self.put(files, archive)).bytes, archive.length);
    const stored = [];
    for await (const { path, type } of entries((await self.send("GET", files)).body)) {
      if (type === "File") stored.push(path);
    }
    assert.deepEqual(stored, ["a/empty", "a/x.txt"]);
    const results = `/runs/${run.id}/evidence`;
    await self.post(results, await tarOf(["files/b/y.txt", "a first draft"]));
    await self.post(results, await tarOf(["files/b/y.txt", "y"]));
    const session = `/runs/${run.id}/evidence/run-session`;
    await self.put(session, gzipSync("{}\n"));
    assert.equal(String(gunzipSync(await (await self.send("GET", session)).bytes())), "{}\n");
    await self.put(session, gzipSync(""));

    const refused = [
      [422, "PUT", files, await tarOf(["../x", "x"])],
      [422, "PUT", files, await tarOf(["x", "1"], ["x", "2"])],
      [422, "POST", results, await tarOf(["files/c/z", "z"], ["session.jsonl", "x"])],
      [422, "PUT", files, await tarOf(["x", undefined, { type: "SymbolicLink", linkpath: "y" }])],
      [422, "PUT", files, new TextEncoder().encode("not an archive")],
      [422, "PUT", session, new TextEncoder().encode("not gzip")],
      [413, "PUT", `/runs/${run.id}/evidence/otel-log`, gzipSync(new Uint8Array(33 << 20))],
      [404, "PUT", `/runs/${run.id}/evidence/other`, archive],
      [403, "PUT", `/runs/${other.id}/evidence/run-files`, archive],
      [403, "GET", `/runs/${other.id}/evidence/run-session`],
      [404, "POST", "/playbooks/pack/launch", { max_cost: 1 }],
      [403, "GET", "/runs"],
    ];
    for (const [status, ...request] of refused) {
      assert.equal((await self.call(...request)).status, status, `${request.slice(0, 2)}`);
    }
    assert.equal((await admin.call("PUT", files, archive)).status, 403);
    assert.equal(await admin.get(`/runs/${run.id}/files/a%2Fx.txt`), "x");
    assert.deepEqual(
      await db.rows(
        sql`select path, size from evidence_chunks where run_id = ${run.id} order by 1`,
      ),
      Object.entries({
        "files/a/empty": 0,
        "files/a/x.txt": 1,
        "files/b/y.txt": 1,
        "session.jsonl": 0,
      })
        .map(([path, size]) => ({ path, size })),
    );
    await Promise.all([end(run), end(other)]);
    assert.equal((await self.call("PUT", files, archive)).status, 401);
    await until(() => executor.released.has(run.id));
  });

  await t.step("a run that cannot start, keeps dying, vanishes or overruns says why", async () => {
    executor.refusal = "no such image";
    assert.equal((await admin.ended(await admin.launch("pack"))).reason, "no such image");
    executor.refusal = undefined;
    executor.atStart = { state: "absent", crash: "exit 137" };
    const dying = await admin.launch("pack");
    await until(() => changes.notify("work") ?? executor.released.has(dying.id));
    assert.equal((await admin.ended(dying)).reason, "its process died 3 times: exit 137");
    executor.atStart = undefined;
    const [evicted, slow] = [await admin.launch("pack"), await admin.launch("pack")];
    await Promise.all([envOf(evicted), envOf(slow)]);
    const { status, reason } = await observed(evicted, { state: "ended", cause: "evicted" });
    assert.deepEqual([status, reason], ["failed", "evicted"]);
    await db.rows(
      sql`update runs set started_at = now() - interval '5 hours' where id = ${slow.id}`,
    );
    assert.match((await observed(slow, { state: "live" })).reason, /past its time ceiling/);
  });

  await t.step(
    "a schedule fires once a slot, feeds history, and stops after five failures",
    async () => {
      const settings = {
        playbook: "pack",
        cron: "0 9 29 2 *",
        timezone: "Asia/Tokyo",
        max_cost: 1,
      };
      const { id, next_at } = await admin.post("/schedules", settings);
      assert.match(next_at, /-02-29T00:00:00/);
      const schedule = () => admin.get(`/schedules/${id}`);
      async function fire(lateMs = 0) {
        const now = new Date(Date.parse((await schedule()).next_at) + lateMs);
        await Promise.all([fireSchedules(controller, now), fireSchedules(controller, now)]);
        return await listed(`schedule=${id}`);
      }
      const [first, ...doubles] = await fire();
      assert.deepEqual([first.origin, doubles], ["schedule", []]);
      assert.deepEqual(JSON.parse((await envOf(first)).CRUCIBLE_HISTORY), { records: [] });
      assert.equal((await fire()).length, 1);
      // As a transfer of its playbook leaves it.
      await db.rows(sql`update runs set idempotency_key = null where id = ${first.id}`);
      assert.equal((await fire()).length, 1);
      assert.match((await schedule()).note, /had not ended/);
      await end(first);
      assert.equal((await fire(3600_000)).length, 1);
      for (let failures = 0; failures < 5; failures++) {
        const [run] = await fire();
        const { records } = JSON.parse((await envOf(run)).CRUCIBLE_HISTORY);
        assert.deepEqual(records.map((r) => r.verdict), ["pass", ...Array(failures).fill("fail")]);
        await end(run, 0, false);
      }
      assert.partialDeepStrictEqual(await schedule(), {
        enabled: false,
        next_at: null,
        failures: 5,
      });
      assert.equal((await admin.put(`/schedules/${id}`, { enabled: true })).next_at, next_at);
    },
  );

  await t.step("after an outage, a slot that is still in time fires", async () => {
    const settings = { playbook: "pack", cron: "0 9 29 2 *", max_cost: 1 };
    const refused = await admin.call("POST", "/schedules", { ...settings, provider: "nope" });
    assert.match(refused.body.error, /nope/);
    const { id, next_at } = await admin.post("/schedules", settings);
    const second = nextSlot(settings.cron, "UTC", new Date(next_at));
    await fireSchedules(controller, new Date(Date.parse(second) + 60_000));
    assert.equal((await listed(`schedule=${id}`)).length, 1);
    await cancelAll();
  });

  await t.step("a cancelled run whose controller stays away is booked by another", async () => {
    const id = await insertRun(db, {
      ...{ owner: "user:admin", status: "running", holder: "away" },
      started_at: new Date().toISOString(),
    });
    await admin.post(`/playbook-runs/${id}/cancel`);
    await db.rows(
      sql`update runs set cancelled_at = now() - interval '6 minutes' where id = ${id}`,
    );
    assert.partialDeepStrictEqual(await admin.ended({ id }), {
      status: "cancelled",
      cost_unknown: true,
    });
  });

  await t.step("expired evidence goes, and the run and its cost stay", async () => {
    const [old, recent] = [
      await end(await admin.launch("pack"), 0.5),
      await end(await admin.launch("pack")),
    ];
    await db.rows(sql`update runs set ended_at = now() - interval '31 days' where id = ${old.id}`);
    await applyRetention(controller);
    for (const part of ["log", "evidence/run-session"]) {
      assert.equal((await admin.call("GET", `/runs/${old.id}/${part}`)).status, 410);
    }
    assert.deepEqual(
      await db.rows(sql`select 1 from evidence_chunks where run_id = ${old.id}`),
      [],
    );
    assert.equal((await admin.get(`/runs/${old.id}`)).cost_usd, 0.5);
    assert.equal(await admin.get(`/runs/${recent.id}/session`), journal(recent.id, 0));
  });

  assert.deepEqual(errors, []);
}
