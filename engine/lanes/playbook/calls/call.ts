// One attempt at a call, as each kind of target gets it.

import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { fieldOf, type Json, objectOf } from "../../../../dsl/json.ts";
import { paramFilePath } from "../../../../dsl/plan/queries.ts";
import type { Binding, CallTask } from "../../../../dsl/plan/types.ts";
import { addUsd, rowName } from "../../../journal/mod.ts";
import { filesPath } from "../../../journal/paths.ts";
import { isPaid, type Job } from "../../../runtime/executor/mod.ts";
import type { Run } from "../../../runtime/run/mod.ts";
import { inputField } from "../../../runtime/tasks/fields.ts";

/** A parameter's text, or the file that it is. */
export type Argument = string | { file: string; mediaType?: string };

export class Call {
  constructor(
    readonly task: CallTask,
    readonly job: Job,
    readonly run: Run,
    /** The folder for the result's files. */
    readonly into: string,
    /** Aborts with the job, and at its deadline. */
    readonly signal: AbortSignal,
  ) {}

  /** Where the run is that an earlier attempt or process started. Empty if there is none. */
  get handle(): string {
    return this.#recorded()?.handle ?? "";
  }

  /** How much of the child's spend is in the caller's. */
  get charged(): number {
    return this.#recorded()?.spent ?? 0;
  }

  recordHandle(handle: string): void {
    const { alias } = this.task.target;
    this.run.journal.append({ kind: "call_dispatched", ...this.job.id, alias, handle });
  }

  /** The child's cost ceiling: its own, or all that the caller has left. Nothing if it has none. */
  costCeiling(): number | undefined {
    const left = this.job.budgetLeft();
    return this.task.budget?.costUsd ?? (left === undefined ? left : addUsd(left, this.charged));
  }

  /** Given all that the child has spent so far, so that a crash neither loses nor repeats any. */
  charge(spent: number): void {
    if (isPaid(this.task)) this.job.spend(addUsd(spent, -this.charged));
  }

  /** Given when the child's quota resets, or nothing while it works. The caller's clock follows. */
  shareWait(until: number | undefined): void {
    const { run: { journal }, job: { id, plan }, task: { target } } = this;
    if (until === plan.open.get(id.task)!.waiting?.until) return;
    journal.append(
      until === undefined
        ? { kind: "task_waited", ...id }
        : { kind: "task_waiting", ...id, note: `${target.ref} is out of quota`, until },
    );
  }

  arguments(): Record<string, Argument> {
    return objectOf(this.task.bindings.map(({ name, from }) => [name, this.#argument(from)]));
  }

  #recorded(): { handle: string; spent: number } | undefined {
    return this.run.journal.state.calls.get(this.job.id.task);
  }

  #argument(from: Binding): Argument {
    const { id, plan } = this.job;
    const text = (value: Json) => typeof value === "string" ? value : JSON.stringify(value);
    if ("value" in from) return text(from.value);
    if ("item" in from) return id.key!;
    if ("param" in from) {
      const file = this.run.paramFiles!.find(({ to }) => to === paramFilePath(from.param))!.from;
      return { file, mediaType: String(fieldOf(plan.admitted.params[from.param], "media_type")) };
    }
    const row = plan.rows.get(rowName({ node: from.task, key: id.key })) ??
      plan.rows.get(from.task)!;
    if ("file" in from) {
      if (!row.files?.includes(from.file)) throw new UserError(`${row.task} left no ${from.file}`);
      return { file: join(this.run.stateDir, filesPath(id, row), from.file) };
    }
    // An instance's inputs have a `keyed` field cut down to its own entry.
    const value = inputField(this.job, from.task, from.field);
    if (value === undefined) throw new UserError(`${row.task} gave no ${from.field}`);
    return text(value);
  }
}
