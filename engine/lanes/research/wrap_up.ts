// Ends a run: the world goes back to the last kept state, then the closing comparisons, the epilogue
// and the summary.

import { messageOf, UserError } from "../../../dsl/errors.ts";
import { explainDiskError } from "../../host/workspace/disk_errors.ts";
import type { Ending, Loop } from "./context.ts";
import { STOP_REQUESTED } from "../../runtime/run/mod.ts";
import { confirmResult } from "./confirm.ts";
import { runEpilogue } from "./epilogue.ts";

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
