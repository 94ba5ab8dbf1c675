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
} from "../../../runtime/tasks/mod.ts";
import { type Turn, turnRecord } from "../../../runtime/tasks/mod.ts";
import type { Tree } from "../../../host/workspace/mod.ts";
import { clearMarkers, markerFolders, type Markers, takeMarkers } from "../agent/markers.ts";
import { claimModel } from "../agent/models.ts";
import { promptOf } from "../agent/prompt.ts";
import { regionRefusal, scopeOf } from "../agent/scope.ts";
import { diffOf, type Loop, rowOf } from "../context.ts";
import { changeRefusal, hasFence } from "../../../host/judge/protect.ts";
import { linkNeighbours } from "../../../host/neighbours.ts";
import { carryOver } from "./carry.ts";

export const DEFAULT_TURN_SECS = 2 * 3600;

export interface Proposal extends Markers {
  /** Frozen files that the turn changed, and that were put back. */
  restored?: string[];
}

export async function propose(loop: Loop, job: Job, tree: Tree): Promise<Outcome> {
  const { run, run: { journal, manifest } } = loop;
  const { iter, candidate } = job.id;
  const { session, timeoutSecs = manifest.agent.timeout ?? DEFAULT_TURN_SECS } = job.task;
  const resumed = session !== undefined && !run.agent.mayForget &&
    Boolean(journal.state.sessions.get(session));
  await tree.restoreFrozen();
  clearMarkers(markerFolders(tree.dir, manifest.workspace.cwd));
  loop.results.write(tree.dir);

  journal.append({ kind: "agent_start", iter, candidate });
  const occasion = { iter, candidate, resumed, inputs: job.inputs, fence: loop.rig.fence };
  using claim = claimModel(loop);
  const turn = await takeTurn(job, run, {
    model: claim.model,
    prompt: promptOf(manifest, loop.brief, loop.state, occasion),
    tree,
    scope: scopeOf(run.workspace, loop.rig.fence, tree, job.plan.tree ?? run.workspace.head()),
    env: { CRUCIBLE_ITERATION: String(iter), CRUCIBLE_CANDIDATE: String(candidate) },
    timeoutMs: timeoutSecs * 1000,
  });
  journal.append({ kind: "agent_done", iter, candidate });
  distrustAfterBroker(loop);
  const outcome = await outcomeOf(loop, job, tree, turn);
  return { ...outcome, ...turnRecord(job, run, [turn], outcome) };
}

export async function proposeInPrivate(loop: Loop, job: Job): Promise<Outcome> {
  const { workspace, manifest } = loop.run;
  const from = job.plan.tree ?? workspace.head();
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

async function outcomeOf(loop: Loop, job: Job, tree: Tree, turn: Turn): Promise<Outcome> {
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
  const proposal: Proposal = { ...markers, restored: restored.length > 0 ? restored : undefined };
  const left = { tree: files, output: proposal as Json };
  if (turn.ending === "timeout") {
    const expired = timedOut(job);
    return { ...expired, ...left, note: `the turn ${expired.note}` };
  }
  const refusal = refusalOf(turn, proposal) ??
    await treeRefusal(loop, job, tree, turn, files, restored);
  return { ...refusal ? failed(refusal) : passed(null), ...left };
}

function refusalOf(turn: Turn, { escalation, approval }: Proposal): string | undefined {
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
  const { run: { workspace }, rig: { fence } } = loop;
  if (turn.ending === "aborted" && files === (job.plan.tree ?? await workspace.treeOf())) {
    return "the turn was ended at the cost ceiling, and left no change";
  }
  if (!hasFence(fence)) return;
  const { paths } = await diffOf(loop, files);
  const touched = [...restored, ...paths, ...await tree.dropHidden()];
  const change = { from: workspace.head(), to: files, paths: touched };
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
  const row = rowOf({ iter, candidate, decision: "infra-dead", phase: "infra", attempt, note });
  run.journal.append({ kind: "row", solved: false, row: { ...row, model } });
}
