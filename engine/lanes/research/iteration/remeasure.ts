// One more reading of a candidate or of a kept tree. In the workspace, a trial runs the part of the
// graph that leads to the score again. Turns and routes are not repeated: their rows stand in.

import { isOperation } from "../../../../dsl/plan/queries.ts";
import { ancestorsOf } from "../../../runtime/executor/graph.ts";
import {
  buildGraph,
  executePlan,
  isPaid,
  type Job,
  type Runner,
} from "../../../runtime/executor/mod.ts";
import { Journal } from "../../../journal/log.ts";
import { passed } from "../../../runtime/tasks/mod.ts";
import type { BenchCall } from "../../../host/judge/bench.ts";
import { environmentAt, judgeEnvironment, OutOfTime } from "../../../host/judge/measure.ts";
import { invalid, type Reading, toReading } from "../../../host/judge/reading.ts";
import type { LoopRow } from "../../../journal/loop_events.ts";
import { benchCall, type Loop } from "../context.ts";
import type { Subject } from "./trial.ts";

interface Request {
  subject: Subject;
  /** The candidate's files, and the task that gives its score. */
  tree: string;
  source: string;
  perform: Runner["attempt"];
}

/** Reads a kept row with the judge, in the world that it was kept in. */
export async function readKept(
  loop: Loop,
  row: LoopRow,
  call: BenchCall,
  rival?: LoopRow,
): Promise<Reading> {
  const { run: { workspace }, rig: { bench, stage }, world } = loop;
  const failure = stage.place === "workspace" &&
    await world.visit(row, { deadline: call.deadline });
  if (failure) return invalid(failure);
  const measured = await bench.read(await workspace.treeOf(row.commit), {
    ...call,
    rival: rival ? await workspace.treeOf(rival.commit) : call.rival,
    env: environmentAt(call.segment!, row.commit),
  });
  return measured.reading;
}

export async function remeasure(loop: Loop, decision: Job, request: Request): Promise<Reading> {
  const { subject, tree, source } = request;
  const { run: { workspace }, rig: { bench, stage }, state } = loop;
  const call = { ...benchCall(loop, decision.id, decision.deadline), signal: decision.signal };
  const segment = call.segment!;
  const byJudge = isOperation(loop.graphs.iteration.tasks.get(source), "measure");
  if (subject === "baseline") {
    return await readKept(loop, segment.baseline, { ...call, rival: tree });
  }
  if (stage.place === "workspace") {
    const ownCommands = loop.graphs.iteration.order.some(({ kind }) =>
      kind === "command" || kind === "evaluate"
    );
    if (subject === "candidate" || ownCommands || !byJudge) {
      return await throughGraph(loop, decision, request);
    }
  }
  if (subject === "best") return await readKept(loop, state.best!, { ...call, rival: tree });
  const options = { ...call, rival: await workspace.treeOf(), env: judgeEnvironment(segment) };
  return (await bench.read(tree, options)).reading;
}

async function throughGraph(loop: Loop, decision: Job, request: Request): Promise<Reading> {
  const { source, perform } = request;
  const tree = request.subject === "candidate" ? request.tree : undefined;
  const { run: { manifest, workspace }, graphs: { iteration: whole }, world } = loop;
  const needed = ancestorsOf(whole, [whole.tasks.get(source)!]).add(source);
  const tasks = whole.plan.tasks.filter(({ name }) => needed.has(name));
  const proposals = tasks.filter((task) => isOperation(task, "propose"));
  const beforeProposal = ancestorsOf(whole, proposals);
  const files = tree ?? await workspace.treeOf();

  const moved = await world.lend(`trial of ${tree ?? "the best"}`, files);
  // restore_cmd has brought the best's world back, and applying it on top would do that twice.
  const applied = !moved || (!tree && manifest.world.restore_cmd !== undefined);
  const runner: Runner = {
    attempt(job) {
      const { task } = job;
      if (applied && isOperation(task, "apply")) return Promise.resolve(passed({}));
      if (!isPaid(task) && task.kind !== "route" && !beforeProposal.has(task.name)) {
        return perform(job);
      }
      const row = decision.plan.rows.get(job.id.task);
      const { status, note, output } = row ?? passed({});
      const settled = status === "transport" ? "fail" : status;
      return Promise.resolve({ status: settled, note, output, files: row?.files, tree: files });
    },
  };
  const granted = tasks.filter(({ name }) => !whole.unrunnable.has(name)).map(({ needs }) => needs);
  const { iter, candidate } = decision.id;
  const plan = await executePlan(buildGraph({ ...whole.plan, tasks }, new Set(granted)), {
    journal: new Journal(),
    runner,
    id: { iter, candidate },
    inLoop: true,
    deadline: () => decision.deadline,
    signal: decision.signal,
  });
  decision.signal.throwIfAborted();
  if (plan.ceiling) throw new OutOfTime();
  const { status, note, output } = plan.rows.get(plan.failure?.task ?? source)!;
  if (status === "pass") {
    return toReading(output, manifest.judge!.objective, { validByDefault: true });
  }
  world.distrust();
  return invalid(note);
}
