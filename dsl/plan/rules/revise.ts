import { didYouMean } from "../../suggest.ts";
import type { Graph } from "../graph.ts";
import { LIMITS } from "../limits.ts";
import { quote, refuse } from "../rule_error.ts";
import type { Task } from "../types.ts";
import { checkDistinct, checkRange } from "./forms.ts";

export function checkReviseLoops(graph: Graph): void {
  const reviewerOf = new Map<string, string>();
  for (const reviewer of graph.order) {
    if (!reviewer.revise) continue;
    const { tasks: targets, maxRounds } = reviewer.revise;
    checkRange(reviewer, "max_rounds", maxRounds, [LIMITS.minRounds, LIMITS.maxRounds]);
    if (targets.length === 0) refuse(reviewer, "revise", "revise must name at least one task");
    checkDistinct(reviewer, "revise", targets);
    const body = [...targets.map((name) => targetOf(graph, reviewer, name)), reviewer];
    for (const member of body) {
      const problem = memberProblem(member, reviewerOf.get(member.name));
      if (problem) refuse(reviewer, "revise", `${quote(member.name)} ${problem}`);
      reviewerOf.set(member.name, reviewer.name);
    }
    checkNoGaps(graph, reviewer, body);
  }
}

function targetOf(graph: Graph, reviewer: Task, name: string): Task {
  const fail = (reason: string) => refuse(reviewer, "revise", reason);
  const target = graph.find(name) ??
    fail(`revises unknown task ${quote(name)}${didYouMean(name, graph.names())}`);
  if (target === reviewer) fail("a reviewer cannot revise itself");
  if (!graph.isAncestor(name, reviewer.name)) {
    fail(
      `revises ${quote(name)}, which is not its ancestor; a reviewer must depend on its targets`,
    );
  }
  return target;
}

function memberProblem(member: Task, otherReviewer: string | undefined): string | undefined {
  if (!["agent", "command", "evaluate"].includes(member.kind)) {
    return `is of kind ${member.kind}; a revise loop holds only agent, command and evaluate tasks`;
  }
  if (member.over) return "is mapped with over, and a revise loop cannot hold a fan-out";
  if (otherReviewer === member.name) return "is a reviewer itself; loops cannot nest or chain";
  if (otherReviewer !== undefined) {
    return `is already in the revise loop of ${quote(otherReviewer)}; a task can be in only one`;
  }
}

/** A path that leaves the body and returns must return through a dependency from outside it. */
function checkNoGaps(graph: Graph, reviewer: Task, body: Task[]): void {
  const inside = new Set(body.map(({ name }) => name));
  const outside = new Set(body.flatMap((task) => task.dependsOn)).difference(inside);
  // Whatever a later member reaches, the members that start the body reach too.
  const starts = body.filter((task) => !task.dependsOn.some((name) => inside.has(name)));
  for (const name of outside) {
    const start = starts.find((task) => graph.isAncestor(task.name, name));
    if (!start) continue;
    refuse(
      reviewer,
      "revise",
      `${quote(name)} lies between ${quote(start.name)} and its reviewer, and would go stale; ` +
        "add it to revise",
    );
  }
}
