import { refuse } from "./rule_error.ts";
import { type EngineOp, type EngineTask, type Task, taskDefaults, type Workflow } from "./types.ts";

const OWN_NAMES = ["propose", "apply", "measure", "decide"];

/** Propose, the extras, apply, measure, decide. */
export function defaultAutoresearch(extras: Task[]): Workflow {
  const clash = extras.find(({ name }) => OWN_NAMES.includes(name));
  if (clash) refuse(clash, "name", "the default loop has a task of this name; choose another");
  const spliced = extras.map((task) =>
    task.stage === "iteration" && task.dependsOn.length === 0
      ? { ...task, dependsOn: ["propose"] }
      : task
  );
  const before = [operation("propose", []), ...spliced];
  const dependedOn = new Set(before.flatMap((task) => task.dependsOn));
  const ends = before.filter(({ name, stage }) => stage === "iteration" && !dependedOn.has(name));
  const tasks = [
    ...before,
    operation("apply", ends.map(({ name }) => name)),
    operation("measure", ["apply"]),
    { ...operation("decide", ["measure"]), source: "measure" },
  ];
  return { type: "autoresearch", tasks, result: "decide", params: {} };
}

/** Whether the workflow only lists extras for the default loop. */
export function isSplice({ type, tasks, result }: Workflow): boolean {
  return type === "autoresearch" && result === undefined &&
    tasks.every(({ kind }) => kind !== "engine");
}

/** The graph that one iteration runs: as authored, or the default loop around any extras. */
export function loopWorkflow(workflow?: Workflow): Workflow {
  if (workflow && !isSplice(workflow)) return workflow;
  return {
    ...workflow,
    ...defaultAutoresearch(workflow?.tasks ?? []),
    params: workflow?.params ?? {},
  };
}

function operation(op: EngineOp, dependsOn: string[]): EngineTask {
  return { ...taskDefaults(op), kind: "engine", op, dependsOn };
}
