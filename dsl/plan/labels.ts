import type { Question, Task } from "./types.ts";

/** A question's own labels, without `uncertain`. A dynamic choice has none until it runs. */
export function labelsOf(question: Question): string[] {
  switch (question.type) {
    case "noul":
      return ["yes", "no"];
    case "choice":
      return question.options.map(({ label }) => label);
    case "score":
      return question.levels.map(({ label }) => label);
    case "dynamic_choice":
      return [];
  }
}

/** Whether both tasks are mapped over the same list, so that their instances pair by key. */
export function isAligned(a: Task, b: Task): boolean {
  return a.over !== undefined && a.over.task === b.over?.task && a.over.field === b.over.field;
}

/** A copy in code-unit order of `key`, which is the same in every locale. */
export function sortedBy<T>(items: Iterable<T>, key: (item: T) => string): T[] {
  return [...items].sort((a, b) => key(a) < key(b) ? -1 : Number(key(a) > key(b)));
}
