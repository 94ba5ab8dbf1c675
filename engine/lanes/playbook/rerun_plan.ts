// Which tasks a rerun takes over from a finished run, and why each of the others runs again. Pure.

import { UserError } from "../../../dsl/errors.ts";
import { fieldOf } from "../../../dsl/json.ts";
import { paramFilePath } from "../../../dsl/plan/queries.ts";
import { didYouMean } from "../../../dsl/suggest.ts";
import {
  type AdmittedTask,
  instanceName,
  type PlanAdmitted,
  type RerunPlan,
} from "../../journal/events.ts";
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
  const { reasons, partly } = reasonsToRerun(parent, admitted, forced);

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

  const reused = admitted.tasks.flatMap(({ name }) => {
    if (!reasons.has(name)) return parent.rows.get(name) ?? [];
    const again = partly.get(name);
    const kept = again ? parent.rows.get(name)!.keys!.filter((key) => !again.has(key)) : [];
    return kept.map((key) => parent.rows.get(instanceName({ node: name, key }))!);
  }).map((row) => ({ task: row.task, cost_usd: row.reused_usd ?? row.cost_usd }));
  return {
    parent: parentRun.start!.run_id,
    reused,
    rerun: [...reasons].map(([task, reason]) => ({ task, reason })),
    reused_usd: reused.reduce((sum, { cost_usd }) => addUsd(sum, cost_usd), 0),
  };
}

/**
 * A reason for each task that cannot be taken over. `partly` has the items to run again, for a
 * mapped task whose other instances stand. A loop runs again from its first round.
 */
function reasonsToRerun(
  parent: PlanState,
  { tasks, params }: PlanAdmitted,
  forced: ReadonlyMap<string, string>,
): { reasons: Map<string, string>; partly: Map<string, Set<string>> } {
  const byName = new Map(tasks.map((task) => [task.name, task]));
  const reasons = new Map<string, string>();
  const partly = new Map<string, Set<string>>();
  const due = new Set<string>();
  /** Without `keys`, all of it. */
  function rerun(name: string, reason: string, keys?: Set<string>): void {
    const known = partly.get(name);
    if (reasons.has(name) && (!known || keys?.isSubsetOf(known))) return;
    if (keys && parent.rows.get(name)?.keys) partly.set(name, keys.union(known ?? keys));
    else partly.delete(name);
    if (!reasons.has(name) || !keys) reasons.set(name, reason);
    due.add(name);
  }

  const followers = new Map(tasks.map(({ name }) => [name, new Map<string, string>()]));
  for (const { name, depends_on, revise, loop = [] } of tasks) {
    for (const member of [...revise, ...loop]) {
      const kind = revise.length > 0 ? "revise loop" : "loop";
      followers.get(name)!.set(member, `it is in a ${kind} with ${name}`);
      followers.get(member)!.set(name, `it is in a ${kind} with ${member}`);
    }
    for (const other of depends_on) followers.get(other)!.set(name, `it depends on ${other}`);
  }
  for (const task of tasks) {
    const { name } = task;
    const { status, keys } = parent.rows.get(name) ?? {};
    const changed = forced.get(name) ?? ownReason(task, parent, params);
    const failed = keys?.filter((key) =>
      !isAcceptable(parent.rows.get(instanceName({ node: name, key }))!.status)
    );
    if (forced.has(name)) reasons.delete(name);
    if (changed !== undefined) rerun(name, changed);
    else if (failed?.length) {
      rerun(
        name,
        `${failed.length} of its ${keys!.length} instances did not pass`,
        new Set(failed),
      );
    } else if (!isAcceptable(status!)) rerun(name, `it did not pass (${status})`);
    for (const from of due) {
      due.delete(from);
      for (const [next, reason] of followers.get(from)!) {
        const isAligned = byName.get(next)!.over === byName.get(from)!.over;
        rerun(next, reason, isAligned ? partly.get(from) : undefined);
      }
    }
  }
  const inOrder = tasks.flatMap(({ name }) =>
    reasons.has(name) ? [[name, reasons.get(name)!] as const] : []
  );
  return { reasons: new Map(inOrder), partly };
}

function finishedPlan(run: RunState): PlanState {
  if (!run.start) {
    throw new UserError("that state folder holds no run; earlier ones are in its runs/ folder");
  }
  if (run.start.lane !== "playbook") throw new UserError("only a playbook's run can be rerun");
  // A controller's run that was cancelled cannot be resumed.
  const wasCancelled = run.start.run_name && run.shutdown?.outcome === "stopped" && planOf(run);
  if (run.shutdown?.valid === undefined && !wasCancelled) {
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
  params: PlanAdmitted["params"],
): string | undefined {
  if (task.stage === "epilogue") return "it is in the epilogue";
  const before = parent.admitted.tasks[parent.links.get(task.name)?.position ?? -1];
  if (!before) return "it is new";
  // Older journals have only the start of the hex.
  if (!task.definition.includes(before.definition)) return "its definition changed";
  const edited = editedFile(task, before) ?? editedFile(before, task);
  if (edited !== undefined) return `${edited} changed`;
  if (!parent.rows.has(task.name)) return "it did not run";
  const [then, now] = [parent.admitted.params, params].map((all) => paramsBehind(task, all));
  if (JSON.stringify(then) !== JSON.stringify(now)) return "the parameters changed";
}

/**
 * Those that a result rests on and that its task's definition does not hold. A command gets them all,
 * a person's answer was for all of them, and a turn or a call can be given any file.
 */
function paramsBehind({ kind, needs }: AdmittedTask, params: PlanAdmitted["params"]): unknown[] {
  const all = Object.entries(params ?? {});
  if (kind === "command" || kind === "evaluate" || needs === "human") return all;
  if (kind !== "agent" && kind !== "call") return [];
  return all.filter(([name, value]) => fieldOf(value, "path") === `inputs/${paramFilePath(name)}`);
}

function editedFile(task: AdmittedTask, other: AdmittedTask): string | undefined {
  return task.pack_files?.find(({ path, digest }) =>
    !other.pack_files?.some((file) => file.path === path && file.digest === digest)
  )?.path;
}
