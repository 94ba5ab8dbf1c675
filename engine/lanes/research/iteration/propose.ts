// The `propose` operation. Its row holds the tree and whatever the turn had to say, so once that is
// journalled the turn is never paid for again.

import { existsSync } from "node:fs";
import type { Json } from "../../../../dsl/json.ts";
import { type Job, type Outcome, OVER_BUDGET } from "../../../runtime/executor/mod.ts";
import {
  aborted,
  failed,
  passed,
  takeTurn,
  timedOut,
  transportOutcome,
  type Turn,
  turnRecord,
} from "../../../runtime/tasks/mod.ts";
import type { Tree } from "../../../host/workspace/mod.ts";
import {
  clearMarkers,
  lendDiffs,
  markerFolders,
  type Markers,
  takeMarkers,
} from "../agent/markers.ts";
import { buildMemory } from "../agent/memory.ts";
import { claimModel } from "../agent/models.ts";
import { buildPrompt } from "../agent/prompt.ts";
import { editScope, regionRefusal, removeIgnored } from "../agent/scope.ts";
import { resolvableGain } from "../../../host/judge/rule/mod.ts";
import { openingMove, rowLabel } from "../../../journal/loop_state.ts";
import {
  changedTree,
  diffFromParent,
  isEnginesAlone,
  type Loop,
  newRow,
  noiseRule,
  parentTree,
} from "../context.ts";
import { changeRefusal, hasFence } from "../../../host/judge/protect.ts";
import { linkNeighbours } from "../../../host/neighbours.ts";
import { carryOver } from "./carry.ts";

export const DEFAULT_TURN_SECS = 2 * 3600;

export interface Proposal extends Markers {
  /** Frozen files that the turn changed, and that were put back. */
  restored?: string[];
  /** Two trees that show those changes. */
  undone?: [from: string, to: string];
}

export async function propose(loop: Loop, job: Job, tree: Tree): Promise<Outcome> {
  const { run, run: { journal, manifest } } = loop;
  const { iter, candidate } = job.id;
  const { session, timeoutSecs = manifest.agent.timeout ?? DEFAULT_TURN_SECS } = job.task;
  const resumed = session !== undefined && !run.agent.mayForget &&
    Boolean(journal.state.sessions.get(session));
  const merged = cleanMerge(loop, job);
  if (merged) {
    loop.world.distrust();
    return merged;
  }
  await tree.restoreFrozen();
  clearMarkers(markerFolders(tree.dir, manifest.workspace.cwd));
  loop.results.write(tree.dir);
  const { toolless } = run.agent;
  const memory = buildMemory(loop.state, loop.past, { toolless });
  lendDiffs(tree.dir, memory.diffs);

  journal.append({ kind: "agent_start", iter, candidate });
  const occasion = {
    id: job.id,
    resumed,
    toolless,
    inputs: job.inputs,
    fence: loop.rig.fence,
    memory: memory.text,
    resolution: manifest.judge ? resolvableGain(noiseRule(loop), loop.state.noise) : 0,
  };
  const from = job.plan.tree ?? await parentTree(loop, job.id);
  const scope = editScope(run.workspace, loop.rig.fence, tree, from);
  using claim = claimModel(loop);
  const turn = await takeTurn(job, run, {
    model: claim.model,
    prompt: buildPrompt(manifest, loop.brief, loop.state, occasion),
    tree,
    scope,
    env: { CRUCIBLE_ITERATION: String(iter), CRUCIBLE_CANDIDATE: String(candidate) },
    timeoutMs: timeoutSecs * 1000,
  });
  journal.append({ kind: "agent_done", iter, candidate });
  distrustAfterBroker(loop);
  const outcome = await settleTurn(loop, job, tree, turn, scope.added);
  return { ...outcome, ...turnRecord(job, run, [turn], outcome) };
}

/** Two gains that do not conflict are combined with no turn. */
function cleanMerge({ state }: Loop, job: Job): Outcome | undefined {
  const move = openingMove(state, job.id);
  if (!move?.merged) return;
  const mate = state.rows[move.mate!];
  const label = rowLabel(mate, state.settings!.parallel);
  const [summary, ...rest] = (mate.candidate_md ?? mate.note).split("\n");
  const candidate_md = [`${summary} (from ${label}, on the best)`, ...rest].join("\n");
  return { ...passed({ candidate_md }), tree: move.merged };
}

export async function proposeInPrivate(loop: Loop, job: Job): Promise<Outcome> {
  if (loop.carried && job.id.iter === 0) {
    const output = { candidate_md: "What the earlier run kept" } satisfies Proposal;
    return { ...passed(output), tree: loop.carried };
  }
  const { workspace, manifest } = loop.run;
  const merged = cleanMerge(loop, job);
  if (merged) return merged;
  const from = changedTree(loop, job.plan) ?? workspace.head();
  const tree = await workspace.isolate({ from, signal: job.signal });
  try {
    linkNeighbours(manifest, tree.dir);
    const carryBack = carryOver(manifest, workspace.dir, tree.dir);
    // One conversation cannot take several turns at once.
    const outcome = await propose(
      loop,
      { ...job, task: { ...job.task, session: undefined } },
      tree,
    );
    if (outcome.tree) carryBack();
    return outcome;
  } finally {
    await tree.release();
  }
}

/** The broker's `measure` runs `apply_cmd`, so a turn may have changed the world. */
function distrustAfterBroker({ run: { manifest }, world }: Loop): void {
  if (manifest.agent.broker.enabled && manifest.world.restore_cmd) world.distrust();
}

async function settleTurn(
  loop: Loop,
  job: Job,
  tree: Tree,
  turn: Turn,
  added: string[],
): Promise<Outcome> {
  const { run } = loop;
  const overBudget = job.signal.reason === OVER_BUDGET;
  if (turn.ending === "aborted" && !overBudget) return aborted();
  if (turn.ending === "transport" || turn.ending === "fatal") {
    recordDeath(loop, job, turn);
    if (tree === run.workspace) loop.world.distrust();
    return transportOutcome(turn);
  }
  if (tree !== run.workspace && !existsSync(tree.dir)) {
    return failed("the turn deleted its own folder");
  }
  const markers = takeMarkers(markerFolders(tree.dir, run.manifest.workspace.cwd), run.note);
  const files = await tree.snapshot();
  const restored = await tree.restoreFrozen();
  const [ignored] = await removeIgnored(loop, tree, files, added);
  const proposal: Proposal = {
    ...markers,
    ...restored.length > 0 && { restored, undone: tree.undoneEdits(restored) },
  };
  const left = { tree: files, output: proposal as Json };
  if (turn.ending === "timeout") {
    const expired = timedOut(job);
    return { ...expired, ...left, note: `the turn ${expired.note}` };
  }
  const refusal = turnRefusal(turn, proposal) ??
    (ignored && `Git ignores ${ignored}, so no candidate can have that file`) ??
    await treeRefusal(loop, job, tree, turn, files, restored);
  return { ...refusal ? failed(refusal) : passed(null), ...left };
}

function turnRefusal(turn: Turn, { escalation, approval }: Proposal): string | undefined {
  if (escalation) return `escalated: ${escalation.reason}`;
  if (approval?.mode === "block") {
    return `waits for an approval${approval.handle && ` (${approval.handle})`}`;
  }
  if (turn.ending === "error") return `the turn failed: ${turn.note}`;
}

async function treeRefusal(
  loop: Loop,
  job: Job,
  tree: Tree,
  turn: Turn,
  files: string,
  restored: string[],
): Promise<string | undefined> {
  const from = await parentTree(loop, job.id);
  if (turn.ending === "aborted" && files === (job.plan.tree ?? from)) {
    return "the turn was ended at the cost ceiling, and left no change";
  }
  if (!hasFence(loop.rig.fence)) return;
  const { paths } = await diffFromParent(loop, job.id, files);
  const hidden = isEnginesAlone(loop) ? [] : await tree.dropHidden();
  const touched = [...restored, ...paths, ...hidden];
  const change = { from, to: files, paths: touched };
  return await changeRefusal(loop.rig, change) ?? await regionRefusal(loop, change);
}

/** The executor tries the turn again, so this uses up no iteration. */
function recordDeath(
  { run, state }: Loop,
  { id: { iter, candidate }, attempt }: Job,
  { note, model }: Turn,
) {
  const last = state.rows.findLast((row) => row.iter === iter && row.candidate === candidate);
  if (last?.attempt === attempt) return;
  const row = newRow({ iter, candidate, decision: "infra-dead", phase: "infra", attempt, note });
  run.journal.append({ kind: "row", solved: false, row: { ...row, model } });
}
