import assert from "node:assert/strict";
import { UserError } from "../../../dsl/errors.ts";
import { sql } from "../../../controller/base/store/sql.ts";
import { issueWhen, REPO } from "../../support/pipeline.ts";
import { until } from "../../support/wait.ts";
import { REPORT } from "./rows.ts";
import { startPuppets } from "./support.ts";

const NO_HARNESS = { cost_usd: 0, outage: true, error: "the claude harness is not on PATH" };

Deno.test("without a working agent, issues wait together and none is parked", async (t) => {
  await using pipeline = await startPuppets({
    CONTROLLER_MAX_CONCURRENT_TURNS: "1",
    CONTROLLER_RETRY_AFTER: "5m",
  });
  const { admin, db, file, pass, turnOf, act, issue, waitsFor } = pipeline;
  await admin.post("/repos", { id: REPO });
  const [first, second] = [await file(), await file()].map(({ name }) => name);
  const turns = async () => (await pass(), (await admin.get("/turns")).items.length);
  const backdate = (table, column) =>
    db.script(`update ${table} set ${column} = ${column} - interval '11 minutes'`);

  await t.step("one issue's turn speaks for the others", async () => {
    await (await turnOf(first)).end(NO_HARNESS);
    await waitsFor(second, /^waiting for a working agent: the claude harness is not on PATH/);
    assert.equal(await turns(), 1);
  });

  await t.step(
    "they try in turn, and only the first try counts as a failure",
    async () => {
      for (const key of [second, first, second, first, second, first]) {
        await backdate("turns", "ended_at");
        await (await turnOf(key)).end(NO_HARNESS);
        await backdate("issues", "retry_at");
      }
      const { items } = await admin.get("/issues");
      assert.deepEqual(items.map(({ status, failures }) => [status, failures]), [
        ["new", 1],
        ["new", 0],
      ]);
    },
  );

  await t.step("a person need not wait, and a turn that works frees the others", async () => {
    await act(first, "rerank");
    await (await turnOf(first)).rank("N");
    await (await turnOf(second)).rank("N");
  });

  await t.step("a scope that never began is not judged, nor one of the day's", async () => {
    await act(first, "scope");
    const stages = [{ name: "propose", passed: false, detail: "Invalid API key" }];
    const rounds = [{ round: 1, kind: "draft", passed: false, findings: [], cost: 0 }];
    const report = { ...REPORT, digest: null, stages, rounds };
    await (await turnOf(first)).end({ cost_usd: 0, outage: true, report });
    assert.equal((await issue(first)).status, "new");
    await act(second, "scope");
    await (await turnOf(second)).end({ cost_usd: 0, report: { ...report, rounds: [] } });
    assert.equal((await admin.get("/autopilot")).scopes_today, 0);
  });
  assert.deepEqual(pipeline.errors, []);
});

Deno.test("failures are not paid for without end, and are undone together", async (t) => {
  await using pipeline = await startPuppets({
    CONTROLLER_DAILY_COST_CEILING_USD: "5",
    CONTROLLER_RETRY_AFTER: "0.01s",
  });
  const { admin, db, file, pass, turnOf, act, waitsFor } = pipeline;
  await admin.post("/repos", { id: REPO });

  await t.step("a turn that used up its ceiling is not tried again", async () => {
    const turn = await turnOf((await file()).name);
    const { status, reason } = await turn.end({ cost_usd: 2.25, error: "raise --max-cost" });
    assert.deepEqual([status, reason], ["parked", "the text-rank turn used up its ceiling of $2"]);
  });

  await t.step("a repository's failed issues are unparked at once, and no others", async () => {
    async function failed() {
      const upstream = await file();
      await db.rows(sql`update issues set failures = 4 where id = ${upstream.name}`);
      await (await turnOf(upstream.name)).end({ cost_usd: 0, error: "cannot clone" });
      return upstream;
    }
    const [open, closed, unwanted] = [await failed(), await failed(), await failed()];
    closed.state = "closed";
    await act(unwanted.name, "park", { reason: "not ours" });
    await pass();
    await admin.post("/autopilot", { enabled: false });
    assert.deepEqual(await admin.post("/repos/acme%2Fapp/unpark"), { unparked: [open.name] });
    assert.equal((await issueWhen(admin, open.name, "new")).failures, 0);
  });

  await t.step("an administrator's scope passes the daily ceiling once", async () => {
    const { name: key } = await file();
    await act(key, "scope");
    await (await turnOf(key)).end({ cost_usd: 4 }, { state: "absent", crash: "killed" });
    await waitsFor(key, /the daily ceiling of \$5/);
  });

  await t.step("a turn that cannot start is an outage", async () => {
    pipeline.controller.executors[0].startTurn = () => Promise.reject(new UserError("no image"));
    const { name: key } = await file();
    await db.script("delete from ledger");
    await act(key, "rerank");
    await until(async () => (await admin.get(`/turns?issue=${encodeURIComponent(key)}`)).items[6]);
    assert.equal((await pipeline.issue(key)).failures, 1);
  });
  assert.deepEqual(pipeline.errors, []);
});
