// Epilogue tasks run once on the kept tree, and cannot undo it.

import { executePlan } from "../../runtime/executor/mod.ts";
import type { Status } from "../../journal/events.ts";
import { type Decision, EPILOGUE_CANDIDATE } from "../../journal/loop_events.ts";
import { isStillKept } from "../../journal/loop_state.ts";
import { taskRows } from "../../journal/plan_state.ts";
import { enterPhase, type Loop, newRow } from "./context.ts";
import { formatDetail } from "./iteration/candidate.ts";
import { LoopRunner } from "./iteration/runner.ts";

export async function runEpilogue(loop: Loop): Promise<void> {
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
