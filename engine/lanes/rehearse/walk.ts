// One pass through the real scheduler, with a journal that is kept in memory.

import { setImmediate } from "node:timers/promises";
import { fieldOf, objectOf } from "../../../dsl/json.ts";
import type { Plan } from "../../../dsl/plan/mod.ts";
import { executePlan, type Graph, planVerdict } from "../../runtime/executor/mod.ts";
import { Journal } from "../../journal/log.ts";
import type { PlanState } from "../../journal/plan_state.ts";
import { Processes } from "../../base/process/mod.ts";
import { type Choose, RehearsalRunner, type Stage } from "./runner.ts";
import type { RehearsedPath, RehearseOptions } from "./types.ts";

export type WalkOptions = Pick<RehearseOptions, "onEvent" | "signal">;

export function isLoop({ type, tasks }: Plan): boolean {
  return type === "autoresearch" || tasks.some(({ kind }) => kind === "engine");
}

export async function walk(
  stage: Stage,
  choose: Choose,
  { onEvent, signal }: WalkOptions,
): Promise<RehearsedPath> {
  // A walk never waits for anything, so without this no timer or signal would get its turn.
  await setImmediate();
  signal?.throwIfAborted();
  const { graph } = stage;
  const journal = new Journal();
  if (onEvent) journal.subscribe(onEvent);
  const host = { journal, processes: new Processes({ env: {} }), env: {} };
  const plan = await executePlan(graph, {
    journal,
    runner: new RehearsalRunner(stage, choose, host),
    inLoop: isLoop(graph.plan),
    wait: () => Promise.resolve(),
    signal,
  });
  signal?.throwIfAborted();

  const { valid, reason } = planVerdict(journal.state, plan);
  const rows = [...plan.rows.values()];
  const result = plan.rows.get(plan.admitted.result);
  return {
    answers: givenAnswers(graph, plan),
    reviews: objectOf(
      rows.filter((row) => row.round && row.attempts > 0 && graph.tasks.get(row.node)!.revise)
        .map(({ node, status, round }) => [node, { accepted: status === "pass", round: round! }]),
    ),
    rounds: objectOf(
      rows.filter((row) => row.round && row.attempts > 0 && graph.tasks.get(row.node)!.loop)
        .map(({ node, round }) => [node, round!]),
    ),
    valid,
    reason,
    note: plan.failure && plan.rows.get(plan.failure.task)!.note,
    ran: [...new Set(rows.filter((row) => row.startedAt !== undefined).map(({ node }) => node))],
    statuses: objectOf(rows.map(({ task, status }) => [task, status])),
    result: result?.status === "pass" ? result.output : undefined,
  };
}

function givenAnswers(graph: Graph, { rows }: PlanState): Record<string, string> {
  const decisions = rows.values()
    .filter((row) => row.task_kind === "route" && row.status === "pass" && !row.keys);
  return objectOf([...Map.groupBy(decisions, ({ node }) => node)].flatMap(([node, instances]) => {
    const route = graph.tasks.get(node)!;
    return (route.kind === "route" ? route.questions : []).flatMap(({ id }) => {
      const labels = instances.map(({ output }) => {
        const answer = fieldOf(output, id);
        return [fieldOf(answer, "labels") ?? fieldOf(answer, "label") ?? answer].flat().join(
          " and ",
        );
      });
      return new Set(labels).size === 1
        ? [[`${node}.${id}`, labels[0]] as const]
        : instances.map(({ task }, index) => [`${task}.${id}`, labels[index]] as const);
    });
  }));
}
