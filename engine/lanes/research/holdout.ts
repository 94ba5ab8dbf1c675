// The second judge. It runs from the pack on a private clone, and only its score is recorded, so
// nothing of it reaches the workspace, a prompt or a log.

import type { HoldoutReading } from "../../journal/loop_events.ts";
import { enterPhase, type Loop } from "./context.ts";
import { measure, regimeEnvironment } from "../../host/judge/measure.ts";
import { invalid } from "../../host/judge/reading.ts";
import { linkNeighbours } from "../../host/neighbours.ts";
import { runWorldCommand } from "../../host/world_commands.ts";

/** Measures the kept commit, unless the journal has that reading already. */
export async function measureHoldout(loop: Loop, of: HoldoutReading["of"]): Promise<void> {
  const { run, run: { manifest, processes, workspace }, state, signal } = loop;
  const { judge, world, packDir } = manifest;
  const { holdout, keeps, regime } = state.segments.at(-1)!;
  const commit = state.head!;
  const due = (of === "best") === (keeps.length > 0) && holdout[of]?.commit !== commit;
  if (!judge?.holdout_cmd || !due) return;

  enterPhase(loop, "holdout");
  const tree = await workspace.isolate({ from: commit, signal });
  try {
    linkNeighbours(manifest, tree.dir);
    // With restore_cmd the world is the kept one already. Without it, apply_cmd may be the build.
    const applied = world.restore_cmd
      ? undefined
      : await runWorldCommand(run, "apply_cmd", tree.dir, { signal });
    const env = { CRUCIBLE_WORKSPACE: tree.dir, ...regimeEnvironment(regime) };
    const options = { processes, command: judge.holdout_cmd, cwd: packDir, env, signal };
    const { valid, score, note } = applied?.failure
      ? invalid(applied.failure)
      : (await measure(judge, tree, options)).reading;
    run.journal.append({ kind: "holdout", of, commit, score, note: valid ? undefined : note });
  } finally {
    await tree.release();
  }
}
