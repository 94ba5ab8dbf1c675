// Valid plans that mix every construct, and a scripted fate for each step.

import { createHash } from "node:crypto";
import * as fc from "fast-check";
import { taskDefaults, validateWorkflow } from "../../../../dsl/plan/mod.ts";

const ITEMS = { task: "list", field: "items" };
const QUESTION = { id: "q", type: "noul", instructions: "?", drop: ["yes", "no", "uncertain"] };

const shape = fc.record({
  kind: fc.constantFrom("command", "command", "agent", "agent", "route", "loop"),
  picks: fc.array(fc.nat(), { maxLength: 3 }),
  join: fc.constantFrom("all", "all", "passed", "settled"),
  required: fc.constantFrom(true, false, false),
  isolated: fc.boolean(),
  mapped: fc.constantFrom(false, false, true),
  answer: fc.constantFrom("yes", "no"),
  optional: fc.boolean(),
  rounds: fc.integer({ min: 2, max: 4 }),
});

export const randomPlan = fc.record({
  shapes: fc.array(shape, { minLength: 1, maxLength: 9, size: "max" }),
  epilogue: fc.boolean(),
}).map(({ shapes, epilogue }) => {
  const tasks = [{ ...taskDefaults("list"), kind: "command", command: "true" }];
  for (const each of shapes) tasks.push(...tasksOf(each, tasks));
  if (epilogue) {
    tasks.push({ ...taskDefaults("tidy"), kind: "command", command: "true", stage: "epilogue" });
    tasks.push({
      ...taskDefaults("tell"),
      kind: "report",
      destination: "slack",
      template: "x",
      stage: "epilogue",
      required: false,
    });
  }
  const plan = { type: "playbook", tasks, params: {} };
  validateWorkflow(plan);
  return plan;
});

function tasksOf(
  { kind, picks, join, required, isolated, mapped, answer, optional, rounds },
  earlier,
) {
  const name = `t${earlier.length}`;
  mapped &&= kind !== "loop";
  const chosen = picks.map((pick) => earlier.at(-1 - pick % Math.min(earlier.length, 4)));
  const dependencies = [...new Set([...mapped || kind === "route" ? [earlier[0]] : [], ...chosen])];
  const route = dependencies.find((task) => task.kind === "route" && (mapped || !task.over));
  if (dependencies.length === 0) join = "all";
  const last = dependencies.at(-1);
  const base = {
    ...taskDefaults(name),
    dependsOn: dependencies.map((task) => task.name),
    join,
    required: required && (join !== "all" || dependencies.every((task) => task.required)),
    isolated: isolated && kind !== "route",
    optional: optional && join === "all" && last && last !== route && last !== earlier[0]
      ? [last.name]
      : [],
    ...mapped && { over: ITEMS, maxFanout: 12 },
    ...route && { when: { task: route.name, question: "q", is: [answer] } },
  };
  if (kind === "route") {
    return [{ ...base, kind, questions: [QUESTION], decider: { kind: "output", task: "list" } }];
  }
  if (kind === "command") return [{ ...base, kind, command: "true" }];
  const agent = { ...base, kind: "agent", prompt: "work", repair: 0 };
  if (kind === "agent") return [agent];
  return [agent, {
    ...taskDefaults(`${name}-review`),
    kind: "command",
    command: "true",
    dependsOn: [name],
    required: base.required,
    revise: { tasks: [name], maxRounds: rounds },
  }];
}

/** What the step with this row name does on an attempt. The same seed always gives the same. */
export function fate(seed, task, row, attempt) {
  const [roll, flaky, label] = createHash("sha1").update(`${seed} ${row}`).digest();
  if (task.name === "list") {
    const items = ["b", 10, "a", 2, "c", "d", "e", "f", "g", "h"].slice(
      0,
      [0, 2, 3, 3, 10][roll % 5],
    );
    return { status: "pass", note: "", output: { items } };
  }
  if (attempt <= (flaky < 8 ? 3 : flaky < 30 ? 1 : 0)) {
    return { status: "transport", transport: "provider", note: "overloaded" };
  }
  if (roll < (task.revise ? 150 : 25)) return { status: "fail", note: "no" };
  if (roll > 250) return { status: "skipped", note: "nothing to do" };
  return { status: "pass", note: "", output: { q: { label: label % 2 ? "yes" : "no" } } };
}
