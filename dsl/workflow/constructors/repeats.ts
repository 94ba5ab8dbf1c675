// Running tasks more than once: for each item, until a review passes, or while a field holds.

import { LIMITS } from "../../plan/limits.ts";
import * as t from "../argument_types.ts";
import { define, required } from "../bind.ts";
import { LoopValue, SettingValue } from "../values.ts";

const each = define({
  name: "each",
  doc: "For `over`: the items of a list.",
  positional: "list",
  keywords: {
    list: required(t.field, "A task's list, or a gate's `pick`."),
    max: required(t.integer, `The most instances, from 1 to ${LIMITS.fanout}.`),
  },
  build: (args) => new SettingValue("each", args),
});

const sendBack = define({
  name: "send_back",
  doc: "For `revise`: the tasks to run again. Those between them and the reviewer run again too.",
  positional: "tasks",
  keywords: {
    tasks: required(t.some(t.taskName), "Ancestors of the reviewer."),
    rounds: required(t.integer, `Rounds in all, from ${LIMITS.minRounds} to ${LIMITS.maxRounds}.`),
  },
  build: ({ tasks, rounds }) => new SettingValue("send_back", { tasks, maxRounds: rounds }),
});

const loop = define({
  name: "loop",
  doc: "Playbooks: repeats some tasks while a field holds. List it in `tasks` in their place.",
  positional: "body",
  keywords: {
    body: required(t.some(t.task), "Agent, command and evaluate tasks, with all between them."),
    again: required(t.condition, "A boolean field of one of them, or a label's `.any_of(...)`."),
    rounds: required(t.integer, `The most rounds, from 1 to ${LIMITS.loopRounds}.`),
  },
  build({ body, again, rounds }, call, { loops }) {
    if (again.labels === "otherwise") {
      throw call.valueSite("again").error("again cannot be .otherwise(); use .any_of(...)");
    }
    const value = new LoopValue(body, again, rounds, call);
    loops.push(value);
    return value;
  },
});

export const REPEATS = [each, sendBack, loop];
