// What a step is given: its dependencies' outputs, the reserved inputs, and files to stage.

import { isObject, type Json, type JsonObject, objectOf, own } from "../../../dsl/json.ts";
import type { Task } from "../../../dsl/plan/mod.ts";
import { type Edits, rowName, type StepRef } from "../../journal/events.ts";
import type { Row } from "../../journal/plan_state.ts";
import { ancestorsOf, type Rounds } from "./graph.ts";
import { rowSeenBy } from "./joins.ts";
import type { View } from "./steps.ts";
import { planVerdict } from "./verdict.ts";

/** The declared files of one task or instance. */
export interface ProducedFiles {
  node: string;
  key?: string;
  paths: string[];
}

export function stepInputs(view: View, task: Task, ref: StepRef): JsonObject {
  const entries: [string, Json][] = [];
  for (const name of task.dependsOn) {
    const row = rowSeenBy(view, task, ref, name)!;
    const output = row.output === undefined ? undefined : narrowed(task, ref, name, row.output);
    if (task.join === "settled") entries.push([name, settledEntry(view, { ...row, output })]);
    else if (output !== undefined && isVisible(row)) entries.push([name, output]);
  }
  if (task.kind === "command" || task.kind === "evaluate") {
    entries.push(["params", view.graph.plan.params]);
  }
  if (ref.key !== undefined) entries.push(["item", ref.key]);
  const review = lastReview(view, task, ref);
  if (review) {
    entries.push(["revision", {
      round: ref.round!,
      max_rounds: view.graph.loops.get(task.name)!.maxRounds,
      reviewer: review.node,
      review: settledEntry(view, review),
    }]);
  }
  const loop = view.graph.loops.get(task.name);
  if (loop?.decider.loop) {
    const previous = loop.body.flatMap(({ name }) => {
      const row = view.plan.rows.get(rowName({ ...ref, node: name, round: ref.round! - 1 }));
      return row?.status === "pass" ? [[name, row.output ?? null] as const] : [];
    });
    entries.push(["loop", {
      round: ref.round!,
      max_rounds: loop.maxRounds,
      previous: objectOf(previous),
    }]);
  }
  if (seesOutcome(view, task)) {
    entries.push(["outcome", {
      exit: planVerdict(view.run, view.plan).outcome,
      tasks: objectOf(mainRows(view).map((row) => [row.task, settledEntry(view, row)])),
    }]);
  }
  return objectOf(entries);
}

export function inputFiles(view: View, task: Task, ref: StepRef): ProducedFiles[] {
  if (!view.graph.hasFiles) return [];
  const rows: Row[] = [];
  for (const name of ancestorsOf(view.graph, [task])) {
    const withFailures = task.join === "settled" && task.dependsOn.includes(name);
    const row = rowSeenBy(view, task, ref, name);
    if (!row) continue;
    rows.push(...instanceRows(view, row).filter(({ status }) => withFailures || status === "pass"));
  }
  const review = lastReview(view, task, ref);
  if (review) rows.push(review);
  if (seesOutcome(view, task)) {
    rows.push(...mainRows(view).flatMap((row) => instanceRows(view, row)));
  }
  return rows.flatMap(({ node, key, files }) => files?.length ? { node, key, paths: files } : []);
}

function isVisible(row: Row): boolean {
  return row.status === "pass" || row.status === "skipped" || row.keys !== undefined;
}

/** Each `keyed` field of the producer, cut down to this instance's own entry. */
function narrowed(task: Task, { key }: StepRef, producer: string, output: Json): Json {
  const keyed = task.keyed.filter((field) => field.task === producer).map(({ field }) => field);
  if (key === undefined || keyed.length === 0 || !isObject(output)) return output;
  return objectOf(
    Object.entries(output).map(([field, value]) => {
      if (!keyed.includes(field)) return [field, value];
      return [field, isObject(value) ? own(value, key) ?? null : null];
    }),
  );
}

function settledEntry(view: View, row: Row): JsonObject {
  const instances = instanceRows(view, row);
  const entry = {
    status: row.status,
    note: row.note || null,
    output: row.output ?? null,
    files: instances.some(({ files }) => Boolean(files?.length)),
  };
  if (!row.keys) return entry;
  const per_instance = objectOf(instances.map((each) => [each.key!, settledEntry(view, each)]));
  return { ...entry, per_instance };
}

/** A mapped task's instances. Any other row stands for itself. */
function instanceRows(view: View, row: Row): Row[] {
  return row.keys?.map((key) => view.plan.rows.get(rowName({ node: row.node, key }))!) ?? [row];
}

/** The verdict that sent this step back, if one did. */
function lastReview(view: View, task: Task, { key, round = 1 }: StepRef): Row | undefined {
  const reviewer = view.graph.loops.get(task.name)?.decider;
  if (!reviewer?.revise || reviewer === task) return;
  return view.plan.rows.get(rowName({ node: reviewer.name, key, round: round - 1 }));
}

/** What an item's rounds have made of its private tree so far. */
export function privateEdits({ plan }: View, { body }: Rounds, key?: string): Edits | undefined {
  let edits: Edits | undefined;
  for (let round = 1;; round++) {
    for (const { name } of body) {
      const row = plan.rows.get(rowName({ node: name, key, round }));
      if (!row) return edits;
      edits = row.edits ?? edits;
    }
  }
}

function seesOutcome(view: View, task: Task): boolean {
  return task.stage === "epilogue" && !view.inLoop;
}

function mainRows(view: View): Row[] {
  return view.graph.order.filter((task) => task.stage !== "epilogue")
    .flatMap(({ name }) => view.plan.rows.get(name) ?? []);
}
