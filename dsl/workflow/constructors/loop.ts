// The research loop's operations, and ranking.

import { defined } from "../../json.ts";
import { quote } from "../../plan/rule_error.ts";
import { DIRECTIONS } from "../../plan/types.ts";
import * as t from "../argument_types.ts";
import { define, optional, preset, required } from "../bind.ts";
import { addTask, dependencies, DEPENDS_ON, NAME, REQUIRED } from "./shared.ts";
import { SESSION } from "./work.ts";

const propose = define({
  name: "propose",
  doc: "The loop's agent turn, which edits the workspace towards the goal.",
  scored: true,
  keywords: { ...NAME, ...SESSION, ...DEPENDS_ON },
  build(args, call, compilation) {
    const session = compilation.sessions.use(args.session, call);
    const [setting] = Object.keys(defined(session?.settings ?? {}));
    if (session && setting) {
      const problem = `its session ${quote(session.name)} cannot set ${setting}`;
      throw call.valueSite("session").error(`propose() runs the manifest's agent, so ${problem}`);
    }
    return addTask(
      args,
      { kind: "engine", op: "propose", session: session?.name },
      call,
      compilation,
    );
  },
});

const plainOperation = (op: "apply" | "measure", doc: string) =>
  define({
    name: op,
    doc,
    scored: true,
    keywords: { ...NAME, ...DEPENDS_ON },
    build: (args, ...context) => addTask(args, { kind: "engine", op }, ...context),
  });

const grade = define({
  name: "grade",
  doc: "Combines evaluations into one measurement.",
  scored: true,
  keywords: {
    ...NAME,
    evidence: required(t.listOf(t.taskName), "The tasks it depends on."),
    score: required(t.taskName, "The required `evaluate` task that gives the score."),
    tiebreak: optional(t.taskName, "The `evaluate` task whose score breaks ties."),
    join: preset(
      t.oneOf(["passed", "all"] as const),
      "passed",
      "Whether any evidence must pass, or all.",
    ),
  },
  build({ evidence, score, tiebreak, ...args }, ...context) {
    const appended = new Set([score, tiebreak ?? score]).difference(new Set(evidence));
    const dependsOn = [...evidence, ...appended];
    return addTask(
      args,
      { kind: "engine", op: "grade", source: score, tiebreak, dependsOn },
      ...context,
    );
  },
});

const decide = define({
  name: "decide",
  doc: "Keeps or discards the candidate.",
  scored: true,
  keywords: {
    ...NAME,
    measurement: required(t.taskName, "The `measure` or `grade` task to decide on."),
    depends_on: optional(dependencies, "By default, the measurement."),
  },
  build: ({ name, measurement: source, depends_on = [source] }, ...context) =>
    addTask({ name, depends_on }, { kind: "engine", op: "decide", source }, ...context),
});

const topK = define({
  name: "top_k",
  doc: "Ranks the dependencies that passed by their `score`, and keeps the best.",
  scored: true,
  keywords: {
    ...NAME,
    k: required(t.integer, "How many to keep, 1 or more."),
    direction: required(t.oneOf(DIRECTIONS), "Which way is better."),
    depends_on: required(dependencies, "The tasks to rank."),
    ...REQUIRED,
  },
  build: ({ k, direction, ...args }, ...context) =>
    addTask(args, { kind: "top_k", k, direction, join: "passed" }, ...context),
});

export const LOOP = [
  propose,
  plainOperation("apply", "Runs `[world].apply_cmd` on the candidate."),
  plainOperation("measure", "Runs `[judge].measure_cmd` on the candidate."),
  grade,
  decide,
  topK,
];
