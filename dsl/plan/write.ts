// The compiled form. Key order is part of the format: definition digests hash it.

import { formatDuration } from "../duration.ts";
import { defined, type Json, type JsonObject, objectOf } from "../json.ts";
import { sortedBy } from "../sorted_by.ts";
import { takesSeveral } from "./queries.ts";
import type {
  Decider,
  Destination,
  EmittedField,
  FieldRef,
  Option,
  Question,
  Task,
  Workflow,
} from "./types.ts";

export function workflowToJson(workflow: Workflow): string {
  return `${JSON.stringify(workflowToWire(workflow), null, 2)}\n`;
}

export function workflowToWire({ type, result, historyRecord, tasks }: Workflow): JsonObject {
  return defined({
    type,
    result,
    history_record: historyRecord,
    task: tasks.map((task) => {
      const { tasks: [only, second] = [], maxRounds = 0 } = task.revise ?? {};
      const wire = taskToWire(task);
      return only && !second ? { ...wire, revise: { task: only, max_rounds: maxRounds } } : wire;
    }),
  });
}

/** What journals hold digests of. It has no shorthands, and must not change between versions. */
export function workflowIdentity({ type, result, historyRecord, tasks }: Workflow): string {
  const whole = { type, result: result ?? null, history_record: historyRecord };
  return `${JSON.stringify({ ...whole, task: tasks.map(taskToWire) }, null, 2)}\n`;
}

export function taskToWire(task: Task): JsonObject {
  const { when, revise, loop } = task;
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
    loop: loop && { body: loop.body, again: defined(loop.again), rounds: loop.rounds },
    timeout: task.timeoutSecs === undefined ? undefined : formatDuration(task.timeoutSecs),
    history: task.history,
    repair: task.kind === "agent" && task.repair > 0 ? task.repair : undefined,
    optional: ifAny(task.optional),
    merge: task.merge,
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
    case "route":
      return {
        questions: objectOf(task.questions.map((q) => [q.id, questionToWire(q)])),
        decider: deciderToWire(task.decider),
      };
    case "report": {
      const { template, result = null, severityField = null } = task;
      const destination = destinationToWire(task.destination);
      return { destination, template, result, severity_field: severityField };
    }
    case "call": {
      const { costUsd, wallClockSecs } = task.budget ?? {};
      return {
        target: defined(objectOf(sortedBy(Object.entries(task.target), ([key]) => key))),
        params: objectOf(task.bindings.map(({ name, from }) => [name, { ...from }])),
        budget: task.budget && defined({ cost_usd: costUsd, wall_clock_secs: wallClockSecs }),
      };
    }
    case "engine":
      return { op: task.op, source: task.source ?? null, tiebreak: task.tiebreak ?? null };
  }
}

function deciderToWire(decider: Decider): JsonObject {
  if (decider.kind === "output") return { kind: "output", task: decider.task };
  if (decider.kind === "human") return defined({ kind: "human", review: decider.review });
  const { minConfidence, files } = decider;
  return defined({ kind: "model", min_confidence: minConfidence, files: ifAny(files) });
}

function destinationToWire(destination: Destination): JsonObject {
  if (destination === "slack") return { slack: {} };
  if ("path" in destination) return { file: { path: destination.path } };
  return { webhook: { url_env: destination.urlEnv, raw: destination.raw } };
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
    source: question.type === "pick" ? refToWire(question.optionsFrom) : undefined,
    multiple: takesSeveral(question) || undefined,
    drop: ifAny(question.drop),
  });
}

function refToWire({ task, field }: FieldRef): JsonObject {
  return { task, field };
}

function ifAny<T>(list: T[]): T[] | undefined {
  return list.length > 0 ? list : undefined;
}
