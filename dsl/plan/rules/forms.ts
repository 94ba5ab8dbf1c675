// The forms that names, lists and numbers take.

import { quote, refuse } from "../rule_error.ts";
import type { Task } from "../types.ts";
import { didYouMean } from "../../suggest.ts";

export function firstRepeat(items: readonly string[]): string | undefined {
  const seen = new Set<string>();
  for (const item of items) {
    if (seen.has(item)) return item;
    seen.add(item);
  }
}

/** `unknown task "x"`, with any name that it may be a misspelling of. */
export function unknownTask(name: string, known: Iterable<string>): string {
  return `unknown task ${quote(name)}${didYouMean(name, known)}`;
}

export function checkDistinct(task: Task, keyword: string, items: readonly string[]): void {
  const repeat = firstRepeat(items);
  if (repeat !== undefined) refuse(task, keyword, `${keyword} lists ${quote(repeat)} twice`);
}

/** `what` says whose they are, as in `the field name`. */
export function checkIdentifiers(task: Task, keyword: string, what: string, names: string[]): void {
  const bad = names.find((name) => !/^\w{1,64}$/.test(name));
  if (bad !== undefined) {
    refuse(task, keyword, `${what} ${quote(bad)} must be 1 to 64 letters, digits or underscores`);
  }
  const repeat = firstRepeat(names);
  if (repeat !== undefined) refuse(task, keyword, `${what} ${quote(repeat)} is repeated`);
}

export function checkRange(
  task: Task,
  keyword: string,
  value: number | undefined,
  [low, high]: [number, number],
): void {
  if (value === undefined || (value >= low && value <= high)) return;
  refuse(task, keyword, `${keyword} must be from ${low} to ${high}, not ${value}`);
}

/** Text that goes to a child process, where a NUL cannot follow. */
export function checkText(task: Task, keyword: string, text: string | undefined): void {
  if (text?.trim() === "") refuse(task, keyword, `${keyword} must not be blank`);
  if (text?.includes("\0")) refuse(task, keyword, `${keyword} must not hold a NUL character`);
}

/** Why `path` does not stay inside the folder it is relative to, if it does not. */
export function pathProblem(path: string): string | undefined {
  const parts = path.split("/");
  if (path.startsWith("/")) return "is absolute";
  if (parts.includes("..")) return 'holds ".."';
  if (path.includes("\0")) return "holds a NUL character";
  return parts.every((part) => part.trim() === "" || part === ".") ? "is empty" : undefined;
}
