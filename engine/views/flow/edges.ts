import type { FlowTask } from "./types.ts";
import { statusLook } from "./wording.ts";

/** Between positions in the list of tasks. A `revise` edge runs back from a reviewer, or round a loop. */
export interface Edge {
  from: number;
  to: number;
  label: string;
  revise?: true;
}

export function listEdges(tasks: FlowTask[]): Edge[] {
  const positions = new Map(tasks.map(({ name }, at) => [name, at]));
  const known = (names: string[]) => names.filter((name) => positions.has(name));
  const end = tasks.findLastIndex(({ stage }) => stage !== "epilogue");
  return tasks.flatMap(({ depends_on, when, revise, loop = [], again = "", stage }, at): Edge[] => [
    ...stage === "epilogue" && depends_on.length === 0 && end >= 0
      ? [{ from: end, to: at, label: "epilogue" }]
      : [],
    ...known(depends_on).map((name) => ({
      from: positions.get(name)!,
      to: at,
      label: when.startsWith(`${name}.`) ? conditionText(when.slice(name.length + 1)) : "",
    })),
    ...known(revise).map((name): Edge => (
      { from: at, to: positions.get(name)!, label: "revise", revise: true }
    )),
    ...known(loop).map((name) => positions.get(name)!).sort((a, b) => a - b).slice(0, 1)
      .map((to): Edge => ({
        from: at,
        to,
        label: `again on ${conditionText(again.split(".").at(-1)!)}`,
        revise: true,
      })),
  ]);
}

export function isUntaken({ from, to, revise }: Edge, tasks: FlowTask[]): boolean {
  if (revise) {
    return tasks[from].status !== "pending" && !tasks[from].steps.some(({ round }) => round === 2);
  }
  return [from, to].some((at) => statusLook(tasks[at].status).tone === "idle");
}

/** From the journal's `team in a|b`. */
function conditionText(condition: string): string {
  return condition.replace(" in ", ": ").replace(/\*$/, "any option").replaceAll("|", " or ");
}
