// A call starts a separate run, or finds the one that it started before a crash, and waits for it.

import { UserError } from "../../../../dsl/errors.ts";
import type { CallTask } from "../../../../dsl/plan/types.ts";
import { anySignal } from "../../../base/signals.ts";
import { DiskError } from "../../../host/workspace/disk_errors.ts";
import { isPaid, type Job, type Outcome } from "../../../runtime/executor/mod.ts";
import type { Run } from "../../../runtime/run/mod.ts";
import { aborted, failed, timedOut } from "../../../runtime/tasks/mod.ts";
import { Call } from "./call.ts";
import { callPack, type StartPlaybook } from "./local.ts";

export async function runCall(
  task: CallTask,
  job: Job,
  { run, into, start }: { run: Run; into: string; start: StartPlaybook },
): Promise<Outcome> {
  const { target, budget } = task;
  // A playbook keeps to its own time ceiling, which leaves out its waits.
  const own = target.kind === "playbook" ? undefined : budget?.wallClockSecs;
  const limit = Date.now() + (own ?? Infinity) * 1000;
  using timeout = abortAt(() => Math.min(job.deadline ?? Infinity, limit));
  const call = new Call(task, job, run, into, anySignal(job.signal, timeout.signal));
  let outcome: Outcome;
  try {
    if (target.kind === "github_workflow") {
      outcome = await (await import("./github.ts")).callWorkflow(call, target);
    } else if (run.env.CRUCIBLE_POD_TOKEN) {
      outcome = await (await import("./controller.ts")).callRegistered(call);
    } else outcome = await callPack(call, start);
  } catch (error) {
    if (job.signal.aborted) outcome = aborted();
    else if (timeout.signal.aborted) outcome = timedOut(job);
    else if (error instanceof UserError && !(error instanceof DiskError)) {
      outcome = failed(error.message);
    } else throw error;
  }
  return isPaid(task) ? { ...outcome, cost_usd: call.charged } : outcome;
}

/** The deadline is asked for again when it falls, since the child's waits put it off. */
function abortAt(deadline: () => number): { signal: AbortSignal } & Disposable {
  const controller = new AbortController();
  const check = () => {
    const left = deadline() - Date.now();
    if (left <= 0) controller.abort(new DOMException("the call timed out", "TimeoutError"));
    else timer = setTimeout(check, Math.min(left, 2 ** 31 - 1));
  };
  let timer = setTimeout(check);
  return { signal: controller.signal, [Symbol.dispose]: () => clearTimeout(timer) };
}
