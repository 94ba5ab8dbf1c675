// Packs that use every construct, and a way to kill the real process at seeded moments and
// compare what its resumes end with against a run that was never disturbed.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { planOf, readRun } from "../../engine/journal/mod.ts";
import { events, git, scratch, startCrucible } from "./mod.ts";

const TURN_USD = 0.25;
/** Reports its cost before it does its work, so that a kill can fall between the two. */
const PAY = `echo '{"v":1,"kind":"tokens","cost_usd":${TURN_USD}}'`;

const playbook = {
  args: ["plan", "run", "--max-cost", "100"],
  files: {
    "crucible.toml":
      `[workspace]\ninject = ["*.sh"]\n[agent]\nbackend = "command"\nagent_cmd = "sh agent.sh"\n`,
    "workflow.star": `
list = command(name = "list", run = "sh list.sh", emits = ["items", "deep"])
items = each(list.items, max = 4)
gate = route(name = "gate", decider = output(list), over = items,
             questions = {"deep": noul(ask = "Look closer?", drop = ["no", "uncertain"])})
look = agent(name = "look", prompt = "Look.", when = gate.deep, over = items,
             isolated = True, emits_files = ["draft"])
note = command(name = "note", run = "cat inputs/look*/draft >>notes", depends_on = [look], over = items)
author = agent(name = "author", prompt = "Write.", depends_on = [note], session = "author")
review = command(name = "review", run = "cp draft why; test $(grep -c . draft) = 2", depends_on = [author],
                 emits_files = ["why"], revise = send_back(author, rounds = 3))
spoiler = command(name = "spoiler", run = "echo x >>spoilt", depends_on = [review], required = False)
critic = command(name = "critic", run = "false", depends_on = [spoiler], required = False,
                 revise = send_back(spoiler, rounds = 2))
last = command(name = "last", run = "ls >listing", stage = "epilogue")
workflow(type = "playbook", tasks = [list, gate, look, note, author, review, spoiler, critic, last])`,
    "list.sh": `echo '{"items": [1, 2, 3], "deep": {"1": true, "2": false, "3": true}}'`,
    "agent.sh":
      `${PAY}; echo "$CRUCIBLE_TASK $CRUCIBLE_AGENT_SESSION_ACTION" >>draft; echo {} >PLAN_TASK_RESULT.json`,
  },
  rows: (state) =>
    Object.fromEntries(
      planOf(state).rows.values().map((
        row,
      ) => [row.task, [row.status, row.attempts, row.cost_usd, row.note, row.output]]),
    ),
};

/** Rounds for each item, merges, a loop, a gate that expires at once, and a call. */
const composition = {
  ...playbook,
  files: {
    "crucible.toml": playbook.files["crucible.toml"],
    "workflow.star": `
load("@crucible//calls", "playbook")
list = command(name = "list", run = """echo '{"items": ["a", "b"]}'""", emits = ["items"])
apart = dict(over = each(list.items, max = 4), isolated = True, required = False)
edit = agent(name = "edit", prompt = "Edit.", merge = True, **apart)
check = command(name = "check", run = "test $(cat edit*a* | wc -l) = 2", depends_on = [edit],
                revise = send_back(edit, rounds = 2), **apart)
clash = command(name = "clash", run = "echo $CRUCIBLE_TASK >shared", merge = True, **apart)
grow = command(name = "grow", run = "sh grow.sh", emits = {"more": "boolean"})
ask = route(name = "ask", depends_on = [grow], decider = human(timeout = "0.001s"),
            questions = {"go": noul(ask = "Go?", drop = ["yes", "no"])})
child = call(name = "child", target = playbook("child"), when = ask.go.otherwise())
keep = command(name = "keep", run = "cp inputs/child/made .", depends_on = [child])
workflow(type = "playbook",
         tasks = [list, edit, check, clash, loop(grow, again = grow.more, rounds = 3), ask, child, keep])`,
    "agent.sh": `${PAY}; echo x >>"$CRUCIBLE_TASK"; echo {} >PLAN_TASK_RESULT.json`,
    "grow.sh":
      `echo x >>grown; echo "{\\"more\\": $(test $(wc -l <grown) = 1 && echo true || echo false)}"`,
    "child/crucible.toml": '[agent]\nbackend = "command"\nagent_cmd = "true"\n',
    "child/workflow.star": `
one = command(name = "one", run = "echo 1 >>made")
two = command(name = "two", run = "echo 2 >>made", depends_on = [one], emits_files = ["made"])
workflow(type = "playbook", tasks = [one, two], result = two)`,
  },
  // The gate's digest covers the time, and a conflict's note names the run.
  rows: (state) =>
    JSON.stringify(Object.entries(playbook.rows(state)).sort())
      .replace(/sha256:\w+|drafts\/[^/]+/g, ""),
};

const loop = {
  args: [
    "--manifest",
    "crucible.toml",
    "--iterations",
    "3",
    "--parallel",
    "2",
    "--max-cost",
    "100",
  ],
  files: {
    "crucible.toml": `[workspace]
setup_cmd = "mkdir workspace && echo 0 >workspace/value"
inject = ["*.sh"]
[agent]
backend = "command"
agent_cmd = "sh agent.sh"
goal = "Raise the value."
[judge]
measure_cmd = "sh judge.sh"
direction = "higher"
[judge.noise]
[world]
apply_cmd = 'cp value "$WORLD"'
snapshot_cmd = 'cat "$WORLD"'
restore_cmd = 'echo "$CRUCIBLE_TOKEN" >"$WORLD.new" && mv "$WORLD.new" "$WORLD"'
`,
    world: "0\n",
    "agent.sh": `${PAY}
      case $CRUCIBLE_ITERATION.$CRUCIBLE_CANDIDATE in 2.*) step=-5 ;; *.0) step=10 ;; *) step=20 ;; esac
      echo $(($(cat value) + step)) >value; echo "moved by $step" >CANDIDATE.md`,
    "judge.sh": `echo "{\\"valid\\": true, \\"score\\": $(cat "$WORLD")}"`,
  },
  rows: (state) =>
    state.loop.rows.map((
      { iter, candidate, decision, score, note, reason, diff, cost_usd },
    ) => [iter, candidate, decision, score, score === null && reason || note, diff, cost_usd]),
};

export const SCENARIOS = { playbook, "composed playbook": composition, loop };

export function startScenario(scenario, pack, ...more) {
  return startCrucible([...scenario.args, ...more], {
    cwd: pack.dir,
    env: { WORLD: pack.path("world") },
  });
}

/** All that a user can see of a finished run. */
export function endState(scenario, pack) {
  const state = readRun(pack.path("state"));
  return {
    outcome: state.shutdown?.outcome,
    rows: scenario.rows(state),
    commits: git(pack.path("workspace"), "log", "--format=%T %s"),
    uncommitted: git(pack.path("workspace"), "status", "--porcelain"),
    world: pack.exists("world") && pack.read("world"),
  };
}

export async function unbrokenRun(scenario) {
  await using pack = scratch(scenario.files);
  const { code, stderr } = await startScenario(scenario, pack).done;
  assert.equal(code, 0, stderr);
  const journal = events(pack.path("state"));
  return {
    end: endState(scenario, pack),
    spent: readRun(pack.path("state")).spent,
    length: journal.length,
    steps: events(pack.path("state"), "task_result").length,
  };
}

/**
 * Kills one run up to `kills` times, lets it finish and checks it. Returns, for each kill that found
 * the run unfinished, the share of its steps that had settled.
 */
export async function killAndResume(scenario, unbroken, { seed, kills }) {
  await using pack = scratch(scenario.files);
  const random = (...salt) =>
    createHash("sha1").update(`${seed} ${salt}`).digest().readUInt32BE() / 2 ** 32;
  const journalled = () =>
    pack.exists("state/session.jsonl")
      ? pack.read("state/session.jsonl").split("\n").length - 1
      : -1;
  const start = () => startScenario(scenario, pack, ...journalled() >= 0 ? ["--resume"] : []);

  const landed = [];
  for (let kill = 0; kill < kills; kill++) {
    // From "as it opens its journal" to twice an even share of the run, then up to 20 ms further.
    const target = journalled() + 1 +
      Math.floor(random(kill) ** 1.5 * 2.5 * unbroken.length / kills);
    const run = start();
    let ended = false;
    run.done.then(() => ended = true);
    while (!ended && journalled() < target) await sleep(1);
    await sleep(random(kill, "delay") ** 2 * 20);
    if ((await run.kill("SIGKILL")).signal !== "SIGKILL") break;
    const count = (kind) => events(pack.path("state"), kind).length;
    if (count("shutdown") > 0) break;
    landed.push(count("task_result") / unbroken.steps);
  }
  const { code, stderr } = await start().done;
  assert.equal(code, 0, `seed ${seed}: ${stderr}`);
  assert.deepEqual(endState(scenario, pack), unbroken.end, `seed ${seed}`);
  const { spent } = readRun(pack.path("state"));
  assert.equal(
    spent,
    unbroken.spent + interruptedSpend(events(pack.path("state"))),
    `seed ${seed}`,
  );
  return landed;
}

/** What turns reported before they were killed. Fails if a step began again after it had settled. */
function interruptedSpend(journal) {
  const running = new Map();
  const settled = new Set();
  let lost = 0;
  for (const { kind, iter, candidate, task, usd } of journal) {
    const step = `${iter} ${candidate} ${task}`;
    if (kind === "task_started") {
      assert.ok(!settled.has(step), `${step} ran again after it settled`);
    }
    if (kind === "spend") running.set(step, (running.get(step) ?? 0) + usd);
    if (kind === "task_edited") running.delete(step);
    if (kind === "task_result") running.delete(step), settled.add(step);
    if (kind !== "recovery") continue;
    for (const usd of running.values()) lost += usd;
    running.clear();
  }
  return lost;
}
