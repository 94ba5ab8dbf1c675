// The `apply`, `measure` and `grade` operations.

import { fieldOf, type Json, numberOf } from "../../../../dsl/json.ts";
import type { EngineTask } from "../../../../dsl/plan/types.ts";
import type { Job, Outcome } from "../../../runtime/executor/mod.ts";
import type { Evidence } from "../../../journal/loop_events.ts";
import { failed, passed, timedOut } from "../../../runtime/tasks/mod.ts";
import { diskIsFull, refuseFullDisk } from "../../../host/workspace/disk_errors.ts";
import { type Loop, outputTo } from "../context.ts";
import { judgeEnvironment, judgeLimit, measure } from "../../../host/judge/measure.ts";
import { invalid, readingOf } from "../../../host/judge/reading.ts";

export async function applyCandidate(loop: Loop, job: Job): Promise<Outcome> {
  const { manifest, workspace } = loop.run;
  if (!manifest.world.apply_cmd) return passed({});
  const { deadline, signal } = job;
  const { failure, ending } = await loop.world.apply({
    ...outputTo(loop, job.id),
    deadline,
    signal,
  });
  if (!failure) return { ...passed({}), tree: await workspace.snapshot() };
  await blameFullDisk(loop, job);
  return { ...failed(failure), timedOut: ending === "timeout" };
}

/** An invalid reading still passes: turning it down is the decision's job. */
export async function measureCandidate(loop: Loop, job: Job): Promise<Outcome> {
  const { manifest: { judge }, workspace, processes } = loop.run;
  const segment = loop.state.segments.at(-1)!;
  const { reading, outOfTime } = await measure(judge!, workspace, {
    ...outputTo(loop, job.id),
    processes,
    env: judgeEnvironment(segment),
    limitSecs: judgeLimit(judge!, segment),
    deadline: job.deadline,
    signal: job.signal,
  });
  if (outOfTime) return timedOut(job);
  if (!reading.valid) await blameFullDisk(loop, job);
  return { ...passed(reading as Json), note: reading.note, metric: reading.score ?? undefined };
}

/**
 * A step that filled the disk with files of its own has failed, and the loop goes on. If the disk is
 * full without them, that is no verdict on the candidate, and the run stops where it can resume: but
 * only once, since the candidate may be filling it through an ignored file.
 */
async function blameFullDisk(
  { run: { workspace }, state, reopened }: Loop,
  job: Job,
): Promise<void> {
  if (state.current === reopened || !diskIsFull(workspace.dir)) return;
  await workspace.dropHidden();
  refuseFullDisk(job.id.task, workspace.dir);
}

export function gradeCandidate(loop: Loop, task: EngineTask, { plan: { rows } }: Job): Outcome {
  const evidence = task.dependsOn.map((name): Evidence => {
    const { status, note } = rows.get(name)!;
    const skipped = status === "skipped" || status === "not_taken";
    const disposition = status === "pass" ? "passed" : skipped ? "skipped" : "failed";
    return { task: name, disposition, note };
  });
  const scored = rows.get(task.source!)!;
  const reading = scored.status === "pass"
    ? readingOf(scored.output, loop.run.manifest.judge!.objective, { validByDefault: true })
    : invalid(`${scored.task} gave no score: ${scored.note}`);
  const second = task.tiebreak === undefined ? undefined : rows.get(task.tiebreak);
  const tiebreak = second?.status === "pass"
    ? numberOf(fieldOf(second.output, "score"))
    : undefined;
  const evidence_count = evidence.filter(({ disposition }) => disposition === "passed").length;
  const output = { ...reading, tiebreak, evidence_count, evidence };
  return {
    ...passed(output as unknown as Json),
    note: reading.note,
    metric: reading.score ?? undefined,
  };
}
