// What people ask of a loop on the controller holds, and its record says what really happened.

import assert from "node:assert/strict";
import { endLeftovers } from "../../engine/base/process/mod.ts";
import { foldRun } from "../../controller/runs/evidence/journal.ts";
import { startInProcess } from "../controller/access/teams/support.ts";
import { assertRefused } from "../controller/catalog/secrets/support.ts";
import { scratch, until } from "../support/mod.ts";

const EPILOGUE = `
candidate = propose(name = "propose")
applied = apply(name = "apply", depends_on = [candidate])
measured = measure(name = "measure", depends_on = [applied])
decision = decide(name = "decide", measurement = measured)
ship = command(name = "ship", run = "echo no room >&2; exit 1", stage = "epilogue")
workflow(type = "autoresearch", tasks = [candidate, applied, measured, decision, ship], result = decision)`;

Deno.test("steering a loop on the controller", async (t) => {
  await using folder = scratch();
  await using server = await startInProcess({ CONTROLLER_MAX_CONCURRENT_RUNS: "2" });
  const { admin, db } = server;

  /** Each turn adds one to the value. With `held`, turn N first waits for `go(N)`. */
  async function start(id, { iterations, agent = "", held, workflow }) {
    const mark = `${folder.path(id)}-$CRUCIBLE_ITERATION`;
    const wait = `echo >>${mark}; until [ -e ${mark}.go ]; do sleep 0.1; done`;
    await admin.upload(id, {
      "measure.sh": 'echo "{\\"valid\\": true, \\"score\\": $(cat value.txt)}"\n',
      "agent.sh": `${held ? wait : ""}\n${agent}\necho $(($(cat value.txt) + 1)) >value.txt\n`,
      ...workflow && { "workflow.star": workflow },
      "crucible.toml": `repo.path = "."
        agent = {backend = "command", agent_cmd = "sh ../agent.sh", goal = "Raise the value"}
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
      crash: () =>
        endLeftovers(Deno.realPathSync(`${server.controller.config.dataDir}/runs/${run.id}`)),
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
    await until(async () => (await run.tell(input, "because")).status < 300);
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
});
