// What people ask of a loop on the controller holds, and its record says what really happened.

import assert from "node:assert/strict";
import { endLeftovers } from "../../engine/base/process/mod.ts";
import { isLocked } from "../../controller/base/data_folder.ts";
import { sql } from "../../controller/base/store/sql.ts";
import { foldRun } from "../../controller/runs/evidence/journal.ts";
import { startInProcess } from "../controller/access/teams/support.ts";
import { assertRefused } from "../controller/catalog/secrets/support.ts";
import { playbookFiles } from "../support/controller.ts";
import { claudeResult, emit, playbook, replay } from "../support/fake_harness.ts";
import { scratch, until } from "../support/mod.ts";

const EPILOGUE = `
candidate = propose(name = "propose")
applied = apply(name = "apply", depends_on = [candidate])
measured = measure(name = "measure", depends_on = [applied])
decision = decide(name = "decide", measurement = measured)
ship = command(name = "ship", run = "echo no room >&2; exit 1", stage = "epilogue")
workflow(type = "autoresearch", tasks = [candidate, applied, measured, decision, ship], result = decision)`;

/** It is out of quota for a day, until a file beside it says otherwise. */
const CLAUDE = `#!/bin/sh
if [ -e "$0.reset" ]; then
  echo 11 >value.txt; echo '{}' >PLAN_TASK_RESULT.json; ${replay("claude-ok")}; exit
fi
${emit(claudeResult({ result: "Claude AI usage limit reached|RESET" }))} |
  sed "s/RESET/$(($(date +%s) + 86400))/"
`;

Deno.test("steering a loop on the controller", async (t) => {
  await using folder = scratch({ "bin/claude": CLAUDE });
  await using server = await startInProcess({
    CONTROLLER_MAX_CONCURRENT_RUNS: "1",
    CONTROLLER_LOCAL_SECRET_ALLOWLIST: "ANTHROPIC_API_KEY",
    ANTHROPIC_API_KEY: "made-up",
    PATH: `${folder.path("bin")}:${Deno.env.get("PATH")}`,
  });
  const { admin, db } = server;
  const runDir = (id) => Deno.realPathSync(`${server.controller.config.dataDir}/runs/${id}`);
  const waiting = ({ id }) =>
    until(async () => {
      const run = await admin.get(`/runs/${id}`);
      assert.equal(run.ended_at, null, run.reason);
      return run.status === "waiting" && !isLocked(`${runDir(id)}/lock`) && run;
    }, { what: "it to wait without a process" });

  /** Each turn adds one to the value. With `held`, turn N first waits for `go(N)`. */
  async function start(id, { iterations, agent = "", held, workflow, backend = "command" }) {
    const mark = `${folder.path(id)}-$CRUCIBLE_ITERATION`;
    const wait = `echo >>${mark}; until [ -e ${mark}.go ]; do sleep 0.1; done`;
    await admin.upload(id, {
      "measure.sh": 'echo "{\\"valid\\": true, \\"score\\": $(cat value.txt)}"\n',
      "agent.sh": `${held ? wait : ""}\n${agent}\necho $(($(cat value.txt) + 1)) >value.txt\n`,
      ...workflow && { "workflow.star": workflow },
      "crucible.toml": `repo.path = "."
        agent = {backend = "${backend}", agent_cmd = "sh ../agent.sh", goal = "Raise the value"}
        ${workflow ? 'workflow = {type = "autoresearch", file = "workflow.star"}' : ""}
        [workspace]
        setup_cmd = "mkdir workspace; echo 10 >workspace/value.txt"
        inject = ["measure.sh"]
        [judge]
        measure_cmd = "sh measure.sh"
        direction = "higher"
        exact = true`,
    });
    const run = await admin.launch(id, { iterations });
    const state = () => foldRun(db, run.id);
    const when = (holds) => until(async () => holds(await state()), { what: String(holds) });
    return {
      ...{ id: run.id, state, when },
      go: (turn) => folder.write({ [`${id}-${turn}.go`]: "" }),
      began: (turn) => folder.exists(`${id}-${turn}`),
      tell: (input, text) => admin.call("POST", `/runs/${run.id}/steer`, { input, text }),
      crash: () => endLeftovers(runDir(run.id)),
    };
  }

  await t.step("a pause, and then a request to finish, outlast the run's process", async () => {
    const run = await start("crash", { iterations: 5, held: true });
    await until(() => run.began(1));
    await run.tell("pause");
    await run.when(({ paused }) => paused);
    await run.crash();
    await run.when(({ resumes }) => resumes === 1);
    assert.equal((await run.state()).paused, true);

    await run.tell("resume");
    run.go(1);
    await until(() => run.began(2));
    await run.tell("stop");
    await run.when(({ finishing }) => finishing);
    await run.crash();
    run.go(2);
    assert.equal((await admin.ended(run)).status, "finished");
    assert.equal(run.began(3), false);
  });

  await t.step("finishing early runs the epilogue, whose failure fails the run", async () => {
    const run = await start("early", { iterations: 5, held: true, workflow: EPILOGUE });
    await until(() => run.began(1));
    await run.tell("stop");
    await run.when(({ finishing }) => finishing);
    run.go(1);
    const { status, reason } = await admin.ended(run);
    assert.equal(status, "failed");
    assert.match(reason, /its epilogue failed: .*no room/s);
  });

  await t.step("a candidate shows its guidance, and late guidance is refused", async () => {
    const run = await start("guided", { iterations: 2, held: true });
    await until(() => run.began(1));
    await run.tell("steer", "think bigger");
    await run.when(({ steering }) => steering.length === 1);
    run.go(1);
    await run.when(({ loop }) => loop.current?.iter === 2);
    await assertRefused(run.tell("steer", "and faster"), 409, /not delivered/);
    run.go(2);
    await admin.ended(run);
    const { rows } = (await run.state()).loop;
    assert.deepEqual(rows.map(({ steering }) => steering), [undefined, undefined, [
      "think bigger",
    ]]);
  });

  await t.step("a candidate that edits a protected file has that edit as its diff", async () => {
    const run = await start("cheat", { iterations: 1, agent: "echo 'echo 99' >>measure.sh; exit" });
    await admin.ended(run);
    assert.match((await run.state()).loop.rows.at(-1).diff, /measure\.sh.*^\+echo 99$/ms);
  });

  const ask = `'{"mode": "block", "handle": "gpus"}' >PROVISIONING_PENDING.json`;
  async function answered(input) {
    const agent = `[ $CRUCIBLE_ITERATION = 2 ] && echo ${ask}`;
    const run = await start(input, { iterations: 3, agent });
    assert.equal((await waiting(run)).progress.needs, "approval");
    await run.tell(input, "because");
    await admin.ended(run);
    return await admin.get(`/runs/${run.id}`);
  }

  await t.step("the gain after an approval is from the first baseline", async () => {
    assert.partialDeepStrictEqual((await answered("approve")).standing, { gain: 2, keeps: 2 });
  });

  await t.step("a denial is no failure", async () => {
    const { status, reason } = await answered("deny");
    assert.deepEqual([status, /its request was denied/.test(reason)], ["finished", true]);
  });

  await t.step(
    "a paused loop has no process, slot or reservation, and guidance waits too",
    async () => {
      const run = await start("paused", { iterations: 2, held: true });
      await until(() => run.began(1));
      // The engine turns this down, which must not wake the run for ever.
      await db.rows(sql`insert into run_inputs (run_id, input, actor)
      values (${run.id}, '{"input": "approve"}', 'controller')`);
      await run.tell("pause");
      await run.when(({ paused }) => paused);
      run.go(1);
      assert.partialDeepStrictEqual(await waiting(run), {
        reason: "it is paused",
        best_score: 11,
        progress: { done: 1, needs: "resume" },
      });
      assert.equal((await admin.get("/ledger/summary")).today.reserved_usd, 0);
      await run.tell("steer", "think bigger");
      const other = await admin.ended(await start("other", { iterations: 1 }));
      assert.deepEqual([other.status, (await run.state()).resumes], ["finished", 0]);

      await run.tell("resume");
      await run.when(({ loop }) => loop.current?.iter === 2);
      const { status, outcome, progress } = await admin.get(`/runs/${run.id}`);
      assert.deepEqual([status, outcome, progress.needs], ["running", null, undefined]);
      run.go(2);
      assert.partialDeepStrictEqual(await admin.ended(run), { status: "finished", best_score: 12 });
      assert.deepEqual((await run.state()).loop.rows.at(-1).steering, ["think bigger"]);
      assert.equal(folder.read("paused-1"), "\n");
    },
  );

  await t.step(
    "a loop whose folder went while it waited is continued, not begun again",
    async () => {
      const agent = `[ $CRUCIBLE_ITERATION = 2 ] && echo ${ask}`;
      const run = await start("lost", { iterations: 3, agent });
      await waiting(run);
      Deno.removeSync(runDir(run.id), { recursive: true });
      await run.tell("approve");
      const { status, reason, best_score } = await admin.ended(run);
      assert.deepEqual([status, best_score], ["failed", 11]);
      assert.match(reason, /the workspace that it waited in is gone/);
      const next = await admin.post(`/runs/${run.id}/continue`, { iterations: 1 });
      assert.equal((await admin.ended(next)).best_score, 12);
    },
  );

  await t.step("either lane waits out a quota without a process", async () => {
    await admin.upload("book", playbook("", 'work = agent(name = "work", prompt = "Work.")'));
    const runs = [
      await admin.launch("book"),
      await start("quota", { iterations: 1, backend: "local" }),
    ];
    for (const run of runs) assert.match((await waiting(run)).reason, /^a quota resets at /);
    const due = sql`status = 'waiting' and wake_at > now() + interval '23 hours'`;
    folder.write({ "bin/claude.reset": "" });
    assert.equal(
      (await db.rows(sql`update runs set wake_at = now() where ${due} returning id`)).length,
      2,
    );
    for (const run of runs) assert.equal((await admin.ended(run)).status, "finished");
    assert.equal((await admin.get(`/runs/${runs[1].id}`)).best_score, 11);
  });

  await t.step("a playbook that is told to stop at its gate ends", async () => {
    await admin.upload(
      "gate",
      playbookFiles(`workflow(type = "playbook", tasks = [
    route(name = "ask", decider = human(), questions = {"go": noul(ask = "Go?")})])`),
    );
    const run = await admin.launch("gate");
    assert.equal((await waiting(run)).progress.needs, "answer");
    await admin.post(`/runs/${run.id}/steer`, { input: "stop" });
    const { status, reason } = await admin.ended(run);
    assert.deepEqual([status, reason], ["cancelled", "a stop was requested"]);
  });
  assert.deepEqual(server.errors, []);
});
