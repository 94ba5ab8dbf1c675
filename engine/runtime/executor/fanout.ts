// A mapped task: one instance for each item of its list, then one row that sums them up.

import { fieldOf, type Json, numberOf, objectOf } from "../../../dsl/json.ts";
import type { Task } from "../../../dsl/plan/mod.ts";
import { rowName, type Settlement } from "../../journal/events.ts";
import { isAcceptable, type Row } from "../../journal/plan_state.ts";
import { clip } from "../../base/text/format.ts";
import { advance, hasSlot, obstacle } from "./advance.ts";
import { earlyCompletion, type Settle, type Step, sumRows, type View } from "./steps.ts";

const MAX_KEY_LENGTH = 200;

export function advanceFanout(view: View, task: Task): Step | undefined {
  const ref = { node: task.name };
  const keys = (view.plan.begun.has(task.name) ? undefined : obstacle(view, task, ref)) ??
    mappedKeys(view, task);
  if (!Array.isArray(keys)) return { action: "settle", task, ref, settlement: keys };

  let waits = false;
  for (const key of keys) {
    if (view.plan.rows.has(rowName({ ...ref, key }))) continue;
    const step = advance(view, task, { ...ref, key });
    if (step || !hasSlot(view, task)) return step;
    waits = true;
  }
  return waits ? undefined : foldStep(view, task, keys);
}

/** The row that sums up a task whose instances all have theirs. */
export function foldStep(view: View, task: Task, keys: string[]): Settle {
  const ref = { node: task.name };
  const rows = keys.map((key) => view.plan.rows.get(rowName({ ...ref, key }))!);
  const settlement = foldInstances(view, task, keys, rows);
  return { action: "settle", task, ref, settlement, totals: sumRows(rows) };
}

/** The keys to map over, or the task's settlement if its producer gave no usable list. */
export function mappedKeys(view: View, task: Task): string[] | Settlement {
  const { task: producer, field } = task.over!;
  const source = `${producer}.${field}`;
  const fail = (problem: string): Settlement => ({ status: "fail", note: `${source} ${problem}` });
  const row = view.plan.rows.get(producer)!;
  if (row.status === "not_taken") return { status: "not_taken", note: `${producer} was not taken` };
  if (row.status !== "pass") return fail(`has no items, because ${producer} did not pass`);

  const list = fieldOf(row.output, field);
  if (!Array.isArray(list)) return fail("is not a list");
  if (list.length > task.maxFanout!) {
    const failure = fail(`has ${list.length} items, over its max of ${task.maxFanout}; none ran`);
    return { ...failure, warning: `${task.name}: ${failure.note}` };
  }
  const keys = new Set<string>();
  for (const item of list) {
    const key = instanceKey(item);
    if (key !== undefined && !keys.has(key)) {
      keys.add(key);
      continue;
    }
    const shown = clip(JSON.stringify(item), 60);
    return fail(
      key === undefined
        ? `holds ${shown}; an item is an integer, or 1-${MAX_KEY_LENGTH} characters without brackets`
        : `holds ${shown} twice`,
    );
  }
  return [...keys];
}

function instanceKey(item: Json): string | undefined {
  if (Number.isInteger(numberOf(item))) return JSON.stringify(item);
  const usable = typeof item === "string" && item.length <= MAX_KEY_LENGTH &&
    /^[^[\]\0]+$/.test(item);
  return usable ? item : undefined;
}

function foldInstances(view: View, task: Task, keys: string[], rows: Row[]): Settlement {
  const passed = rows.filter((row) => row.status === "pass");
  const failed = rows.filter((row) => !isAcceptable(row.status));
  const names = clip(failed.map((row) => row.key).join(", "), 300);
  return {
    status: failed.length === 0 ? "pass" : "fail",
    note: failed.length === 0
      ? ""
      : `${failed.length} of ${rows.length} instances failed: ${names}`,
    output: {
      instances: rows.length,
      passed: passed.length,
      failed: failed.length,
      not_taken: rows.length - passed.length - failed.length,
      outputs: objectOf(passed.map((row) => [row.key!, row.output ?? null])),
    },
    keys,
    ceiling: failed.some((row) => row.ceiling || row.blocked) ? view.plan.ceiling : undefined,
    warning: rows.find((row) => row.warning)?.warning,
    complete: passed.map((row) => earlyCompletion(view.graph, task, row)).find(Boolean),
    cost_unknown: rows.some((row) => row.cost_unknown) || undefined,
  };
}
