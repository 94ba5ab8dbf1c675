// The journal's description of a plan.

import { formatDuration } from "../../../dsl/duration.ts";
import { type FieldRef, type Task, taskToWire } from "../../../dsl/plan/mod.ts";
import type { AdmittedTask, PlanAdmitted, PlanId } from "../../journal/events.ts";
import { sha256 } from "../../base/text/digest.ts";
import type { Graph } from "./graph.ts";

export function journalKind(task: Task): string {
  return task.kind === "engine" ? `engine_${task.op}` : task.kind;
}

export function admission(graph: Graph, id: PlanId, maxCost?: number): PlanAdmitted {
  const { plan } = graph;
  const definitions = new Map<string, string>();
  for (const task of graph.order) {
    // Older journals hold the first half of each digest, and are compared by that.
    const dependencies = task.dependsOn.map((name) => definitions.get(name)!.slice(0, 32));
    definitions.set(task.name, sha256(JSON.stringify([taskToWire(task), dependencies])));
  }
  return {
    kind: "plan_admitted",
    ...id,
    plan_version: 1,
    reason: plan.reason ?? "",
    budget_usd: maxCost ?? 0,
    history_record: plan.historyRecord ?? "",
    result: plan.result ?? "",
    params: plan.params,
    tasks: graph.order.map((task) => admittedTask(task, `sha256:${definitions.get(task.name)}`)),
  };
}

export function admittedTask(task: Task, definition: string): AdmittedTask {
  const { when, loop } = task;
  const dotted = ({ task, field }: FieldRef) => `${task}.${field}`;
  const answers = when && [...when.is, ...when.anyOption ? ["*"] : []].join("|");
  return {
    name: task.name,
    kind: journalKind(task),
    depends_on: task.dependsOn,
    session: task.session ?? "",
    needs: task.needs,
    required: task.required,
    isolated: task.isolated,
    join: task.join,
    stage: task.stage,
    over: task.over ? dotted(task.over) : "",
    max_fanout: task.maxFanout ?? 0,
    when: when ? `${when.task}.${when.question} in ${answers}` : "",
    keyed: task.keyed.map(dotted),
    revise: task.revise?.tasks ?? [],
    max_rounds: task.revise?.maxRounds ?? 0,
    loop: loop?.body ?? [],
    again: loop ? `${task.name}.${loop.again.field} in ${loop.again.is?.join("|") ?? "yes"}` : "",
    loop_rounds: loop?.rounds ?? 0,
    emits: task.emits,
    emits_files: task.emitsFiles.map(({ path }) => path),
    timeout: task.timeoutSecs ? formatDuration(task.timeoutSecs) : "",
    history_depth: task.history ?? 0,
    definition,
  };
}
