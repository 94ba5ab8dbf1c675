import { WORKFLOW_TYPES } from "../../plan/types.ts";
import * as t from "../argument_types.ts";
import { define, optional, preset, required } from "../bind.ts";
import { WorkflowValue } from "../values.ts";

export const workflow = define({
  name: "workflow",
  doc:
    "The source's last statement. With only a positional list, the tasks are extras for the default loop.",
  positional: "tasks",
  keywords: {
    tasks: required(t.listOf(t.task), "Every task that the source constructs."),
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
  build({ history_record: historyRecord, ...args }, call) {
    const splice = call.named.size === 0 ? "later" : undefined;
    return new WorkflowValue({ ...args, historyRecord, splice }, call);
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
