// Runs a task of any kind and holds it to its declarations. Runners add where, and what is kept.

import type { Json } from "../../../dsl/json.ts";
import type { AgentTask, CommandTask, EvaluateTask, Task } from "../../../dsl/plan/mod.ts";
import type { Job, Outcome } from "../executor/mod.ts";
import { runCommand } from "./command.ts";
import { judgeEvaluation, runTopK } from "./scores.ts";
import { emittedLinks, fieldProblems } from "./fields.ts";
import { fileProblems } from "./files.ts";
import type { Host } from "./host.ts";
import { failed } from "./outcomes.ts";
import { runRoute } from "./route/mod.ts";

export type WorkTask = AgentTask | CommandTask | EvaluateTask;

/** The notes on an output that breaks its task's declarations. */
export type Check = (output?: Json) => Promise<string[]>;

/** Whether it runs in a tree. The other kinds are the engine's own. */
export function isWork(task: Task): task is WorkTask {
  return task.kind === "agent" || task.kind === "command" || task.kind === "evaluate";
}

export async function performWork(
  task: WorkTask,
  job: Job,
  host: Host,
  { root, runAgent }: { root: string; runAgent(task: AgentTask, check: Check): Promise<Outcome> },
): Promise<Outcome> {
  const check: Check = async (output) => [
    ...await fieldProblems(task.emits, output),
    ...await fileProblems(task.emitsFiles, root),
  ];
  let outcome = task.kind === "agent"
    ? await runAgent(task, check)
    : await runCommand(task.command, job, host, { cwd: root });
  if (task.kind === "evaluate") outcome = judgeEvaluation(task, outcome);
  if (outcome.status !== "pass") return outcome;
  const notes = await check(outcome.output);
  return notes.length > 0
    ? { ...outcome, ...failed(notes.join("; "), outcome.output) }
    : { ...outcome, links: emittedLinks(task.emits, outcome.output) };
}

export async function performEngineTask(
  task: Exclude<Task, WorkTask>,
  job: Job,
  host: Host,
): Promise<Outcome> {
  switch (task.kind) {
    case "top_k":
      return runTopK(task, job);
    case "route":
      return await runRoute(task, job, host);
    case "report":
      return await (await import("./report/mod.ts")).runReport(task, job, host);
    case "call":
      return failed("a call runs only in a playbook: crucible plan run --manifest FILE");
    case "engine":
      return failed(`${task.op} runs only in a research loop: crucible --manifest FILE`);
  }
}
