// A compiled plan in memory: every default filled in, every user-chosen name in a list or a value
// rather than a key. The JSON and TOML forms are written and read beside this file.

import type { Json, JsonObject } from "../json.ts";
import { HARNESS_TABLE, type HarnessName } from "./harnesses.ts";

export const HARNESSES = Object.keys(HARNESS_TABLE) as [HarnessName, ...HarnessName[]];
export const EFFORTS = ["low", "medium", "high", "xhigh", "max"] as const;
export const DIRECTIONS = ["lower", "higher"] as const;
export const JOINS = ["all", "passed", "settled"] as const;
export const WORKFLOW_TYPES = ["autoresearch", "custom", "playbook"] as const;
export const ENGINE_OPS = [
  "propose",
  "apply",
  "measure",
  "grade",
  "decide",
  "measure_diff",
] as const;
export const FIELD_TYPES = [
  "string",
  "integer",
  "number",
  "boolean",
  "list",
  "object",
  "link",
  "links",
] as const;

export type { HarnessName };
export type Effort = typeof EFFORTS[number];
export type Direction = typeof DIRECTIONS[number];
export type Join = typeof JOINS[number];
export type WorkflowType = typeof WORKFLOW_TYPES[number];
export type EngineOp = typeof ENGINE_OPS[number];

/** The answer every question can have, besides its own labels. */
export const UNCERTAIN = "uncertain";

/** A task graph, as a `workflow(...)` call or a manifest's `[workflow]` declares it. */
export interface Workflow {
  type: WorkflowType;
  /** In declaration order. */
  tasks: Task[];
  result?: string;
  historyRecord?: string;
  /** Every declared parameter with the value bound to it. */
  params: JsonObject;
}

/** A workflow ready to run. A standalone plan file has the type `playbook`. */
export interface Plan extends Workflow {
  budgetUsd?: number;
  reason?: string;
}

export interface FieldRef {
  task: string;
  field: string;
}

/** A named type, a list of allowed labels, or a JSON Schema as text. */
export type FieldType = typeof FIELD_TYPES[number] | string[] | { schema: string };

export interface EmittedField {
  field: string;
  type?: FieldType;
}

export interface EmittedFile {
  path: string;
  /** A JSON Schema as text. */
  schema?: string;
}

/** The route answers that a task runs on. `otherwise` is already expanded into `is`. */
export interface When {
  task: string;
  question: string;
  is: string[];
  /** On a dynamic choice: any answer but `uncertain`. */
  anyOption?: boolean;
}

export interface Option {
  label: string;
  description?: string;
}

export type Question =
  & { id: string; instructions: string; drop: string[] }
  & (
    | { type: "noul" }
    | { type: "choice"; options: Option[]; multiple?: boolean }
    | { type: "score"; levels: Option[] }
    | { type: "dynamic_choice"; optionsFrom: FieldRef; multiple?: boolean }
    | { type: "pick"; optionsFrom: FieldRef; multiple?: boolean }
  );

export type Decider =
  | { kind: "model"; minConfidence: number; files: string[] }
  | { kind: "output"; task: string }
  /** `review` is a template's text. */
  | { kind: "human"; review?: string };

export interface TaskBase {
  name: string;
  dependsOn: string[];
  /** The entries of `dependsOn` that may end `not_taken` without taking this task with them. */
  optional: string[];
  session?: string;
  /** A capability name, or `any`. */
  needs: string;
  required: boolean;
  isolated: boolean;
  join: Join;
  stage: "iteration" | "epilogue";
  emits: EmittedField[];
  emitsFiles: EmittedFile[];
  over?: FieldRef;
  maxFanout?: number;
  keyed: FieldRef[];
  when?: When;
  revise?: { tasks: string[]; maxRounds: number };
  /** On the task whose field decides. Without `is`, the field is a boolean. */
  loop?: { body: string[]; again: { field: string; is?: string[] }; rounds: number };
  /** What becomes of an isolated task's edits. Unset: they are thrown away, and the run says so. */
  merge?: boolean;
  timeoutSecs?: number;
  history?: number;
}

export interface AgentTask extends TaskBase {
  kind: "agent";
  prompt: string;
  harness?: HarnessName;
  model?: string;
  effort?: Effort;
  sandbox?: string;
  repair: number;
}

export interface CommandTask extends TaskBase {
  kind: "command";
  command: string;
}

export interface EvaluateTask extends TaskBase {
  kind: "evaluate";
  command: string;
  threshold?: number;
  direction?: Direction;
}

export interface TopKTask extends TaskBase {
  kind: "top_k";
  k: number;
  direction: Direction;
}

export interface RouteTask extends TaskBase {
  kind: "route";
  /** Sorted by id. */
  questions: Question[];
  decider: Decider;
}

/** A webhook's URL is in the variable `urlEnv`. With `raw`, the template is the whole body. */
export type Destination = "slack" | { path: string } | { urlEnv: string; raw: boolean };

export interface ReportTask extends TaskBase {
  kind: "report";
  destination: Destination;
  /** The template's text. */
  template: string;
  result?: string;
  severityField?: string;
}

export type CallTarget =
  & { alias: string }
  & (
    | { kind: "playbook"; ref: string }
    | { kind: "github_workflow"; repo: string; workflow: string; ref: string; artifact?: string }
  );

/** Where a call's parameter gets its value. `param` is a file parameter of the caller. */
export type Binding =
  | { value: Json }
  | FieldRef
  | { task: string; file: string }
  | { param: string }
  | { item: true };

/** Starts a separate run, whose result is this task's output. */
export interface CallTask extends TaskBase {
  kind: "call";
  target: CallTarget;
  /** Sorted by name. */
  bindings: { name: string; from: Binding }[];
  budget?: { costUsd?: number; wallClockSecs?: number };
}

/** An operation of the research loop. */
export interface EngineTask extends TaskBase {
  kind: "engine";
  op: EngineOp;
  /** For `grade` its score task; for `decide` its measurement. */
  source?: string;
  tiebreak?: string;
}

export type Task =
  | AgentTask
  | CommandTask
  | EvaluateTask
  | TopKTask
  | RouteTask
  | ReportTask
  | CallTask
  | EngineTask;

/** The keys that all kinds share, at their defaults. */
export function taskDefaults(name: string): TaskBase {
  return {
    name,
    dependsOn: [],
    optional: [],
    needs: "any",
    required: true,
    isolated: false,
    join: "all",
    stage: "iteration",
    emits: [],
    emitsFiles: [],
    keyed: [],
  };
}

export const STRATEGIES = ["greedy", "adaptive"] as const;
export type Strategy = typeof STRATEGIES[number];
