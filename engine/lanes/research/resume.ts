// Starts a run's record, or picks it up again. After this there is no difference between the two.

import { UserError } from "../../../dsl/errors.ts";
import { rowsToReopen } from "../../runtime/executor/mod.ts";
import type { LoopSettings } from "../../journal/loop_events.ts";
import type { PlanState } from "../../journal/plan_state.ts";
import { planOf, type RunState, undecidedPlans } from "../../journal/state.ts";
import { recordCeilings, recordResume } from "../../runtime/run/mod.ts";
import type { Loop } from "./context.ts";
import { packDigest } from "./identity.ts";
import { readCandidate } from "./iteration/candidate.ts";

export async function begin(loop: Loop, settings: LoopSettings): Promise<void> {
  const { run: { journal, manifest, resumed }, state, options } = loop;
  if (resumed) await recover(loop);
  const { maxCost, maxSecs } = options;
  recordCeilings(loop.run, options);
  if (JSON.stringify(settings) !== JSON.stringify(state.settings)) {
    journal.append({ kind: "loop_settings", settings });
  }
  if (!state.start) {
    journal.append({
      kind: "start",
      goal: settings.goal,
      gate: manifest.judge?.objective ?? "task",
      direction: manifest.judge?.direction,
      model: options.overrides?.model ?? manifest.agent.model ?? "",
      namespace: options.namespace ?? "",
      iters_total: settings.iterations ?? 0,
      max_cost: maxCost ?? 0,
      max_secs: maxSecs ?? 0,
    });
  }
  const identity = { digest: packDigest(loop), base: journal.state.start!.base! };
  if (state.identity === undefined) journal.append({ kind: "identity", identity });
  else if (state.identity !== identity.digest) {
    loop.run.note("the pack has changed since this run began; frozen files stay as they were");
  }
}

async function recover(loop: Loop): Promise<void> {
  const { run: { journal, workspace }, state, world } = loop;
  const { shutdown, start } = journal.state;
  const iter = state.current?.iter ?? state.iterations;
  recordResume(loop.run, { class: recoveryClass(journal.state), iter, detail: "the process died" });
  loop.rig.stage.place = state.segments.at(-1)?.calibration?.place ?? "workspace";
  const fellBack = await fallBack(loop);
  await workspace.restore(state.head ?? start!.base);
  if (fellBack || !shutdown || ["error", "stopped", "waiting"].includes(shutdown.outcome)) {
    world.distrust();
  }
  await replanLostMoves(loop, fellBack);
  for (const plan of undecidedPlans(journal.state)) {
    const { iter, candidate } = plan.admitted;
    const lost = fellBack || (plan.tree !== undefined && !await workspace.hasCommit(plan.tree));
    const tasks = lost ? [...plan.rows.keys()] : suspendedRows(plan);
    if (tasks.length > 0) journal.append({ kind: "reopened", iter, candidate, tasks });
  }
}

/** A move whose files a power loss took starts over, from the best. */
async function replanLostMoves({ run, state }: Loop, fellBack: boolean): Promise<void> {
  const { journal, workspace } = run;
  for (const { iter, candidate, tree, merged = tree } of [...state.moves]) {
    if (state.current?.iter === iter && state.current.rows.has(candidate)) continue;
    if (!fellBack && await workspace.hasCommit(tree) && await workspace.hasCommit(merged)) continue;
    const tasks = [...planOf(journal.state, { iter, candidate })?.rows.keys() ?? []];
    if (tasks.length > 0) journal.append({ kind: "reopened", iter, candidate, tasks });
    const from = { parent: state.best!.index, tree: await workspace.treeOf() };
    journal.append({ kind: "move", iter, candidate, move: "climb", ...from });
  }
}

/** A power loss can take the newest commits while the journal still names them. */
async function fallBack({ run, state }: Loop): Promise<boolean> {
  for (const row of state.rows.filter(({ commit, lost }) => commit && !lost).reverse()) {
    if (!await run.workspace.hasCommit(row.commit!)) continue;
    if (row.commit === state.head) return false;
    run.note(
      `the commit ${state.head} is damaged, so the run goes on from iteration ${row.iter}'s`,
    );
    run.journal.append({ kind: "fallback", commit: row.commit! });
    return true;
  }
  if (state.head === undefined) return false;
  throw new UserError("none of the run's commits is intact; start over with --fresh");
}

/** What a ceiling or a dead provider settled gets another chance. */
function suspendedRows(plan: PlanState): string[] {
  const { suspended } = readCandidate(plan);
  if (!suspended) return [];
  if (suspended.ceiling) return rowsToReopen(plan);
  const names = [...plan.rows.keys()];
  return names.slice(names.indexOf(suspended.task));
}

function recoveryClass(state: RunState): string {
  const { segments, current, approval } = state.loop;
  if (segments.length === 0) return "died_in_baseline";
  if (!current) {
    return approval?.mode === "block" ? "died_awaiting_approval" : "died_between_iterations";
  }
  if (current.iter === 0) return "died_in_wide_round";
  const kinds = undecidedPlans(state).flatMap(({ admitted, open }) =>
    admitted.tasks.filter(({ name }) => open.has(name)).map(({ kind }) => kind)
  );
  if (kinds.includes("engine_propose")) return "died_mid_turn";
  return kinds.some((kind) => !kind.startsWith("engine_")) ? "died_in_plan_task" : "died_deciding";
}
