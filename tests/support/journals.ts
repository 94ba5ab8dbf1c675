// Made-up journals, for views of runs that would be slow or costly to make for real.

import { parseEvent } from "../../engine/journal/events.ts";

export const HOSTILE =
  `<script>alert(1)</script> <!channel> a|b "q" 'r' \\N &amp; \`x\`\n\x1b[2J\x1b]0;t\x07../up\\`;

const START = Date.UTC(2026, 0, 5, 9);

/** Builds events in order. Each comes `secs` after the one before. */
export function journal(lane = "playbook", start = {}) {
  const events = [];
  let [ts, plan] = [START, { iter: 0, candidate: 0 }];
  const add = (event, secs = 0) => events.push({ v: 1, ...event, ts: ts += secs * 1000 });
  const id = (node, key) => ({
    ...plan,
    node,
    key,
    task: key === undefined ? node : `${node}[${key}]`,
  });
  add({
    kind: "run_started",
    run_id: "r1",
    lane,
    params: {},
    manifest: "/packs/sample/crucible.toml",
    ...start,
  });
  return {
    events,
    add,
    id,
    now: () => ts,
    text: () => events.map((event) => `${JSON.stringify(event)}\n`).join(""),
    admit(tasks, iter = 0) {
      plan = { iter, candidate: 0 };
      const defaults = {
        kind: "command",
        depends_on: [],
        when: "",
        over: "",
        revise: [],
        required: true,
        stage: "iteration",
      };
      add({
        kind: "plan_admitted",
        ...plan,
        tasks: tasks.map((task) => ({ ...defaults, ...task })),
      });
    },
    begin: (node, key) => add({ kind: "task_started", ...id(node, key), attempt: 1 }),
    settle(node, { key, secs = 1, cost_usd = 0, ...rest } = {}) {
      if (cost_usd) add({ kind: "spend", ...id(node, key), usd: cost_usd });
      add({
        kind: "task_result",
        ...id(node, key),
        status: "pass",
        note: "",
        attempts: 1,
        cost_usd,
        ...rest,
      }, secs);
    },
  };
}

/** Every fifth instance fails. With `text`, that is in the names, keys, notes and outputs. */
export function fanOutJournal(count, text = "") {
  const run = journal("playbook", {
    max_cost: 50,
    max_secs: 7200,
    params: { topic: `caching${text}` },
  });
  const keys = Array.from({ length: count }, (_, n) => `item-${n}${text}`);
  run.admit([
    { name: "scan" },
    { name: "audit", kind: "agent", depends_on: ["scan"], over: "scan.items" },
    { name: `page${text}`, depends_on: ["scan"], when: `scan.urgent in yes${text}` },
  ]);
  run.begin("scan");
  run.settle("scan", {
    output: { items: keys },
    secs: 20,
    links: [`javascript:alert(1)//${text}`],
  });
  run.settle(`page${text}`, { status: "not_taken", attempts: 0, secs: 0, note: text });
  keys.forEach((key, n) => {
    run.begin("audit", key);
    run.add({
      kind: "agent",
      ...run.id("audit", key),
      event: { kind: "text", text: "I will read the code first." },
    });
    run.add({
      kind: "agent",
      ...run.id("audit", key),
      event: { kind: "tool", name: "Bash", summary: `grep -rn cache${text}` },
    });
    const outcome = n % 5 === 4
      ? { status: "fail", note: `exit 1${text}` }
      : { output: { n, text } };
    run.settle("audit", { key, secs: 5, cost_usd: 0.125, ...outcome });
  });
  run.settle("audit", { keys, secs: 0, cost_usd: 0 });
  run.events.at(-1).cost_usd = count * 0.125;
  run.add({ kind: "shutdown", outcome: "finished", reason: `completed${text}`, valid: true });
  return run;
}

/** A noisy loop in which lower is better, every seventh candidate gains and every eleventh is invalid. */
export function loopJournal(iterations, text = "") {
  const goal = `Make the parser faster.${text}`;
  const run = journal("scored", { max_cost: 400, loop: { goal, iterations, parallel: 1 } });
  const row = (fields) =>
    run.add({ kind: "row", solved: false, row: { diff: "", diffstat: "", ...fields } });
  let best = 120;
  run.add({ kind: "start", goal, gate: `ms${text}`, direction: "lower" });
  row({ iter: 0, decision: "baseline", note: "", score: best, commit: "c0" });
  for (let iter = 1; iter <= iterations; iter++) {
    run.add({ kind: "phase", phase: "iteration", iter });
    run.add({ kind: "iteration_started", iter, candidates: [0] });
    run.admit([{ name: "propose", kind: "engine_propose" }, {
      name: "measure",
      kind: "engine_measure",
      depends_on: ["propose"],
    }], iter);
    run.begin("propose");
    run.settle("propose", { secs: 40, cost_usd: 0.25 });
    run.begin("measure");
    run.settle("measure", { secs: 12 });
    const kept = iter % 7 === 1;
    const effect = kept ? (best - 40) / 8 : -(iter * 37 % 13);
    const measured = iter % 11 === 0 && !kept
      ? { score: null }
      : { score: best - effect, effect, interval: [effect - 2, effect + 3] };
    const diff =
      `diff --git a/p.c b/p.c\n--- a/p.c\n+++ b/p.c\n@@ -1 +1 @@\n-old\n+new ${iter}${text}\n`;
    const decision = kept ? { decision: "keep", commit: `c${iter}` } : { decision: "discard" };
    row({ iter, candidate: 0, note: `idea ${iter}${text}`, diff, ...measured, ...decision });
    if (kept) best -= effect;
    run.add({ kind: "iteration_finished", iter });
  }
  run.add({ kind: "shutdown", outcome: "finished", reason: `${iterations} iterations done` });
  return run;
}

export function parseEvents(text) {
  return text.split("\n").flatMap((line) => parseEvent(line) ?? []);
}
