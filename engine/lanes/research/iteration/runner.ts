// Carries out the tasks of a loop's graphs: its own operations here, all others as a playbook would.

import { UserError } from "../../../../dsl/errors.ts";
import type { EngineTask, Task } from "../../../../dsl/plan/types.ts";
import type { Job, Outcome, Runner } from "../../../runtime/executor/mod.ts";
import type { PlanState } from "../../../journal/plan_state.ts";
import { aborted, failed, timedOut, WorkspaceRunner } from "../../../runtime/tasks/mod.ts";
import { changedTree, isEnginesAlone, type Loop } from "../context.ts";
import { scoringTasks } from "../graphs.ts";
import { DEFAULT_LIMIT_SECS, judgeLimit, OutOfTime } from "../../../host/judge/measure.ts";
import { hasFence, protectRefusal } from "../../../host/judge/protect.ts";
import { notWorthMeasuring, touchedProtected } from "./admit.ts";
import { decide } from "./decide.ts";
import { applyCandidate, gradeCandidate, measureCandidate, testCandidate } from "./operations.ts";
import { DEFAULT_TURN_SECS, propose, proposeInPrivate } from "./propose.ts";
import { remeasure } from "./remeasure.ts";

export class LoopRunner implements Runner {
  readonly #others: WorkspaceRunner;
  /** Isolated tasks of one plan start together, and must find the world placed only once. */
  #placing: Promise<unknown> = Promise.resolve();

  constructor(private readonly loop: Loop) {
    this.#others = new WorkspaceRunner(loop.run, "loop");
  }

  attempt(job: Job): Promise<Outcome> {
    if (this.loop.signal.aborted) return Promise.resolve(aborted());
    return unlessAborted(job, async () => {
      const refusal = await this.#refusal(job) ?? await this.place(job.plan);
      if (refusal) return failed(refusal);
      const scores = scoringTasks(this.loop.graphs.iteration).some(({ name }) =>
        name === job.task.name
      );
      return scores && await testCandidate(this.loop, job) || this.#perform(job);
    });
  }

  /** For proposals that run side by side, each in a tree of its own. */
  readonly inPrivate: Runner = {
    attempt: (job) => unlessAborted(job, () => proposeInPrivate(this.loop, job)),
  };

  /** Makes the world what the plan's rows say it is. Returns why that failed, if it did. */
  place(plan: PlanState, tree = changedTree(this.loop, plan)): Promise<string | undefined> {
    const { world } = this.loop;
    const placed = this.#placing.then(async () => {
      if (!await world.lend(plan, tree, { untouched: isEnginesAlone(this.loop) })) return;
      const applied = plan.rows.values().some(({ task_kind, status }) =>
        task_kind === "engine_apply" && status === "pass"
      );
      if (applied) return (await world.apply()).failure;
    });
    this.#placing = placed.catch(() => {});
    return placed;
  }

  async #refusal({ task, plan }: Job): Promise<string | undefined> {
    if (task.kind !== "engine" || task.op === "propose") return;
    return await touchedProtected(this.loop, plan) ??
      (task.op === "apply" ? await notWorthMeasuring(this.loop, plan) : undefined);
  }

  #perform(job: Job): Promise<Outcome> {
    const { task } = job;
    if (task.kind === "engine") return this.#operate(task, job);
    const deadline = Math.min(job.deadline ?? Infinity, Date.now() + this.#limitOf(task) * 1000);
    const outcome = this.#others.attempt({ ...job, deadline });
    return task.kind === "agent" && !task.isolated ? outcome.then(this.#unlessHiding) : outcome;
  }

  /** A protected file that a turn hid from Git is in no tree, so `touchedProtected` misses it. */
  readonly #unlessHiding = async (outcome: Outcome): Promise<Outcome> => {
    const { run: { workspace }, rig: { fence } } = this.loop;
    if (outcome.status !== "pass" || !hasFence(fence)) return outcome;
    const refusal = protectRefusal(fence, await workspace.dropHidden());
    return refusal ? { ...outcome, ...failed(refusal) } : outcome;
  };

  async #operate(task: EngineTask, job: Job): Promise<Outcome> {
    const { loop } = this;
    switch (task.op) {
      case "propose":
        return await propose(loop, job, loop.run.workspace);
      case "apply":
        return await applyCandidate(loop, job);
      case "measure":
      case "measure_diff":
        return await measureCandidate(loop, job);
      case "grade":
        return gradeCandidate(loop, task, job);
      case "decide": {
        const perform = (job: Job) => unlessAborted(job, () => this.#perform(job));
        return await decide(
          loop,
          task,
          job,
          (subject, tree, source) => remeasure(loop, job, { subject, tree, source, perform }),
        );
      }
    }
  }

  /** In seconds. No task of a loop may run for ever, since a candidate can make it hang. */
  #limitOf(task: Task): number {
    const { run: { manifest: { agent, judge } }, graphs, state } = this.loop;
    if (task.timeoutSecs) return task.timeoutSecs;
    if (task.kind === "agent") return agent.timeout ?? DEFAULT_TURN_SECS;
    if (scoringTasks(graphs.iteration).some(({ name }) => name === task.name)) {
      return judgeLimit(judge!, state.segments.at(-1));
    }
    return (task.kind === "evaluate" ? judge?.timeout : undefined) ?? DEFAULT_LIMIT_SECS;
  }
}

async function unlessAborted(job: Job, work: () => Promise<Outcome>): Promise<Outcome> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof OutOfTime) return timedOut(job);
    if (job.signal.aborted && (error === job.signal.reason || error instanceof UserError)) {
      return aborted();
    }
    throw error;
  }
}
