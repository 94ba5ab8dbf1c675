// Everything the journal can hold. These shapes are a stored format: add fields, never change them.

import { isObject, type Json, type JsonObject, tryParseJson } from "../../dsl/json.ts";
import type { Join, Option } from "../../dsl/plan/types.ts";
import type { AgentEvent } from "./agent_events.ts";
import type { LoopEvent, LoopSettings } from "./loop_events.ts";
import type { Blocked } from "./blocked.ts";

export type Lane = "playbook" | "scored" | "task";

export type Status =
  | "pass"
  | "fail"
  | "transport"
  | "skipped"
  | "not_taken"
  | "blocked"
  | "truncated";

export type Ceiling = "budget_ceiling" | "wall_clock_ceiling";

export type BlockReason =
  | "dependency_did_not_pass"
  | "required_task_failed"
  | "staging_refused"
  | Ceiling;

/** Which execution of a graph an event belongs to. A playbook has one: iteration 0, candidate 0. */
export interface PlanId {
  iter: number;
  candidate: number;
}

/** A task, one instance of it, or one round of it. */
export interface StepRef {
  node: string;
  key?: string;
  round?: number;
}

/** `task` is the step's row name: `node`, then any `[key]`, then any `[round-N]`. */
export interface StepId extends PlanId, StepRef {
  task: string;
}

export interface RunStarted {
  kind: "run_started";
  run_id: string;
  /** What its launcher calls it. */
  run_name?: string;
  lane: Lane;
  version: string;
  manifest?: string;
  workspace?: string;
  /** The workspace's commit when the run began. */
  base?: string;
  /** The parameters as the launcher wrote them. */
  params: Record<string, string>;
  /** Covers what a resume must not change. */
  pack_digest?: string;
  /** What a resume takes over unless it is told otherwise. */
  variant?: string;
  capabilities?: string[];
  overrides?: Record<string, string | undefined>;
  /** Whether the agent and its code run in a sandbox, in words. */
  confinement?: string;
  max_cost?: number;
  max_secs?: number;
  /** The state folder of the run that this one reruns, and the tasks named to run again. */
  rerun_of?: string;
  rerun_from?: string[];
  loop?: LoopSettings;
}

/** A task as views need it. What is unset is `""`, 0 or empty. */
export interface AdmittedTask {
  name: string;
  kind: string;
  depends_on: string[];
  session: string;
  needs: string;
  required: boolean;
  isolated: boolean;
  join: Join;
  stage: "iteration" | "epilogue";
  over: string;
  max_fanout: number;
  when: string;
  keyed: string[];
  revise: string[];
  max_rounds: number;
  /** On the task that decides a loop. Older journals lack these. */
  loop?: string[];
  again?: string;
  loop_rounds?: number;
  emits: { field: string; type?: Json }[];
  emits_files: string[];
  timeout: string;
  history_depth: number;
  /** A digest of the compiled task and of its dependencies' digests. */
  definition: string;
  /** Digests of the pack files that its command names. */
  pack_files?: { path: string; digest: string }[];
}

export interface PlanAdmitted extends PlanId {
  kind: "plan_admitted";
  plan_version: 1;
  reason: string;
  budget_usd: number;
  history_record: string;
  result: string;
  params: JsonObject;
  /** In the order they are scheduled. */
  tasks: AdmittedTask[];
}

export interface TaskStarted extends StepId {
  kind: "task_started";
  attempt: number;
  /** An agent turn: it counts against the cost ceiling while it runs. */
  paid?: true;
}

/** An attempt died on transport, and the step may try again. */
export interface TaskRetry extends StepId {
  kind: "task_retry";
  attempt: number;
  transport: string;
  note: string;
  /** The step has used its one wait for a quota to reset. */
  waited?: true;
}

/** A step waits: for a quota `until` then, or else for an answer, which it does with no process. */
export interface TaskWaiting extends StepId {
  kind: "task_waiting";
  note: string;
  until?: number;
  /** The answer is for a run that it called, so every resume tries the step again. */
  elsewhere?: true;
}

export interface GateQuestion {
  id: string;
  ask: string;
  options: Option[];
  multiple: boolean;
}

/** A human gate has opened. Its evidence is in the state folder. */
export interface DecisionWait extends StepId {
  kind: "decision_wait";
  request: string;
  evidence_digest: string;
  expires_at: string | null;
  questions: GateQuestion[];
}

/** What an isolated task left in its tree, which began as the commit `base`. */
export interface Edits {
  base: string;
  tree: string;
}

/** An isolated step has passed. It gets its row once its edits are merged. */
export interface TaskEdited extends Omit<TaskResult, "kind"> {
  kind: "task_edited";
  edits: Edits;
}

export interface Repair {
  label: string;
  round: number;
  of: number;
  cost_usd: number;
  notes: string[];
}

/** What became of a step, whether it ran or the scheduler settled it. */
export interface Settlement {
  status: Status;
  note: string;
  output?: Json;
  blocked?: { reason: BlockReason; task?: string };
  /** What failed, for the status `transport`. */
  transport?: string;
  /** The ceiling that refused or ended it. A resume with a higher one runs it again. */
  ceiling?: Ceiling;
  /** It asked for the run to end early. */
  complete?: { reason?: string };
  /** On a mapped task's own row: its items, in order. */
  keys?: string[];
  /** The declared files that were kept. */
  files?: string[];
  /** The workspace's commit afterwards. */
  commit?: string;
  /** The workspace's files afterwards, where tasks make no commits. */
  tree?: string;
  /** A round's edits, which later rounds of the same item go on from. */
  edits?: Edits;
  /** The ref that holds a draft which was taken out of the tree. */
  draft?: string;
  metric?: number;
  links?: string[];
  agent?: { harness?: string; model?: string; session?: string; turns?: number };
  repairs?: Repair[];
  cost_unknown?: true;
  /** Calls for a person's attention even if the task is advisory. */
  warning?: string;
  /** The run that did the work, and what it cost there. */
  reused_from?: string;
  reused_usd?: number;
}

export interface TaskResult extends StepId, Settlement {
  kind: "task_result";
  plan_version: 1;
  task_kind: string;
  attempts: number;
  cost_usd: number;
  secs: number;
}

/** The run's spend is the sum of these, so a turn that never finishes still counts. */
export interface Spend extends Partial<StepId> {
  kind: "spend";
  usd: number;
}

export interface Shutdown {
  kind: "shutdown";
  outcome: string;
  reason: string;
  /** A playbook's verdict. Absent if it stopped before reaching one. */
  valid?: boolean;
  /** For `waiting`: when the wait ends by itself. Absent if only a person can end it. */
  until?: number;
}

/** What a rerun takes over from its parent, and why the rest runs again. */
export interface RerunPlan {
  parent: string;
  reused: { task: string; cost_usd: number }[];
  rerun: { task: string; reason: string }[];
  reused_usd: number;
}

export interface HistoryEntry {
  task: string;
  status: Status;
  output: Json;
}

export type EventBody =
  | RunStarted
  | PlanAdmitted
  | TaskStarted
  | TaskRetry
  | TaskWaiting
  | DecisionWait
  | TaskEdited
  | TaskResult
  | Spend
  | Shutdown
  | LoopEvent
  | { kind: "limits"; max_cost?: number; max_secs?: number }
  | { kind: "task_answered"; task: string; answer: Json } & PlanId
  | { kind: "call_dispatched"; alias: string; handle: string } & StepId
  /** Its workspace was made anew, where each of `commits` has another id. */
  | { kind: "rebuilt"; manifest: string; workspace: string; commits: Record<string, string> }
    & PlanId
  /** With `unattended`, nobody chose to resume, so a pause or a request to stop still holds. */
  | { kind: "recovery"; class: string; iter: number; detail: string; unattended?: true }
  | { kind: "reopened"; tasks: string[] } & PlanId
  | { kind: "agent"; event: AgentEvent } & Partial<StepId>
  /** The run that a call started has its quota again. */
  | ({ kind: "task_waited" } & StepId)
  | { kind: "agent_session"; session: string; action: "started" | "resumed"; turn: number }
  | { kind: "rerun" } & RerunPlan
  /** With `key`, it says why that input was turned down. */
  | { kind: "note"; msg: string; key?: string }
  | ({ kind: "blocked" } & Blocked)
  | { kind: "history_entry"; entry: HistoryEntry }
  | { kind: "output_written"; output_kind: string; tool: string; target?: string }
  | { kind: "output_refused"; output_kind: string; bound: string; tool: string; detail: string };

/** `ts` is in milliseconds since the epoch. */
export type JournalEvent = EventBody & { v: 1; ts: number };

export function rowName({ node, key, round }: StepRef): string {
  const instance = key === undefined ? node : `${node}[${key}]`;
  return round === undefined ? instance : `${instance}[round-${round}]`;
}

/** What a step calls itself: the same in every round. */
export function instanceName({ node, key }: StepRef): string {
  return rowName({ node, key });
}

/** The event on one line of a journal, or nothing if the line is torn or is no event. */
export function parseEvent(line: string): JournalEvent | undefined {
  const value = tryParseJson(line);
  if (isObject(value) && typeof value.kind === "string") return value as unknown as JournalEvent;
}
