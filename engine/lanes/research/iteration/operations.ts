// The `apply`, `measure` and `grade` operations, and the tests between them.

import { fieldOf, type Json, numberOf } from "../../../../dsl/json.ts";
import type { EngineTask } from "../../../../dsl/plan/types.ts";
import type { Job, Outcome } from "../../../runtime/executor/mod.ts";
import type { Evidence } from "../../../journal/loop_events.ts";
import { failed, passed } from "../../../runtime/tasks/mod.ts";
import { diskIsFull, refuseFullDisk } from "../../../host/workspace/disk_errors.ts";
import { benchCall, type Loop, outputTo, parentTree } from "../context.ts";
import type { BenchCall } from "../../../host/judge/bench.ts";
import { judgeEnvironment } from "../../../host/judge/measure.ts";
import { invalid, type Reading, toReading } from "../../../host/judge/reading.ts";

export async function applyCandidate(loop: Loop, job: Job): Promise<Outcome> {
  const { run: { manifest, workspace }, rig: { bench } } = loop;
  const { deadline, signal } = job;
  const { failure, ending } = await loop.world.apply({
    ...outputTo(loop, job.id),
    deadline,
    signal,
  });
  if (failure) {
    await blameFullDisk(loop, job);
    return { ...failed(failure), timedOut: ending === "timeout" };
  }
  const tree = manifest.world.apply_cmd ? await workspace.snapshot() : undefined;
  // A graph's own commands come next, and need the build.
  const fault = manifest.judge?.build_cmd &&
    await bench.build(tree ?? await candidateTree(loop, job), await callFor(loop, job));
  return fault ? await refused(loop, job, fault) : { ...passed({}), tree };
}

/** Runs before the task that gives the score, which a candidate that fails its tests never reaches. */
export async function testCandidate(loop: Loop, job: Job): Promise<Outcome | undefined> {
  const fault = await loop.rig.bench.admit(
    await candidateTree(loop, job),
    await callFor(loop, job),
  );
  return fault && await refused(loop, job, fault);
}

/** An invalid reading still passes: turning it down is the decision's job. */
export async function measureCandidate(loop: Loop, job: Job): Promise<Outcome> {
  const env = judgeEnvironment(loop.state.segments.at(-1)!);
  const call = { ...await callFor(loop, job), env };
  const { reading } = await loop.rig.bench.read(await candidateTree(loop, job), call);
  if (!reading.valid) await blameFullDisk(loop, job);
  return {
    ...passed(reading as unknown as Json),
    note: reading.note,
    metric: reading.score ?? undefined,
  };
}

async function candidateTree(loop: Loop, { plan, id }: Job): Promise<string> {
  return plan.tree ?? await parentTree(loop, id);
}

async function callFor(loop: Loop, { id, deadline, signal }: Job): Promise<BenchCall> {
  return { ...benchCall(loop, id, deadline), signal, rival: await loop.run.workspace.treeOf() };
}

async function refused(loop: Loop, job: Job, { note, output = "" }: Reading): Promise<Outcome> {
  await blameFullDisk(loop, job);
  return failed(note, { output });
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
    ? toReading(scored.output, loop.run.manifest.judge!.objective, { validByDefault: true })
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
