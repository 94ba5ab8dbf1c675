import type { Graph } from "../graph.ts";
import { isOperation } from "../queries.ts";
import { quote, refuse } from "../rule_error.ts";
import type { Task } from "../types.ts";

/** Why `name` cannot name a session, if it cannot. */
export function sessionNameProblem(name: string): string | undefined {
  if (/^[\w.-]{1,64}$/.test(name)) return undefined;
  return `the session name ${quote(name)} must be 1 to 64 letters, digits, ".", "_" or "-"`;
}

/** A session is one conversation, so its turns form a chain: each follows the one before. */
export function checkSessions(graph: Graph): void {
  const lastTurns = new Map<string, Task>();
  const sandboxOf = (task: Task) => task.kind === "agent" ? task.sandbox : undefined;
  for (const task of graph.order) {
    const { session } = task;
    if (session === undefined) continue;
    checkTurn(task, session);
    const previous = lastTurns.get(session);

    if (previous) {
      const shares = `shares the session ${quote(session)} with ${quote(previous.name)}`;
      if (!graph.isAncestor(previous.name, task.name)) {
        refuse(task, "session", `${shares}, but there is no dependency path between them`);
      }
      if (sandboxOf(task) !== sandboxOf(previous)) {
        refuse(task, "sandbox", `${shares}, so they must use the same sandbox`);
      }
    }
    lastTurns.set(session, task);
  }
}

function checkTurn(task: Task, session: string): void {
  const problem = sessionNameProblem(session);
  if (problem) refuse(task, "session", problem);
  if (task.kind !== "agent" && !isOperation(task, "propose")) {
    refuse(task, "session", "only agent and propose tasks can have a session");
  }
  if (task.isolated) refuse(task, "isolated", "a task with a session cannot be isolated");
  if (task.over) refuse(task, "over", "a task with a session cannot be mapped with over");
}
