// The compiled form. Key order is part of the format: definition digests hash it.

import { formatDuration } from "../duration.ts";
import { defined, type Json, type JsonObject, objectOf } from "../json.ts";
import { sortedBy } from "../sorted_by.ts";
import type { EmittedField, FieldRef, Option, Question, Task, Workflow } from "./types.ts";

export function workflowToJson(workflow: Workflow): string {
  return `${JSON.stringify(workflowToWire(workflow), null, 2)}\n`;
}

export function workflowToWire({ type, result, historyRecord, tasks }: Workflow): JsonObject {
  return defined({
    type,
    result: result ?? null,
    history_record: historyRecord,
    task: tasks.map(taskToWire),
  });
}

export function taskToWire(task: Task): JsonObject {
  const { when, revise } = task;
  return defined({
    name: task.name,
    kind: task.kind,
    ...kindKeys(task),
    depends_on: task.dependsOn,
    session: task.session,
    needs: task.needs,
    required: task.required,
    isolation: task.isolated ? "worktree" : null,
    join: task.join,
    stage: task.stage === "epilogue" ? task.stage : undefined,
    emits: emitsToWire(task.emits),
    emits_files: ifAny(task.emitsFiles.map(({ path, schema }) => schema ? { path, schema } : path)),
    over: task.over && refToWire(task.over),
    max_fanout: task.maxFanout,
    keyed: ifAny(task.keyed.map(refToWire)),
    when: when && defined({
      task: when.task,
      question: when.question,
      is: when.is,
      any_option: when.anyOption || undefined,
    }),
    revise: revise && { tasks: revise.tasks, max_rounds: revise.maxRounds },
    timeout: task.timeoutSecs === undefined ? undefined : formatDuration(task.timeoutSecs),
    history: task.history,
    repair: task.kind === "agent" && task.repair > 0 ? task.repair : undefined,
    optional: ifAny(task.optional),
  });
}

function kindKeys(task: Task): Record<string, Json | undefined> {
  switch (task.kind) {
    case "agent": {
      const { prompt, harness = null, model = null, effort = null, sandbox } = task;
      return { prompt, harness, model, effort, sandbox };
    }
    case "command":
      return { command: task.command };
    case "evaluate": {
      const { command, threshold = null, direction = null } = task;
      return { command, threshold, direction };
    }
    case "top_k":
      return { k: task.k, direction: task.direction };
    case "route": {
      const { decider } = task;
      return {
        questions: objectOf(task.questions.map((q) => [q.id, questionToWire(q)])),
        decider: decider.kind === "output" ? { kind: "output", task: decider.task } : defined({
          kind: "model",
          min_confidence: decider.minConfidence,
          files: ifAny(decider.files),
        }),
      };
    }
    case "report": {
      const { template, result = null, severityField = null } = task;
      return { destination: { slack: {} }, template, result, severity_field: severityField };
    }
    case "engine":
      return { op: task.op, source: task.source ?? null, tiebreak: task.tiebreak ?? null };
  }
}

function emitsToWire(emits: EmittedField[]): Json | undefined {
  if (emits.every(({ type }) => type === undefined)) return ifAny(emits.map(({ field }) => field));
  return objectOf(sortedBy(emits, ({ field }) => field).map((e) => [e.field, e.type ?? null]));
}

function questionToWire(question: Question): JsonObject {
  const list = (options: Option[]) =>
    options.map(({ label, description }) => defined({ label, description }));
  return defined({
    instructions: question.instructions,
    type: question.type,
    options: question.type === "choice" ? list(question.options) : undefined,
    levels: question.type === "score" ? list(question.levels) : undefined,
    options_from: question.type === "dynamic_choice" ? refToWire(question.optionsFrom) : undefined,
    drop: ifAny(question.drop),
  });
}

function refToWire({ task, field }: FieldRef): JsonObject {
  return { task, field };
}

function ifAny<T>(list: T[]): T[] | undefined {
  return list.length > 0 ? list : undefined;
}
