import { fieldOf } from "../../../dsl/json.ts";
import type { Job, Outcome } from "../executor/mod.ts";
import { clip } from "../../base/text/format.ts";

const NOTE_LENGTH = 2000;

export function passed(output: Outcome["output"]): Outcome {
  return { status: "pass", note: "", output };
}

export function failed(note: string, output?: Outcome["output"]): Outcome {
  return { status: "fail", note: clip(note, NOTE_LENGTH), output };
}

export function timedOut(job: Job): Outcome {
  const ended = Math.min(Date.now(), job.deadline ?? Infinity);
  const elapsed = (ended - job.plan.open.get(job.id.task)!.started.ts) / 1000;
  const secs = Math.round(Math.min(elapsed, job.task.timeoutSecs ?? Infinity));
  return { ...failed(`timed out after ${secs}s`), timedOut: true };
}

export function aborted(): Outcome {
  return { ...failed("ended at the cost ceiling"), aborted: true };
}

/** The `note` that an output gives itself. */
export function ownNote(output: Outcome["output"]): string {
  const note = fieldOf(output, "note");
  return typeof note === "string" ? clip(note, NOTE_LENGTH) : "";
}

/** An otherwise passing output may declare itself failed or skipped. */
export function selfDeclared(output: Outcome["output"]): Outcome {
  const status = fieldOf(output, "status");
  if (status !== "fail" && status !== "skipped") return passed(output);
  return { status, note: ownNote(output) || `it reported "status": "${status}"`, output };
}

export function timeLeft({ deadline }: Job): number | undefined {
  return deadline === undefined ? undefined : Math.max(1, deadline - Date.now());
}
