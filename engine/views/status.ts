// Where a run of either lane stands, for `crucible status`, `--json` and the control bridge. Pure.

import { elapsedSecs } from "../journal/clock.ts";
import { planOf, type RunState } from "../journal/state.ts";
import { loopStanding, type Standing } from "../journal/standing.ts";
import { clip, formatCost, plural, printable } from "../base/text/format.ts";
import { rowLine } from "../journal/loop_lines.ts";
import { standingLines } from "./loop_summary.ts";
import { summarize } from "../journal/summary.ts";

const RECENT_ROWS = 5;

type Live = { pid: number } | undefined;

export function statusJson(state: RunState, live: Live, now = Date.now()): object {
  const summary = summarize(state);
  const running = Boolean(live) && !summary.ended;
  return {
    run_id: summary.runId ?? null,
    lane: summary.lane ?? null,
    state: running ? "running" : summary.ended ? "ended" : "died",
    pid: running ? live!.pid : null,
    outcome: summary.outcome ?? null,
    reason: summary.reason ?? null,
    spent_usd: summary.spentUsd,
    cost_unknown: summary.costUnknown,
    max_cost: summary.maxCost ?? null,
    max_secs: state.maxSecs ?? null,
    workspace: summary.workspace ?? null,
    commit: summary.commit ?? null,
    running_tasks: running ? runningTasks(state) : [],
    elapsed_secs: elapsedSecs(state, running ? now : undefined),
    paused: state.paused,
    pending_steering: state.steering.length,
    ...state.loop.settings ? loopFacts(state) : playbookFacts(state),
  };
}

export function statusLines(state: RunState, live: Live, now = Date.now()): string[] {
  const { shutdown, loop, steering } = state;
  const running = Boolean(live) && !shutdown;
  const tasks = running ? runningTasks(state) : [];
  const headline = shutdown
    ? `ended (${shutdown.outcome}): ${shutdown.reason}`
    : running
    ? `running as process ${live!.pid}`
    : "its process died; --resume carries it on";
  return [
    `run ${state.start?.run_id}: ${headline}`,
    ...loop.settings ? loopLines(state, running ? now : undefined) : playbookLines(state),
    ...steering.length > 0
      ? [`${plural(steering.length, "message")} queued for the next turn`]
      : [],
    ...tasks.length > 0 ? [`now: ${clip(tasks.join(", "), 200)}`] : [],
  ].map(printable);
}

function loopFacts({ loop }: RunState): object {
  const { baseline = null, best = null, gain = null, holdout = null, ...rest } =
    loopStanding(loop) ??
      { improved: false, solved: false, keeps: 0 } as Partial<Standing>;
  return {
    goal: loop.settings!.goal,
    gate: loop.start?.gate ?? null,
    phase: loop.phase ?? null,
    iter: loop.current?.iter ?? loop.iterations,
    iters_total: loop.settings!.iterations ?? null,
    baseline_score: baseline,
    best_score: best,
    gain,
    ...rest,
    holdout,
    approval: loop.approval ? { mode: loop.approval.mode, handle: loop.approval.handle } : null,
    pr_links: loop.prLinks,
    rows: loop.rows.map(({ diff: _, candidate_md: __, ...row }) => row),
  };
}

function loopLines(state: RunState, now?: number): string[] {
  const { settings, phase, current, iterations, rows, approval } = state.loop;
  const total = settings!.iterations === undefined ? "" : ` of ${settings!.iterations}`;
  const doing = phase && phase !== "iteration" && phase !== "done" ? ` (${phase})` : "";
  return [
    `iteration ${current?.iter ?? iterations}${total}${doing}`,
    ...rows.slice(-RECENT_ROWS).map((row) => `  ${rowLine(row, settings!.parallel)}`),
    ...standingLines(state, now),
    ...approval ? [`an approval is pending${approval.handle && ` (${approval.handle})`}`] : [],
  ];
}

function playbookFacts(state: RunState): object {
  const plan = planOf(state);
  const tasks = plan?.admitted.tasks.map(({ name }) => {
    const row = plan.rows.get(name);
    const status = row?.status ?? (plan.begun.has(name) ? "started" : "pending");
    return { task: name, status, note: row?.note ?? "", cost_usd: row?.cost_usd ?? 0 };
  });
  return { valid: state.shutdown?.valid ?? null, tasks: tasks ?? [] };
}

function playbookLines(state: RunState): string[] {
  const { tasks, progress: { done, total }, spentUsd, costUnknown } = summarize(state);
  if (total === undefined) return [];
  const tally = [...Map.groupBy(tasks, ({ status }) => status)]
    .map(([status, { length }]) => `${length} ${status}`).join(", ");
  return [
    `${done} of ${plural(total, "task")} settled` +
    `${tally && ` (${tally})`}, for ${formatCost(spentUsd, costUnknown)}` +
    (state.clock.held && !state.shutdown ? " (paused)" : ""),
  ];
}

function runningTasks({ plans }: RunState): string[] {
  return [...plans.values()].flatMap(({ open }) =>
    [...open].flatMap(([name, { running }]) => running ? name : [])
  );
}
