// Ends a run: the world goes back to the last kept state, then the closing comparisons, the epilogue
// and the summary.

import { messageOf, UserError } from "../../../dsl/errors.ts";
import { explainDiskError } from "../../host/workspace/disk_errors.ts";
import { type Ending, enterPhase, type Loop, newRow } from "./context.ts";
import { STOP_REQUESTED } from "../../runtime/run/mod.ts";
import { confirmResult } from "./confirm.ts";
import { executePlan } from "../../runtime/executor/mod.ts";
import type { Status } from "../../journal/events.ts";
import { type Decision, EPILOGUE_CANDIDATE } from "../../journal/loop_events.ts";
import { isStillKept } from "../../journal/loop_state.ts";
import { taskRows } from "../../journal/plan_state.ts";
import { formatDetail } from "./iteration/candidate.ts";
import { LoopRunner } from "./iteration/runner.ts";

/** How long restore_cmd gets once the run has been told to end at once. */
const LAST_RESTORE_MS = 30_000;

/** Runs `work` and closes the journal's record of the run, however that ends. */
export async function withWrapUp(loop: Loop, work: () => Promise<Ending>): Promise<Ending> {
  const { run: { journal, workspace, manifest, inbox }, state, signal } = loop;
  let ending: Ending;
  let bug: unknown;
  try {
    ending = await closeResult(loop, await work());
  } catch (thrown) {
    const error = explainDiskError(thrown, "record the run's work");
    ending = { outcome: "error", reason: messageOf(error) };
    if (signal.aborted && inbox.interruption) ending = inbox.interruption;
    else if (!(error instanceof UserError)) bug = error;
    await loop.world.restore(AbortSignal.timeout(LAST_RESTORE_MS)).catch((failure) => {
      if (messageOf(failure) === ending.reason) return;
      loop.run.note(`the last kept state was not restored: ${messageOf(failure)}`);
    });
  }
  if (ending.outcome !== "error") loop.results.write(workspace.dir);
  journal.append({
    kind: "summary",
    rows: state.rows.map(({ iter, decision, note, score }) => ({ iter, decision, note, score })),
    gate: manifest.judge?.objective ?? "task",
    best_score: state.best?.score ?? null,
  });
  // A controller keeps the result of a run that it interrupts, for whoever still wants it.
  const isCalledOff = signal.aborted && Boolean(loop.run.env.CRUCIBLE_POD_TOKEN);
  if (ending.outcome !== "error" && ending.outcome !== "waiting" && !isCalledOff) {
    await loop.publisher?.finish(ending.outcome, loop.options);
  }
  journal.append({ kind: "finished" });
  inbox.end(ending);
  await loop.publisher?.close();
  if (bug) throw bug;
  return ending;
}

async function closeResult(loop: Loop, ending: Ending): Promise<Ending> {
  const { outcome, reason } = ending;
  await loop.world.restore();
  if (loop.state.segments.length === 0 || outcome === "error") return ending;
  const doubt = await confirmResult(loop);
  const complete = ["finished", "budget", "solved"].includes(outcome) || ending === STOP_REQUESTED;
  if (complete && (!doubt || loop.options.force)) {
    await runEpilogue(loop);
    await loop.world.restore();
  }
  if (!doubt || outcome === "escalated") return ending;
  return { outcome: "unconfirmed", reason: `${reason}, but ${doubt}` };
}

/** Its tasks run once on the kept tree, and cannot undo it. */
async function runEpilogue(loop: Loop): Promise<void> {
  const { run: { journal }, state, graphs: { epilogue }, signal } = loop;
  const last = state.rows.findLast(isStillKept);
  if (!last || epilogue.order.length === 0) return;
  const { iter, score, tiebreak = null, commit, kept_snap, note } = last;
  const id = { iter, candidate: EPILOGUE_CANDIDATE };
  const reported = (task: string) =>
    state.rows.some((row) => row.iter === iter && row.task === task);

  enterPhase(loop, "epilogue");
  if (state.rows.at(-1) !== last && state.rows.at(-1)!.phase !== "epilogue") {
    await loop.world.rebuild();
  }
  const kept = { iter, score, tiebreak, sha: commit!, snapshot: kept_snap!, note };
  const plan = await executePlan(epilogue, {
    journal,
    runner: new LoopRunner(loop),
    id,
    inLoop: true,
    reservedInputs: () => ({ kept }),
    signal,
  });
  signal.throwIfAborted();
  for (const { task, status, note, output, cost_usd, secs } of taskRows(plan)) {
    if (reported(task)) continue;
    const row = newRow({
      iter,
      task,
      cost_usd,
      secs,
      decision: epilogueDecision(status),
      phase: "epilogue",
      note: note ? `${task}: ${note}` : task,
      detail: formatDetail(output),
    });
    journal.append({ kind: "row", solved: false, row });
  }
}

function epilogueDecision(status: Status): Decision {
  if (status === "pass") return "epilogue";
  return status === "fail" || status === "transport" ? "epilogue-fail" : "epilogue-skip";
}
