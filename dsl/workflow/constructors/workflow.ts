import { WORKFLOW_TYPES } from "../../plan/types.ts";
import * as t from "../argument_types.ts";
import { define, optional, preset, required } from "../bind.ts";
import { LoopValue, SettingValue, WorkflowValue } from "../values.ts";

export const workflow = define({
  name: "workflow",
  doc:
    "The source's last statement. With only a positional list, the tasks are extras for the default loop.",
  positional: "tasks",
  keywords: {
    tasks: required(
      t.listOf(t.either(t.task, t.instance("", LoopValue), "task")),
      "Every task that the source constructs. A `loop` stands for its body.",
    ),
    defaults: optional(
      t.madeBy<{ required?: boolean }>("task_defaults"),
      "For the tasks that do not say.",
    ),
    type: preset(t.oneOf(WORKFLOW_TYPES), "autoresearch", "The lane."),
    result: optional(
      t.taskName,
      "The task whose output is the run's result. In autoresearch, a `decide`.",
    ),
    history_record: optional(
      t.taskName,
      "Playbooks: the task whose declared fields later runs can read.",
    ),
  },
  build({ history_record: historyRecord, defaults, ...args }, call) {
    const splice = call.named.size === 0 ? "later" : undefined;
    return new WorkflowValue({ ...args, ...defaults, historyRecord, splice }, call);
  },
});

export const defaultAutoresearch = define({
  name: "default_autoresearch",
  doc: "In place of `workflow`: propose, the extras, apply, measure and decide.",
  scored: true,
  positional: "extras",
  keywords: { extras: preset(t.listOf(t.task), [], "Tasks to run between `propose` and `apply`.") },
  build: ({ extras }, call) =>
    new WorkflowValue({ type: "autoresearch", tasks: extras, splice: "now" }, call),
});

export const taskDefaults = define({
  name: "task_defaults",
  doc: "For a workflow's `defaults`. They cover agent, skill, command, evaluate and route tasks.",
  keywords: {
    required: optional(t.flag, "`False` makes tasks advisory unless they say otherwise."),
  },
  build: (args) => new SettingValue("task_defaults", args),
});
