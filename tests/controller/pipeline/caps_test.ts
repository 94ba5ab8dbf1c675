import assert from "node:assert/strict";
import { sql } from "../../../controller/base/store/sql.ts";
import { REPO } from "../../support/pipeline.ts";
import { startInProcess } from "../access/teams/support.ts";
import { startPuppets } from "./support.ts";

Deno.test("M: turns wait for the switch, the caps and the ceilings", async (t) => {
  await using pipeline = await startPuppets({
    CONTROLLER_DAILY_COST_CEILING_USD: "5",
    CONTROLLER_PER_RECONCILE_COST_USD: "1",
    CONTROLLER_RANK_MAX_COST_USD: "1",
    CONTROLLER_MAX_CONCURRENT_TURNS: "1",
    CONTROLLER_GROUNDED_EXECUTOR: "disabled",
  });
  const { admin, db, file, pass, turnOf, act, waitsFor } = pipeline;
  const ada = await pipeline.signIn("ada");
  await ada.post("/teams", { id: "ml" });
  await admin.post("/autopilot", { enabled: false, max_scopes_per_day: 1 });
  await admin.post("/repos", { id: REPO, owner: "team:ml" });
  const [first, second, third] = [await file(), await file(), await file()].map(({ name }) => name);
  const turns = async () => (await pass(), (await admin.get("/turns")).items);

  await t.step("with the autopilot off, only what a person asks for starts", async () => {
    await waitsFor(first, /autopilot to be switched on/);
    assert.deepEqual(await turns(), []);
    await act(first, "rerank", {}, ada);
    await (await turnOf(first)).rank("T0");
    await waitsFor(first, /autopilot to be switched on/);
    assert.equal((await turns()).length, 1);
  });

  await t.step("the highest priority takes the free slot", async () => {
    await act(third, "bump", { priority: 1 });
    await admin.post("/autopilot", { enabled: true });
    const turn = await turnOf(third);
    await waitsFor(first, /free slot/);
    assert.equal((await turns()).length, 2);
    await turn.rank("T1");
    const scoping = await turnOf(third);
    assert.deepEqual([scoping.job.kind, scoping.job.tier, scoping.job.maxCost], ["scope", "t1", 1]);
    await scoping.draft();
  });

  await t.step("the day's last scope holds up scopes, and no ranking", async () => {
    await (await turnOf(second)).rank("T0");
    await waitsFor(first, /cap on scopes is 1 a day/);
  });

  await t.step("a member's request skips that cap, and not the team's ceiling", async () => {
    await admin.put("/teams/ml/ceiling", { usd: 1.5 });
    await act(first, "scope", {}, ada);
    await waitsFor(first, /team:ml's daily ceiling of \$1.5/);
    await admin.put("/teams/ml/ceiling", {});
    const turn = await turnOf(first);
    assert.equal((await act(first, "scope", {}, ada)).body.turn_id, turn.id);
    await turn.report({ cost_usd: 3.5 });
    assert.equal((await admin.get("/overview")).today.reserved_usd, 3.5);
    await turn.draft();
  });

  await t.step("only an administrator's request passes the daily ceiling", async () => {
    await act(second, "scope", {}, ada);
    await waitsFor(second, /the daily ceiling of \$5/);
    await act(second, "scope");
    await (await turnOf(second)).draft();
  });

  await t.step("each turn is in the ledger once, under its owner", async () => {
    const ledger = await db.rows(sql`select run_id, owner, cost_usd from ledger order by 1 desc`);
    const expected = (await turns()).map(({ id, cost_usd }) => [id, "team:ml", cost_usd]);
    assert.deepEqual(ledger.map(Object.values), expected);
    assert.equal((await ada.get("/teams/ml")).spent_today_usd, 4.75);
    const { spent_today_usd, scopes_today } = await admin.get("/autopilot");
    assert.deepEqual([spent_today_usd, scopes_today], [4.75, 3]);
  });
  assert.deepEqual(pipeline.errors, []);
});

Deno.test("the pipeline is off unless it is asked for", async () => {
  await using server = await startInProcess();
  assert.equal((await server.admin.get("/pipeline")).enabled, false);
  const { status, body } = await server.admin.call("GET", "/issues");
  assert.equal(status, 404);
  assert.match(body.error, /CONTROLLER_AUTORESEARCH=true/);
});
