// Picking a playbook up again: what may change, and how the journal and the workspace are set right.

import { formatDuration } from "../../../dsl/duration.ts";
import { UserError } from "../../../dsl/errors.ts";
import { own } from "../../../dsl/json.ts";
import { type Graph, overBudget, rowsToReopen } from "../../runtime/executor/mod.ts";
import { keptCommit, planOf, PLAYBOOK, type RunState } from "../../journal/mod.ts";
import {
  ceilingsMoved,
  recordCeilings,
  recordResume,
  type Run,
  type RunOptions,
} from "../../runtime/run/mod.ts";

/** Throws unless these options and this pack carry on the run in `state`. */
export function checkResumable(
  state: RunState,
  options: RunOptions,
  graph: Graph,
  digest: string,
): void {
  const { start, maxCost = Infinity, maxSecs = Infinity } = state;
  if (!start) return;
  const refuse = (problem: string) => {
    throw new UserError(`cannot resume: ${problem}`);
  };
  if (start.lane !== "playbook") refuse("the recorded run is a loop; use crucible --resume");
  if (start.pack_digest !== digest) {
    const param = Object.entries(options.params ?? {}).find(([name, text]) =>
      own(start.params, name) !== text
    );
    const what = param ? `the parameter "${param[0]}"` : "the manifest or the workflow";
    refuse(
      `${what} changed since the run began. Change it back, or start a new run without --resume`,
    );
  }
  if (maxCost < Infinity && options.maxCost! < maxCost) {
    refuse(`--max-cost may not go below ${maxCost}`);
  }
  if (maxSecs < Infinity && options.maxSecs! < maxSecs) {
    refuse(`--max-time may not go below ${formatDuration(maxSecs)}`);
  }
  const hasBegun = planOf(state)?.rows.values().some((row) => row.status !== "truncated");
  if (graph.truncatedAt !== undefined && hasBegun && !hasEnded(state, options)) {
    const { name, needs } = graph.tasks.get(graph.truncatedAt)!;
    refuse(
      `${name} needs "${needs}", which the run had when it began; see CRUCIBLE_INFERENCE and --cap`,
    );
  }
}

/** The run has its verdict, and no higher ceiling gives it more to do. */
export function hasEnded(state: RunState, options: RunOptions): boolean {
  return state.shutdown?.valid !== undefined &&
    !(hitCeiling(state) && ceilingsMoved(state, options));
}

export async function recover(run: Run, options: RunOptions): Promise<void> {
  const { journal: { state }, workspace } = run;
  const interrupted = [...planOf(state)?.open.keys() ?? []];
  recordResume(run, {
    class: "died_in_plan_task",
    iter: 0,
    detail: interrupted.length > 0 ? `interrupted in ${interrupted.join(", ")}` : "between tasks",
  });
  if (ceilingsMoved(state, options) && hitCeiling(state)) reopen(run, rowsToReopen(planOf(state)!));
  recordCeilings(run, options);
  await dropLostCommits(run);
  await workspace.restore(keptCommit(state));
}

/** After a power loss the journal can name commits that never reached the disk. */
async function dropLostCommits(run: Run): Promise<void> {
  const rows = [...planOf(run.journal.state)?.rows.values() ?? []];
  let firstLost = rows.length;
  for (let index = rows.length - 1; index >= 0; index--) {
    const { commit } = rows[index];
    if (commit && await run.workspace.hasCommit(commit)) break;
    if (commit) firstLost = index;
  }
  if (firstLost === rows.length) return;
  run.note(
    `the commit of ${rows[firstLost].task} is damaged or gone, so the run goes back to there`,
  );
  reopen(run, rows.slice(firstLost).map((row) => row.task));
}

function reopen({ journal }: Run, tasks: string[]): void {
  journal.append({ kind: "reopened", ...PLAYBOOK, tasks });
}

function hitCeiling(state: RunState): boolean {
  const plan = planOf(state);
  return plan !== undefined &&
    (plan.ceiling !== undefined || overBudget(state));
}
