// One task table. Only the types of values are checked here; rules/ checks their meaning.

import { parseDuration } from "../duration.ts";
import { messageOf } from "../errors.ts";
import * as read from "./read_values.ts";
import { sortedBy } from "../sorted_by.ts";
import {
  flag,
  integer,
  listOf,
  number,
  oneOf,
  type Reader,
  reject,
  Table,
  text,
  texts,
} from "./table.ts";
import {
  DIRECTIONS,
  EFFORTS,
  ENGINE_OPS,
  HARNESSES,
  JOINS,
  type Task,
  type TaskBase,
} from "./types.ts";

const SHARED_KEYS = ("name kind depends_on session needs required isolation join stage emits " +
  "emits_files over max_fanout keyed when revise loop merge timeout history optional").split(" ");

const KIND_KEYS: Record<Task["kind"], string[]> = {
  agent: ["prompt", "harness", "model", "effort", "sandbox", "repair"],
  command: ["command"],
  evaluate: ["command", "threshold", "direction"],
  top_k: ["k", "direction"],
  route: ["questions", "decider"],
  report: ["destination", "template", "result", "severity_field"],
  call: ["target", "params", "budget"],
  engine: ["op", "source", "tiebreak"],
};
const KINDS = Object.keys(KIND_KEYS) as Task["kind"][];
const ALL_KEYS = [...SHARED_KEYS, ...Object.values(KIND_KEYS).flat()];

/** Starlark keywords that the compiled form spells differently. */
const KEYWORDS = new Map([["run", "command"], ["isolated", "isolation"]]);

export function readTask(value: unknown, index: number): Task {
  const unnamed = new Table(value, { path: ["task", `#${index + 1}`] });
  const name = unnamed.optional("name", text) ?? unnamed.only(ALL_KEYS).required("name", text);
  const table = new Table(value, { task: name, path: [] });
  const kind = table.optional("kind", oneOf(KINDS)) ??
    table.only(ALL_KEYS, KEYWORDS).required("kind", oneOf(KINDS));
  table.only([...SHARED_KEYS, ...KIND_KEYS[kind]], KEYWORDS);
  return readKind(table, kind, readShared(table, name));
}

function readShared(table: Table, name: string): TaskBase {
  return {
    name,
    dependsOn: table.optional("depends_on", texts) ?? [],
    optional: table.optional("optional", texts) ?? [],
    session: table.optional("session", text),
    needs: table.optional("needs", text) ?? "any",
    required: table.optional("required", flag) ?? true,
    isolated: table.optional("isolation", oneOf(["worktree"])) !== undefined,
    join: table.optional("join", oneOf(JOINS)) ?? "all",
    stage: table.optional("stage", oneOf(["iteration", "epilogue"] as const)) ?? "iteration",
    emits: table.optional("emits", read.emits) ?? [],
    emitsFiles: table.optional("emits_files", listOf(read.emittedFile)) ?? [],
    over: table.optional("over", read.fieldRef),
    maxFanout: table.optional("max_fanout", integer),
    keyed: table.optional("keyed", listOf(read.fieldRef)) ?? [],
    when: table.optional("when", read.when),
    revise: table.optional("revise", read.revise),
    loop: table.optional("loop", read.loop),
    merge: table.optional("merge", flag),
    timeoutSecs: table.optional("timeout", duration),
    history: table.optional("history", integer),
  };
}

function readKind(table: Table, kind: Task["kind"], base: TaskBase): Task {
  const joinOrPassed = () => table.optional("join", oneOf(JOINS)) ?? "passed";
  switch (kind) {
    case "agent":
      return {
        ...base,
        kind,
        prompt: table.required("prompt", text),
        harness: table.optional("harness", oneOf(HARNESSES)),
        model: table.optional("model", text),
        effort: table.optional("effort", oneOf(EFFORTS)),
        sandbox: table.optional("sandbox", text),
        repair: table.optional("repair", integer) ?? 0,
      };
    case "command":
      return { ...base, kind, command: table.required("command", text) };
    case "evaluate":
      return {
        ...base,
        kind,
        command: table.required("command", text),
        threshold: table.optional("threshold", number),
        direction: table.optional("direction", oneOf(DIRECTIONS)),
      };
    case "top_k":
      return {
        ...base,
        kind,
        join: joinOrPassed(),
        k: table.required("k", integer),
        direction: table.required("direction", oneOf(DIRECTIONS)),
      };
    case "route": {
      const decider = table.required("decider", read.decider);
      const questions = sortedBy(table.required("questions", read.questions), ({ id }) => id);
      // Older plans call the decision model's capability `systemone`.
      const decides = decider.kind === "model" && ["any", "systemone"].includes(base.needs);
      const needs = decides ? "decision" : decider.kind === "human" ? "human" : base.needs;
      return { ...base, kind, needs, questions, decider };
    }
    case "report":
      return {
        ...base,
        kind,
        stage: table.optional("stage", oneOf(["epilogue"] as const)) ?? "epilogue",
        destination: table.required("destination", read.destination),
        template: table.required("template", text),
        result: table.optional("result", text),
        severityField: table.optional("severity_field", text),
      };
    case "call":
      return {
        ...base,
        kind,
        target: table.required("target", read.callTarget),
        bindings: table.optional("params", read.bindings) ?? [],
        budget: table.optional("budget", read.callBudget),
      };
    case "engine": {
      const op = table.required("op", oneOf(ENGINE_OPS));
      const implied = op === "decide" && base.dependsOn.length === 1
        ? base.dependsOn[0]
        : undefined;
      return {
        ...base,
        kind,
        op,
        join: op === "grade" ? joinOrPassed() : base.join,
        source: table.optional("source", text) ?? implied,
        tiebreak: table.optional("tiebreak", text),
      };
    }
  }
}

const duration: Reader<number> = (value, place) => {
  const spelled = typeof value === "number" ? String(value) : text(value, place);
  try {
    return parseDuration(spelled);
  } catch (error) {
    reject(place, `is invalid: ${messageOf(error)}`);
  }
};
