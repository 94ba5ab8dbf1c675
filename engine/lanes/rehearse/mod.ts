// Rehearsal: a graph's paths through the real scheduler, with no model, command or file written.

import { UserError } from "../../../dsl/errors.ts";
import { loopWorkflow, type Plan, validateWorkflow } from "../../../dsl/plan/mod.ts";
import { didYouMean } from "../../../dsl/suggest.ts";
import { buildGraph, type Graph } from "../../runtime/executor/mod.ts";
import { loadAnyGraph } from "../../pack/any_graph.ts";
import { wayTo } from "./conditions.ts";
import { explore } from "./explore.ts";
import { Outputs } from "./outputs.ts";
import { tabulateReaders } from "./readers.ts";
import type { Stage } from "./runner.ts";
import { loadStubs, stubbedSteps, type StubTable } from "./stubs.ts";
import { dearestPath, totalTurns, upperBound } from "./turns.ts";
import type { Rehearsal, RehearseOptions } from "./types.ts";
import { isLoop } from "./walk.ts";

export type * from "./types.ts";

export const DEFAULT_PATHS = 500;
/** A large graph gets fewer paths by default, so that all its walks hold about this many tasks. */
const DEFAULT_STEPS = 50_000;

/**
 * Walks every route answer and review outcome of a compiled workflow, or of the one at a path: a
 * manifest, a pack's folder, a `.star` file or a plan. Every capability is taken as granted.
 */
export async function rehearse(
  target: string | Plan,
  options: RehearseOptions = {},
): Promise<Rehearsal> {
  const { plan, warnings } = typeof target === "string"
    ? await loadAnyGraph(target, options)
    : { plan: compiled(target, options), warnings: [] };
  const graph = buildGraph(plan, new Set(plan.tasks.map(({ needs }) => needs)));
  const maxPaths = options.maxPaths ??
    Math.min(DEFAULT_PATHS, Math.ceil(DEFAULT_STEPS / plan.tasks.length));
  if (!Number.isInteger(maxPaths) || maxPaths < 1) {
    throw new UserError(`the most paths to walk must be a whole number from 1, not ${maxPaths}`);
  }
  const stubs = await loadStubs(graph, options.stubs);
  const stage = await setStage(graph, stubs);
  const shown = await explore(stage, maxPaths, options);

  // What the plan can do at all does not hang on the stubs.
  const freeStage = stubs.size === 0 ? stage : await setStage(graph, new Map());
  const free = freeStage === stage
    ? shown
    : await explore(freeStage, maxPaths, { signal: options.signal });
  const sawAll = !free.sampled && !freeStage.outputs.misfits.some(({ read }) => read);
  const missed = graph.order.filter(({ name }) => !shown.reached.has(name));
  const unreachable = new Set(
    missed.filter((task) =>
      !free.reached.has(task.name) && (sawAll || wayTo(freeStage, task) === "none")
    ),
  );
  const dearest = dearestPath(graph, free.paths);
  const bound = sawAll
    ? dearest
    : upperBound(freeStage, graph.order.filter((task) => !unreachable.has(task)));
  return {
    paths: shown.paths,
    sampled: shown.sampled,
    unreachable: [...unreachable].map(({ name }) => name),
    notReached: missed.filter((task) => !unreachable.has(task)).map(({ name }) => name),
    paidTurns: {
      most: totalTurns(bound),
      exact: totalTurns(bound) === totalTurns(dearest),
      per: isLoop(plan) ? "candidate" : "run",
      tasks: bound,
    },
    warnings: [
      ...warnings,
      ...graph.order.filter((task) => task.kind === "call" && task.target.kind === "playbook").map((
        { name },
      ) => `the turns of the playbook that ${name} calls are not counted; rehearse that one too`),
      ...stage.outputs.misfits.map(({ task, field }) =>
        `found no value for ${task}.${field} that fits both its type and its use; give it a stub`
      ),
    ],
  };
}

function compiled(plan: Plan, { params }: RehearseOptions): Plan {
  if (params) throw new UserError("the workflow is already compiled, so it takes no params");
  validateWorkflow(plan);
  return loopWorkflow(plan);
}

async function setStage(graph: Graph, stubs: StubTable): Promise<Stage> {
  const readers = tabulateReaders(graph);
  const outputs = await Outputs.make(graph, readers, stubs);
  for (const task of graph.order.filter(({ over, name }) => over && stubs.has(name))) {
    const items = await outputs.itemsOf(task);
    const stray = stubbedSteps(stubs, task.name).find((item) => !items.includes(item));
    if (stray === undefined) continue;
    const list = `${task.over!.task}.${task.over!.field}`;
    const hint = didYouMean(stray, items) || "; stub that list too";
    throw new UserError(
      `the stub "${task.name}[${stray}]" is for an item that ${list} does not hold${hint}`,
    );
  }
  return { graph, readers, stubs, outputs };
}
