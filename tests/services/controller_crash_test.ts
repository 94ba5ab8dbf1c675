// No launch is lost, none runs twice at once, and each is booked once, whatever happens.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { dataFolder, playbookFiles, startController } from "../support/controller.ts";
import { scratch, until } from "../support/mod.ts";
import { query, startPostgres } from "./support/postgres.ts";

const COST = 0.125;
const PATIENCE = { timeoutMs: 15 * 60_000 };

/** Each execution notes when it begins and ends, and reports a cost. */
function markingPack(marks) {
  return playbookFiles(`workflow(type = "playbook", tasks = [agent(name = "a", prompt = "go")])`, {
    "agent.sh": `echo "+$CRUCIBLE_RUN_NAME" >>${marks.path("marks")}
      sleep 0.2; echo {} >PLAN_TASK_RESULT.json
      echo '{"kind": "result", "subtype": "success", "cost_usd": ${COST}}'
      echo "-$CRUCIBLE_RUN_NAME" >>${marks.path("marks")}`,
  });
}

function assertEachRanOnce(marks, ids, cap) {
  const lines = marks.read("marks").trimEnd().split("\n");
  assert.deepEqual(lines.toSorted(), ids.flatMap((id) => [`+${id}`, `-${id}`]).sort());
  let live = 0;
  for (const line of lines) assert.ok((live += line[0] === "+" ? 1 : -1) <= cap);
}

Deno.test("100 launches survive SIGKILL of the controller at random moments", async () => {
  await using data = await dataFolder();
  await using marks = scratch();
  const env = { CONTROLLER_MAX_CONCURRENT_RUNS: "4" };
  let server = await startController({ dataDir: data.dir, env });
  await using _ = { [Symbol.asyncDispose]: () => server[Symbol.asyncDispose]() };
  const { admin, url } = server;
  await admin.upload("marking", markingPack(marks));

  async function launchAll() {
    const ids = [];
    for (let n = 0; n < 100; n++) {
      const body = { max_cost: 0.25, idempotency_key: `launch-${n}` };
      const reply = await until(
        () => admin.call("POST", "/playbooks/marking/launch", body).catch(() => {}),
        PATIENCE,
      );
      assert.equal(reply.status, 201, reply.body.error);
      ids.push(reply.body.id);
      await sleep(150);
    }
    return ids;
  }
  async function killOften() {
    const pauses = fc.noBias(fc.integer({ min: 0, max: 3000 }));
    for (const ms of await fc.sample(pauses, { seed: 9, numRuns: 20 })) {
      await sleep(ms);
      await server.process.kill("SIGKILL");
      server = await startController({ dataDir: data.dir, env, port: new URL(url).port });
    }
  }
  const [ids] = await Promise.all([launchAll(), killOften()]);
  await until(async () => (await admin.get("/overview")).active.length === 0, PATIENCE);

  const { items } = await admin.get("/runs?limit=200");
  assert.deepEqual(
    items.map(({ id, status, reason, cost_usd }) => [id, status, reason, cost_usd]).sort(),
    ids.map((id) => [id, "finished", "completed", COST]).sort(),
  );
  assertEachRanOnce(marks, ids, 4);
  assert.deepEqual((await admin.get("/ledger/summary")).playbooks, [{
    playbook: "marking",
    cost_usd: 100 * COST,
  }]);
});

Deno.test("two controllers on one Postgres share the launches and the caps", async () => {
  await using postgres = await startPostgres();
  await using marks = scratch();
  // Room for 29 runs: the last is admitted with 28 booked and its own ceiling reserved.
  const env = {
    DATABASE_URL: postgres.url,
    CONTROLLER_MAX_CONCURRENT_RUNS: "3",
    CONTROLLER_DAILY_COST_CEILING_USD: String(28 * COST + 0.25),
  };
  await using stack = new AsyncDisposableStack();
  const servers = await Promise.all(
    [1, 2].map(async () => stack.use(await startController({ env }))),
  );
  const { admin } = servers[0];
  await admin.upload("marking", markingPack(marks));
  await Promise.all(
    Array.from({ length: 72 }, (_, n) =>
      servers[n % 2].admin.launch("marking", {
        max_cost: 0.25,
        idempotency_key: `launch-${n >> 1}`,
      })),
  );
  await until(async () => (await admin.get("/runs?status=finished")).items.length >= 29, PATIENCE);
  await Promise.all(servers.map((server) => server.admin.post("/reconcile")));

  const { today, queued } = await admin.get("/overview");
  assert.deepEqual([today.booked_usd, today.running, queued], [29 * COST, 0, 7]);
  const dispatched = await query(postgres.url, `select run_id from events where "to" = 'running'`);
  assertEachRanOnce(marks, dispatched.map((row) => row.run_id), 3);
  for (const [index, { process, admin }] of servers.entries()) {
    assert.doesNotMatch(process.output.stderr, /"level":"error"/);
    const log = await admin.get(`/runs/${dispatched[index].run_id}/log`);
    assert.match(log.text, /finished: completed/);
  }
});
