// Every graph rule, whether the graph came from Starlark, a manifest's tables or a plan file.

import { loopWorkflow } from "./default_loop.ts";
import { Graph } from "./graph.ts";
import { checkCalls } from "./rules/calls.ts";
import { checkDependencies, checkNames } from "./rules/dependencies.ts";
import { checkEngineTasks } from "./rules/engine.ts";
import { checkFieldReaders } from "./rules/fields.ts";
import { checkLane } from "./rules/lanes.ts";
import { checkRounds } from "./rules/rounds.ts";
import { checkBranches } from "./rules/routes.ts";
import { checkSessions } from "./rules/sessions.ts";
import { checkTask } from "./rules/task.ts";
import type { Workflow } from "./types.ts";

/** Throws a `RuleError` for the first broken rule. */
export function validateWorkflow(declared: Workflow): void {
  const workflow = loopWorkflow(declared);
  checkNames(workflow.tasks);
  workflow.tasks.forEach(checkTask);
  checkDependencies(workflow.tasks);
  const graph = new Graph(workflow.tasks);
  checkFieldReaders(graph);
  checkBranches(graph);
  checkSessions(graph);
  checkRounds(graph);
  checkCalls(graph);
  checkEngineTasks(graph);
  checkLane(workflow, graph);
}
