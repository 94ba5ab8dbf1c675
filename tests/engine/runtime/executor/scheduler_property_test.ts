import assert from "node:assert/strict";
import * as fc from "fast-check";
import {
  buildGraph,
  executePlan,
  planVerdict,
  rowsToReopen,
} from "../../../../engine/runtime/executor/mod.ts";
import { Journal, planOf, PLAYBOOK } from "../../../../engine/journal/mod.ts";
import { expectedRows } from "./model.ts";
import { fate, randomPlan } from "./random_plans.ts";

const TURN_USD = 0.4;
const SEED = 20260;

/** Runs the plan on from `earlier` events. Steps finish one at a time, oldest first. */
async function simulate(plan, seed, { maxCost, earlier = [], then = [] } = {}) {
  const journal = new Journal({ now: () => 0 });
  const events = [];
  journal.subscribe((event) => events.push(event));
  const opening = earlier.length === 0
    ? [{ kind: "run_started", run_id: "r", lane: "playbook", params: {}, max_cost: maxCost }]
    : [...earlier, { kind: "recovery", class: "died_in_plan_task", iter: 0, detail: "" }, ...then];
  opening.forEach((event) => journal.append(event));

  const waiting = [];
  const runner = {
    async attempt({ task, id, attempt, spend }) {
      await new Promise((resolve) => waiting.push(resolve));
      const outcome = fate(seed, task, id.task, attempt);
      if (task.kind === "agent" && outcome.status !== "transport") spend(TURN_USD);
      return outcome;
    },
  };
  let done = false;
  const execution = executePlan(buildGraph(plan, new Set()), {
    journal,
    runner,
    wait: async () => {},
  })
    .finally(() => done = true);
  for (let quiet = 0, seen = 0; !done; quiet = seen === events.length ? quiet + 1 : 0) {
    seen = events.length;
    await undefined;
    if (quiet === 20) waiting.shift()?.();
    assert.ok(quiet < 200, "the executor is stuck");
  }
  await execution;
  return { events, state: journal.state, rows: planOf(journal.state).rows };
}

const statuses = (rows) =>
  Object.fromEntries([...rows].map(([name, { status }]) => [name, status]));
const outline = ({ rows }) =>
  Object.fromEntries(
    [...rows].map(([name, row]) => [name, [row.status, row.attempts, row.cost_usd, row.output]]),
  );
const close = (a, b) => assert.ok(Math.abs(a - b) < 1e-6, `${a} is not ${b}`);

function check(numRuns, ...property) {
  return fc.assert(fc.asyncProperty(randomPlan, fc.nat(), ...property), { seed: SEED, numRuns });
}

function assertOrderly(plan, { events, state, rows }, maxCost = Infinity) {
  const byName = new Map(plan.tasks.map((task) => [task.name, task]));
  const settled = new Set();
  const running = new Map();
  let spent = 0;
  for (const event of events) {
    const task = byName.get(event.node);
    if (event.kind === "spend") spent += event.usd;
    if (event.kind === "task_retry") running.delete(event.task);
    if (event.kind === "task_result") {
      assert.ok(!settled.has(event.task), `${event.task} settled twice`);
      settled.add(event.task);
      running.delete(event.task);
    }
    if (event.kind !== "task_started") continue;
    for (const name of task.dependsOn) {
      assert.ok(
        settled.has(task.revise ? `${name}[round-${event.round}]` : name),
        `${event.task} began before ${name}`,
      );
    }
    assert.ok(
      spent < maxCost - 1e-9 || task.kind !== "agent",
      `${event.task} began after the ceiling`,
    );
    running.set(event.task, task);
    const sharesTree = [...running.values()].some((task) =>
      !task.isolated && task.kind !== "route"
    );
    assert.ok(running.size <= (sharesTree ? 1 : 8), `${[...running.keys()]} ran together`);
  }
  assert.deepEqual(plan.tasks.filter(({ name }) => !settled.has(name)), []);
  close(state.spent, spent);
  close(plan.tasks.reduce((sum, { name }) => sum + rows.get(name).cost_usd, 0), spent);
  assert.ok(spent < maxCost + TURN_USD, `spent ${spent} under a ceiling of ${maxCost}`);
}

Deno.test("the scheduler settles every step as an independent model does", () =>
  check(400, async (plan, seed) => {
    const run = await simulate(plan, seed);
    assertOrderly(plan, run);
    const expected = statuses(expectedRows(plan, seed));
    const valid = plan.tasks.every(({ name, required, stage }) =>
      !required || stage === "epilogue" || ["pass", "not_taken"].includes(expected[name])
    );
    assert.equal(planVerdict(run.state, planOf(run.state)).valid, valid);
    if (valid) return assert.deepEqual(statuses(run.rows), expected);
    // A halt blocks what is left, but whatever did run went as the model says.
    for (const row of run.rows.values()) {
      if (row.startedAt !== undefined) assert.equal(row.status, expected[row.task], row.task);
    }
  }));

Deno.test("M1: under a ceiling no turn starts late, and equal turns overshoot by less than one", () =>
  check(200, fc.constantFrom(0.1, 0.8, 1, 2.5), async (plan, seed, maxCost) => {
    const run = await simulate(plan, seed, { maxCost });
    assertOrderly(plan, run, maxCost);
    if (run.state.spent > maxCost) {
      assert.equal(planVerdict(run.state, planOf(run.state)).valid, false);
    }
  }));

Deno.test("stopping at any event and resuming gives the same rows", () =>
  check(60, async (plan, seed) => {
    const whole = await simulate(plan, seed);
    for (let cut = 1; cut < whole.events.length; cut++) {
      const earlier = whole.events.slice(0, cut);
      const resumed = await simulate(plan, seed, { earlier });
      assert.deepEqual(outline(resumed), outline(whole), `cut after event ${cut}`);
      close(
        resumed.state.spent,
        whole.state.spent + (earlier.at(-1).kind === "spend" ? TURN_USD : 0),
      );
    }
  }));

Deno.test("raising a spent ceiling finishes the run as if it had had none, paying for nothing twice", () =>
  check(200, fc.constantFrom(0.1, 0.8, 1), async (plan, seed, maxCost) => {
    const free = await simulate(plan, seed);
    if (!planVerdict(free.state, planOf(free.state)).valid) return;
    const capped = await simulate(plan, seed, { maxCost });
    const then = [{ kind: "reopened", ...PLAYBOOK, tasks: rowsToReopen(planOf(capped.state)) }, {
      kind: "limits",
    }];
    const raised = await simulate(plan, seed, { earlier: capped.events, then });
    assert.deepEqual(outline(raised), outline(free));
    close(raised.state.spent, free.state.spent);
  }));
