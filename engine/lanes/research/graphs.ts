// The graphs that a loop runs: one for each candidate, and the epilogue.

import { UserError } from "../../../dsl/errors.ts";
import { loopWorkflow } from "../../../dsl/plan/default_loop.ts";
import { isOperation } from "../../../dsl/plan/queries.ts";
import type { EngineTask, Task, Workflow } from "../../../dsl/plan/types.ts";
import type { TurnSettings } from "../../host/agents/mod.ts";
import { buildGraph, type Graph } from "../../runtime/executor/mod.ts";
import { tieToWorkspace } from "../../host/judge/stages.ts";
import type { Pack } from "../../pack/manifest/mod.ts";

export const CUSTOM_CAPABILITY = "workflow.custom";

export interface Graphs {
  iteration: Graph;
  epilogue: Graph;
  /** Why candidates must be measured in the workspace, if they must. */
  tie?: string;
}

export function buildGraphs(pack: Pack, capabilities: ReadonlySet<string>): Graphs {
  const workflow = laneWorkflow(pack);
  if (workflow.type === "custom" && !capabilities.has(CUSTOM_CAPABILITY)) {
    throw new UserError(
      "a custom workflow may skip the loop's measure and decide steps, so it runs only with " +
        `--cap ${CUSTOM_CAPABILITY}`,
    );
  }
  const stage = (name: Task["stage"]) => {
    const tasks = workflow.tasks.filter((task) => task.stage === name);
    return buildGraph({ ...workflow, tasks }, capabilities);
  };
  const iteration = stage("iteration");
  if (iteration.truncatedAt !== undefined) {
    const needs = [...iteration.unrunnable].map((name) => iteration.tasks.get(name)!.needs)
      .filter((need) => need !== "any" && !capabilities.has(need));
    throw new UserError(
      `the required task ${iteration.truncatedAt} cannot run without the capability ` +
        `${[...new Set(needs)].join(", ")}; grant it with --cap`,
    );
  }
  return { iteration, epilogue: stage("epilogue"), tie: tieToWorkspace(pack.manifest, workflow) };
}

/** The task whose command gives the score that `decide` rests on. */
export function scoreSource({ tasks }: Graph, { source }: EngineTask): string | undefined {
  const measurement = source === undefined ? undefined : tasks.get(source);
  return isOperation(measurement, "grade") ? measurement.source : source;
}

/** The tasks that give a score. */
export function scoringTasks(graph: Graph): Task[] {
  return graph.order.flatMap((task) =>
    isOperation(task, "decide") && graph.tasks.get(scoreSource(graph, task) ?? "") || []
  );
}

/** The settings of every agent turn that the pack may take. */
export function possibleTurns(pack: Pack): TurnSettings[] {
  const tasks = pack.lane === "playbook" ? pack.workflow!.tasks : laneWorkflow(pack).tasks;
  return tasks.flatMap((task): TurnSettings[] => {
    if (isOperation(task, "propose")) return [{}];
    return task.kind === "agent" ? [task] : [];
  });
}

/** The task lane is the default loop with nothing to measure. */
function laneWorkflow({ workflow, lane }: Pack): Workflow {
  const whole = loopWorkflow(workflow);
  if (lane !== "task") return whole;
  const tasks = whole.tasks.filter(({ name }) => name !== "measure").map((task) =>
    task.name === "decide" ? { ...task, dependsOn: ["apply"], source: undefined } : task
  );
  return { ...whole, tasks };
}
