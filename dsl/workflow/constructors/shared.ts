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
  type When,
} from "../../plan/types.ts";
import { sortedBy } from "../../sorted_by.ts";
import type { Call } from "../../starlark/mod.ts";
import * as t from "../argument_types.ts";
import { type Arguments, optional, preset, required } from "../bind.ts";
import type { Compilation } from "../compilation.ts";
import { OptionalValue, SchemaValue, TaskValue } from "../values.ts";

const schema = t.mapped(t.instance("schema_file()", SchemaValue), ({ schema }) => ({ schema }));
const fieldType = t.either(t.either(t.oneOf(FIELD_TYPES), t.listOf(t.text)), schema, "field type");

const emits: t.Type<EmittedField[]> = t.either(
  t.listOf(t.mapped(t.text, (field) => ({ field }))),
  t.mapped(
    t.dictOf(fieldType),
    (entries) => sortedBy(entries.map(([field, type]) => ({ field, type })), ({ field }) => field),
  ),
  "list or dict",
);

const emitsFiles: t.Type<EmittedFile[]> = t.either(
  t.listOf(t.mapped(t.text, (path) => ({ path }))),
  t.mapped(
    t.dictOf(t.either(schema, t.none)),
    (entries) => entries.map(([path, given]) => ({ path, ...given || {} })),
  ),
  "list or dict",
);

export const dependencies = t.listOf(t.either(t.taskName, t.instance("", OptionalValue), "task"));

export const NAME = {
  name: required(t.text, "Unique in the workflow, not blank, and without `[` or `]`."),
};

export const DEPENDS_ON = {
  depends_on: preset(
    dependencies,
    [],
    "Tasks that settle first. An entry may be `optional(task)`.",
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
  over: optional(t.field, "Run one instance for each item of a dependency's list."),
  max_fanout: optional(t.integer, `With \`over\`: the most instances, from 1 to ${LIMITS.fanout}.`),
  keyed: preset(
    t.listOf(t.field),
    [],
    "With `over`: objects of which an instance gets only its entry.",
  ),
  when: optional(t.field, "The `route.question` whose answer decides if this task runs."),
  answers: optional(
    t.some(t.text),
    'With `when`: the answers to run on. A noul defaults to `"yes"`.',
  ),
  otherwise: preset(
    t.flag,
    false,
    "With `when`: run on every answer not listed elsewhere or dropped.",
  ),
};

export const WORK_KEYWORDS = {
  ...FLOW,
  needs: preset(t.text, "any", "A capability that the run must have."),
  isolated: preset(t.flag, false, "Run in a private clone, in parallel with other isolated tasks."),
  emits: optional(emits, "The fields of a passing output: names, or a dict of name to type."),
  emits_files: optional(
    emitsFiles,
    "Files it writes: paths, or a dict of path to schema or `None`.",
  ),
  timeout: optional(t.duration, "The longest that one attempt may take."),
  revise: optional(t.some(t.taskName), "Playbooks: the tasks to run again when this one fails."),
  max_rounds: optional(
    t.integer,
    `With \`revise\`: rounds in all, from ${LIMITS.minRounds} to ${LIMITS.maxRounds}.`,
  ),
  history: optional(
    t.integer,
    `Playbooks: how many earlier runs to read, from 1 to ${LIMITS.history}.`,
  ),
};

type SharedArguments = { name: string } & Partial<Arguments<typeof WORK_KEYWORDS>>;
type OwnKeys<T = Task> = T extends Task ? Omit<T, keyof TaskBase> & Partial<TaskBase> : never;

/** Records a task made of the shared keywords in `args` and the keys of its own kind. */
export function addTask(
  args: SharedArguments,
  own: OwnKeys,
  call: Call,
  compilation: Compilation,
): TaskValue {
  const defaults = taskDefaults(args.name);
  const dependsOn = args.depends_on ?? [];
  const task = {
    name: args.name,
    dependsOn: dependsOn.map((entry) => typeof entry === "string" ? entry : entry.name),
    optional: dependsOn.filter((entry) => typeof entry !== "string").map(({ name }) => name),
    needs: args.needs ?? defaults.needs,
    required: args.required ?? defaults.required,
    isolated: args.isolated ?? defaults.isolated,
    join: args.join ?? defaults.join,
    stage: args.stage ?? defaults.stage,
    emits: args.emits ?? [],
    emitsFiles: args.emits_files ?? [],
    over: args.over?.ref,
    maxFanout: args.max_fanout,
    keyed: args.keyed?.map(({ ref }) => ref) ?? [],
    when: whenOf(args, call),
    revise: reviseOf(args, call),
    timeoutSecs: args.timeout,
    history: args.history,
    ...own,
  };
  const value = new TaskValue(task, call);
  if (args.otherwise) value.otherwise = args.when;
  return compilation.add(value);
}

function whenOf({ when, answers, otherwise }: SharedArguments, call: Call): When | undefined {
  const fail = (keyword: string, reason: string) => call.keywordSite(keyword).error(reason);
  if (!when) {
    const stray = answers ? "answers" : otherwise && "otherwise";
    if (stray) throw fail(stray, `${stray} needs when = route.question`);
    return undefined;
  }
  const route = when.owner.task;
  if (route.kind !== "route") {
    throw fail("when", `when needs a route's question, but ${quote(route.name)} is not a route`);
  }
  if (answers && otherwise) throw fail("otherwise", "give answers or otherwise = True, not both");
  const isNoul = route.questions.some(({ id, type }) => id === when.field && type === "noul");
  if (!answers && !otherwise && !isNoul) {
    throw fail(
      "when",
      `${route.name}.${when.field} is not a noul, so when needs answers or otherwise = True`,
    );
  }
  return { task: route.name, question: when.field, is: otherwise ? [] : answers ?? ["yes"] };
}

function reviseOf({ revise, max_rounds }: SharedArguments, call: Call): TaskBase["revise"] {
  if (revise && max_rounds !== undefined) return { tasks: revise, maxRounds: max_rounds };
  if (revise) {
    const range = `${LIMITS.minRounds} to ${LIMITS.maxRounds}`;
    throw call.keywordSite("revise").error(`revise needs max_rounds, from ${range}`);
  }
  if (max_rounds !== undefined) {
    throw call.keywordSite("max_rounds").error("max_rounds needs revise");
  }
}
