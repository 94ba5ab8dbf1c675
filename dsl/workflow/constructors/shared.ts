// The keywords that several constructors take, and the part of a task that they fill.

import { LIMITS } from "../../plan/limits.ts";
import { quote } from "../../plan/rule_error.ts";
import {
  type EmittedField,
  type EmittedFile,
  FIELD_TYPES,
  JOINS,
  type Task,
  type TaskBase,
  taskDefaults,
} from "../../plan/types.ts";
import { sortedBy } from "../../sorted_by.ts";
import type { Call } from "../../starlark/mod.ts";
import * as t from "../argument_types.ts";
import { type Arguments, older, optional, preset, required } from "../bind.ts";
import type { Compilation } from "../compilation.ts";
import { ConditionValue, FieldValue, TaskValue } from "../values.ts";

const schema = { ...t.madeBy<{ schema: string }>("schema"), name: "schema_file()" };
const fieldType = t.either(t.either(t.oneOf(FIELD_TYPES), t.listOf(t.text)), schema, "field type");

export const emits: t.Type<EmittedField[]> = t.either(
  t.listOf(t.mapped(t.text, (field) => ({ field }))),
  t.mapped(
    t.dictOf(fieldType),
    (entries) => sortedBy(entries.map(([field, type]) => ({ field, type })), ({ field }) => field),
  ),
  "list or dict",
);

export const emitsFiles: t.Type<EmittedFile[]> = t.either(
  t.listOf(t.mapped(t.text, (path) => ({ path }))),
  t.mapped(
    t.dictOf(t.either(schema, t.none)),
    (entries) => entries.map(([path, given]) => ({ path, ...given || {} })),
  ),
  "list or dict",
);

export const dependencies = t.listOf(
  t.either(t.taskName, t.madeBy<{ name: string } | true>("optional", "others"), "task"),
);

export interface Each {
  list: FieldValue;
  max: number;
}

export const NAME = {
  name: required(t.text, "Unique in the workflow, not blank, and without `[` or `]`."),
};

export const DEPENDS_ON = {
  depends_on: preset(
    dependencies,
    [],
    "Tasks that settle first. An entry may be `optional(task)` or `others()`.",
  ),
};

export const REQUIRED = {
  required: preset(t.flag, true, "`False` makes it advisory: its failure leaves the run valid."),
};

/** For everything that can branch and fan out: work tasks and routes. */
export const FLOW = {
  ...DEPENDS_ON,
  ...REQUIRED,
  join: preset(t.oneOf(JOINS), "all", "Start when all dependencies passed, any did, or all ended."),
  stage: preset(
    t.oneOf(["iteration", "epilogue"] as const),
    "iteration",
    "The main graph, or after it.",
  ),
  over: optional(
    t.formerly(t.madeBy<Each>("each"), t.field),
    "Run one instance for each item of another task's list.",
  ),
  max_fanout: older(t.integer, "over = each(task.field, max = n)"),
  keyed: preset(
    t.listOf(t.field),
    [],
    "With `over`: objects of which an instance gets only its entry.",
  ),
  when: optional(
    t.condition,
    "Run only if this question or field is true, or `.any_of(labels)`, or `.otherwise()`.",
  ),
  answers: older(t.some(t.text), "when = route.question.any_of(...)"),
  otherwise: older(t.flag, "when = route.question.otherwise()"),
};

export const WORK_KEYWORDS = {
  ...FLOW,
  needs: preset(t.text, "any", "A capability that the run must have."),
  isolated: preset(t.flag, false, "Run in a private clone, in parallel with other isolated tasks."),
  merge: optional(
    t.flag,
    "Playbooks, with `isolated`: bring its edits back. `False` drops them without a warning.",
  ),
  emits: optional(emits, "The fields of a passing output: names, or a dict of name to type."),
  emits_files: optional(
    emitsFiles,
    "Files it writes: paths, or a dict of path to schema or `None`.",
  ),
  timeout: optional(t.duration, "The longest that one attempt may take."),
  revise: optional(
    t.formerly(t.madeBy<NonNullable<TaskBase["revise"]>>("send_back"), t.some(t.taskName)),
    "Playbooks: the tasks to run again when this one fails.",
  ),
  max_rounds: older(t.integer, "revise = send_back(tasks, rounds = n)"),
  history: optional(
    t.integer,
    `Playbooks: how many earlier runs to read, from 1 to ${LIMITS.history}.`,
  ),
};

type SharedArguments = { name: string } & Partial<Arguments<typeof WORK_KEYWORDS>>;
type OwnKeys<T = Task> = T extends Task ? Omit<T, keyof TaskBase> & Partial<TaskBase> : never;

/**
 * Records a task made of the shared keywords in `args` and the keys of its own kind. `reads` are
 * the tasks whose output those keys use.
 */
export function addTask(
  args: SharedArguments,
  own: OwnKeys,
  call: Call,
  compilation: Compilation,
  reads: string[] = [],
): TaskValue {
  const defaults = taskDefaults(args.name);
  const entries = args.depends_on?.filter((entry) => entry !== true) ?? [];
  const listed = entries.map((entry) => typeof entry === "string" ? entry : entry.name);
  const { list, max } = readEach(args, call) ?? {};
  const condition = readCondition(args, call);
  const decider = condition?.field.owner.task;
  const implied = [list, ...args.keyed ?? []].flatMap((field) => field?.ref.task ?? []);
  if (decider?.kind === "route") implied.push(decider.name);
  const needless = implied.find((name) => entries.includes(name));
  if (needless !== undefined) {
    const advice = `${quote(needless)} is a dependency already, through over, keyed or when`;
    compilation.warn(call.keywordSite("depends_on"), `${advice}; leave it out of depends_on`);
  }
  const unlisted = new Set([...implied, ...decider ? [decider.name] : [], ...reads])
    .difference(new Set(listed));
  const task = {
    name: args.name,
    dependsOn: [...listed, ...unlisted],
    optional: entries.filter((entry) => typeof entry !== "string").map(({ name }) => name),
    needs: args.needs ?? defaults.needs,
    required: args.required ?? defaults.required,
    isolated: args.isolated ?? defaults.isolated,
    join: args.join ?? defaults.join,
    stage: args.stage ?? defaults.stage,
    emits: args.emits ?? [],
    emitsFiles: args.emits_files ?? [],
    over: list?.ref,
    maxFanout: max ?? args.max_fanout,
    keyed: args.keyed?.map(({ ref }) => ref) ?? [],
    merge: args.merge,
    revise: readRevise(args, call),
    timeoutSecs: args.timeout,
    history: args.history,
    ...own,
  };
  const value = new TaskValue(task, call);
  value.condition = condition;
  value.afterOthers = args.depends_on?.includes(true) ?? false;
  value.takesDefaults = ["agent", "command", "evaluate", "route"].includes(task.kind) &&
    (call.named.get("required") ?? null) === null;
  return compilation.add(value);
}

function readEach({ over, max_fanout }: SharedArguments, call: Call): Partial<Each> | undefined {
  if (over instanceof FieldValue) return { list: over };
  if (!over || max_fanout === undefined) return over;
  throw call.keywordSite("max_fanout").error("each() has the max already; leave max_fanout out");
}

function readCondition(
  { when, answers, otherwise }: SharedArguments,
  call: Call,
): ConditionValue | undefined {
  const fail = (keyword: string, reason: string) => call.keywordSite(keyword).error(reason);
  const stray = answers ? "answers" : otherwise && "otherwise";
  if (!stray) return when;
  if (!when) throw fail(stray, `${stray} needs when = route.question`);
  if (answers && otherwise) throw fail("otherwise", "give answers or otherwise = True, not both");
  if (when.labels) throw fail(stray, `when says which answers already; leave ${stray} out`);
  return new ConditionValue(when.field, answers ?? "otherwise");
}

function readRevise({ revise, max_rounds }: SharedArguments, call: Call): TaskBase["revise"] {
  if (!Array.isArray(revise)) {
    if (max_rounds === undefined) return revise;
    const reason = revise ? "send_back() has the rounds already" : "max_rounds needs revise";
    throw call.keywordSite("max_rounds").error(reason);
  }
  if (max_rounds !== undefined) return { tasks: revise, maxRounds: max_rounds };
  const range = `${LIMITS.minRounds} to ${LIMITS.maxRounds}`;
  throw call.keywordSite("revise").error(`revise needs send_back(tasks, rounds = ${range})`);
}
