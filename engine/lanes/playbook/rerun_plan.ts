// Which tasks a rerun takes over from a finished run, and why each of the others runs again. Pure.

import { UserError } from "../../../dsl/errors.ts";
import { didYouMean } from "../../../dsl/suggest.ts";
import type { AdmittedTask, PlanAdmitted, RerunPlan } from "../../journal/events.ts";
import { isAcceptable, type PlanState } from "../../journal/plan_state.ts";
import { addUsd, planOf, type RunState } from "../../journal/state.ts";

export const ASKED_FOR = "it was named with --from";

/** Those that were named, and those whose record is masked and so cannot be taken over. */
export function forcedTasks(
  { tasks }: PlanAdmitted,
  named: string[],
  withSecrets: string[],
): Map<string, string> {
  const masked = tasks.filter(({ name, stage }) =>
    stage !== "epilogue" && withSecrets.includes(name)
  );
  return new Map([
    ...masked.map(({ name }) => [name, "what it wrote holds a secret"] as const),
    ...named.map((name) => [name, ASKED_FOR] as const),
  ]);
}

/** `forced` gives tasks that must run again, each with its reason. */
export function planRerun(
  parentRun: RunState,
  admitted: PlanAdmitted,
  forced: ReadonlyMap<string, string>,
): RerunPlan {
  const parent = finishedPlan(parentRun);
  checkNames([...forced.keys()], admitted.tasks);
  const reasons = reasonsToRerun(parent, admitted, forced);

  const ender = parent.completion?.task;
  const position = admitted.tasks.findIndex(({ name }) => name === ender);
  if (ender !== undefined && position >= 0 && !reasons.has(ender)) {
    // Taking its row over ends the run at once, so no other task of the main graph could run again.
    const pending = admitted.tasks.filter(({ name, stage }) =>
      stage !== "epilogue" && reasons.has(name)
    );
    const isDue = (task: AdmittedTask) =>
      parent.rows.has(task.name) || forced.has(task.name) ||
      admitted.tasks.indexOf(task) < position;
    if (pending.some(isDue)) {
      return planRerun(parentRun, admitted, new Map(forced).set(ender, "it ended the run early"));
    }
    for (const { name } of pending) reasons.delete(name);
  }

  const reused = admitted.tasks.filter(({ name }) => !reasons.has(name) && parent.rows.has(name))
    .map(({ name }) => {
      const row = parent.rows.get(name)!;
      return { task: name, cost_usd: row.reused_usd ?? row.cost_usd };
    });
  return {
    parent: parentRun.start!.run_id,
    reused,
    rerun: [...reasons].map(([task, reason]) => ({ task, reason })),
    reused_usd: reused.reduce((sum, { cost_usd }) => addUsd(sum, cost_usd), 0),
  };
}

/** By task, for each that cannot be taken over. A revise loop runs again as a whole. */
function reasonsToRerun(
  parent: PlanState,
  admitted: PlanAdmitted,
  forced: ReadonlyMap<string, string>,
): Map<string, string> {
  const loopOf = new Map<string, string[]>();
  for (const { name, revise } of admitted.tasks.filter((task) => task.revise.length > 0)) {
    for (const member of [...revise, name]) loopOf.set(member, [...revise, name]);
  }
  const tasks = new Map(admitted.tasks.map((task) => [task.name, task]));
  const paramsChanged = JSON.stringify(parent.admitted.params) !== JSON.stringify(admitted.params);
  const reasons = new Map<string, string>();
  const reasonOf = (task: AdmittedTask) => {
    const upstream = task.depends_on.find((name) => reasons.has(name));
    return forced.get(task.name) ??
      (upstream !== undefined ? `it depends on ${upstream}` : undefined) ??
      ownReason(task, parent, paramsChanged);
  };

  for (const task of admitted.tasks) {
    let reason = reasonOf(task);
    const touched = loopOf.get(task.name)?.find((name) => reasonOf(tasks.get(name)!));
    if (touched !== undefined) reason ??= `it is in a revise loop with ${touched}`;
    if (reason !== undefined) reasons.set(task.name, reason);
  }
  return reasons;
}

function finishedPlan(run: RunState): PlanState {
  if (!run.start) {
    throw new UserError("that state folder holds no run; earlier ones are in its runs/ folder");
  }
  if (run.start.lane !== "playbook") throw new UserError("only a playbook's run can be rerun");
  if (run.shutdown?.valid === undefined) {
    throw new UserError(`the run ${run.start.run_id} has not finished; resume it with --resume`);
  }
  return planOf(run)!;
}

function checkNames(names: string[], tasks: AdmittedTask[]): void {
  for (const name of names) {
    const task = tasks.find((task) => task.name === name);
    if (!task) {
      const hint = didYouMean(name, tasks.map((task) => task.name));
      throw new UserError(`--from names "${name}", which is not a task of this workflow${hint}`);
    }
    if (task.stage === "epilogue") {
      throw new UserError(`--from names "${name}", an epilogue task; those always run again`);
    }
  }
}

function ownReason(
  task: AdmittedTask,
  parent: PlanState,
  paramsChanged: boolean,
): string | undefined {
  if (task.stage === "epilogue") return "it is in the epilogue";
  const before = parent.admitted.tasks[parent.links.get(task.name)?.position ?? -1];
  if (!before) return "it is new";
  if (before.definition !== task.definition) return "its definition changed";
  const edited = editedFile(task, before) ?? editedFile(before, task);
  if (edited !== undefined) return `${edited} changed`;
  const row = parent.rows.get(task.name);
  if (!row) return "it did not run";
  if (!isAcceptable(row.status)) return `it did not pass (${row.status})`;
  if (paramsChanged && ["command", "evaluate"].includes(task.kind)) return "the parameters changed";
}

function editedFile(task: AdmittedTask, other: AdmittedTask): string | undefined {
  return task.pack_files?.find(({ path, digest }) =>
    !other.pack_files?.some((file) => file.path === path && file.digest === digest)
  )?.path;
}
