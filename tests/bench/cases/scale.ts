// Start-up, and how cost grows with the size of a graph or a journal.

import assert from "node:assert/strict";
import { join } from "node:path";
import { buildGraph, executePlan } from "../../../engine/runtime/executor/mod.ts";
import { Journal } from "../../../engine/journal/mod.ts";
import { loadPack } from "../../../engine/pack/manifest/mod.ts";
import { runPlaybook } from "../../../engine/lanes/playbook/mod.ts";
import { CRUCIBLE, ROOT, scratch } from "../../support/mod.ts";
import { crucible, playbookFiles, race, timed } from "../measure.ts";

/** Layers of ten, each task waiting on two of the layer before. Every other layer is isolated. */
function layered(count) {
  return playbookFiles(`tasks = []
for n in range(${count}):
    before = tasks[n - 11:n - 9] if n > 10 else []
    tasks.append(command(name = "t%d" % n, run = "true", depends_on = before, isolated = n // 10 % 2 == 1))`);
}

export async function compile() {
  await using folder = scratch({ "empty.js": "" });
  const file = join(ROOT, "examples/triage/workflow.star");
  const { ours, baseline } = await race(21, {
    ours: () => crucible(["plan", "compile-workflow", "--file", file]),
    baseline: () => timed([...CRUCIBLE.slice(0, -1), folder.path("empty.js")]),
  });
  return [{ title: "`plan compile-workflow` on a small pack", ours, baseline, target: 6 }];
}

/** A rehearsal is the real scheduler with a runner that does nothing. */
export async function manyTasks() {
  await using large = scratch(layered(10_000));
  await using small = scratch(layered(1000));
  const rehearse = (pack) => async () => {
    const result = await crucible(["plan", "rehearse"], pack.dir);
    assert.match(result.stdout, /valid/);
    return result;
  };
  const { ours, baseline } = await race(5, { ours: rehearse(large), baseline: rehearse(small) });
  return [{
    title: "10,000 tasks against 1,000: compile and schedule",
    ours,
    baseline,
    target: 12,
  }];
}

const EVENTS_PER_TASK = 20;

/** A run that died before its last task, with about this many events. */
async function unfinishedRun(events) {
  const pack = scratch(layered(events / EVENTS_PER_TASK));
  const interrupt = new AbortController();
  const onEvent = ({ kind }) => kind === "plan_admitted" && interrupt.abort();
  await runPlaybook(pack.path("crucible.toml"), { signal: interrupt.signal, onEvent });

  const graph = buildGraph((await loadPack(pack.path("crucible.toml"))).workflow, new Set());
  const journal = Journal.open(pack.path("state/session.jsonl"));
  journal.append({ kind: "recovery", class: "clean_exit", iter: 0, detail: "" });
  const attempt = (job) => {
    for (let n = 2; n < EVENTS_PER_TASK; n++) {
      job.record({ kind: "tool", name: "Bash", summary: `make test ${n}` });
    }
    return Promise.resolve({ status: "pass", note: "", output: { checked: 18 } });
  };
  await executePlan(graph, {
    journal,
    runner: { attempt },
    hold: (task) => task === graph.order.at(-1),
  });
  journal.close();
  const recorded = pack.read("state/session.jsonl");
  const run = (...args) => () => {
    pack.write({ "state/session.jsonl": recorded });
    return crucible(args, pack.dir);
  };
  return {
    ...pack,
    resume: run("plan", "run", "--resume"),
    flow: run("flow", "--session", "state/session.jsonl", "--out", "flow.html"),
  };
}

export async function longJournal() {
  await using long = await unfinishedRun(100_000);
  await using short = await unfinishedRun(10_000);
  const rows = [];
  for (const command of ["resume", "flow"]) {
    const times = await race(3, { ours: long[command], baseline: short[command] });
    rows.push({ title: `100,000 events against 10,000: ${command}`, ...times, target: 12 });
  }
  return rows;
}
