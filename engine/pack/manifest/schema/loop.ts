import * as z from "zod/mini";
import { DIRECTIONS, STRATEGIES } from "../../../../dsl/plan/types.ts";
import { GUARD_RULE, parseGuard } from "../guard.ts";
import {
  amount,
  count,
  duration,
  envList,
  flag,
  freeForm,
  list,
  optional,
  positiveCount,
  preset,
  required,
  section,
  string,
  text,
} from "./fields.ts";

const direction = z.enum(DIRECTIONS);

const selftest = z.strictObject({
  good_cmd: required("Puts the workspace in a state known to be good.", text),
  bad_cmd: required("Puts the workspace in a state known to be bad.", text),
  runs: preset("Readings to average for each.", positiveCount, 1),
});

const noise = z.strictObject({
  alpha: preset(
    "The chance that the whole run keeps any change that gains nothing.",
    z.number().check(z.gt(0), z.lt(1)),
    0.05,
  ),
  max_pairs: preset("The most pairs of readings for one candidate.", z.int().check(z.gte(2)), 20),
  min_effect: optional("The smallest gain worth keeping, in the score's units.", amount),
});

export const judge = optional(
  "How a candidate is scored. With it, the pack is a scored loop.",
  z.strictObject({
    bench_cmd: optional(
      "A benchmark, whose own output is read. Give this or `measure_cmd`.",
      text,
    ),
    measure_cmd: optional('Ends its output with a line like `{"valid": true, "score": 3}`.', text),
    build_cmd: optional("Runs once for each tree, before its tests and its readings.", text),
    test_cmd: optional(
      "Must pass on the baseline, and on a candidate before it is measured.",
      text,
    ),
    profile_cmd: optional(
      "Prints a profile of the tree that a turn starts from, for its prompt.",
      text,
    ),
    metric: optional("The figures of `bench_cmd` to score, if not all of its benchmarks.", text),
    direction: optional(
      "Which scores are better. With `bench_cmd`, the unit usually says.",
      direction,
    ),
    guards: list(
      "Bounds on other metrics: `NAME<=+5%` against the baseline, or `NAME>=0.9`.",
      z.string().check(z.refine((text) => parseGuard(text) !== undefined, GUARD_RULE)),
    ),
    exact: flag("One reading decides. For a judge that is too costly to repeat."),
    tiebreak_direction: optional("Which tiebreaks are better, if not as `direction`.", direction),
    objective: preset("What the score is called on screen. `task` is reserved.", text, "score"),
    skip_baseline: flag("Do not measure the untouched tree."),
    timeout: optional("The time limit of one measurement.", duration),
    protect: optional(
      "Globs. A candidate that touches a match is discarded unmeasured.",
      z.array(text),
    ),
    edit: list("Globs. If there are any, so is a candidate that touches anything else.", text),
    env: envList("the judge's commands"),
    holdout_cmd: optional(
      "A second judge, hidden from the agent, for the baseline and the final best.",
      text,
    ),
    selftest: optional("Lets `crucible check` prove that the judge tells good from bad.", selftest),
    noise: optional(
      "Tunes the noise rule. With this table, the judge is never taken for exact.",
      noise,
    ),
  }),
);

export const world = section("State outside Git, such as a deployment or a database.", {
  apply_cmd: optional("Runs before each candidate is measured. A failure discards it.", text),
  snapshot_cmd: optional("Runs at the baseline and each keep, and prints a token last.", text),
  restore_cmd: optional("Runs at each discard, with that token in `CRUCIBLE_TOKEN`.", text),
  env: envList("these commands"),
  timeout: optional("The time limit of each of these commands.", duration),
});

export const search = optional(
  "Where turns start from.",
  z.strictObject({
    strategy: preset(
      "`greedy` always builds on the best. `adaptive` leaves it when gains stop.",
      z.enum(STRATEGIES),
      "greedy",
    ),
    objectives: list(
      "Metrics that count besides the score: `NAME`, `min:NAME` or `max:NAME`.",
      text,
    ),
    wide: preset("How many candidates a first round has, each with one of `approaches`.", count, 0),
    approaches: list("One direction for each candidate: at least `wide`.", string),
    policy: preset("How winners are picked. `top-k` is the only policy.", string, "top-k"),
    policy_k: preset("How many winners there are, from 1 to `wide`.", count, 1),
  }),
);

export const preflight = optional(
  "Checks on the untouched tree. `{mode}` repeats a command for each entry of " +
    "`measure.build.mutable_kwargs.mode`; `{digest}` is the last `digest` that one printed.",
  z.strictObject({
    commands: required(
      "Run in order. A failure stops the run before any turn.",
      z.array(text).check(z.minLength(1)),
    ),
    baseline: optional("A command whose reading becomes the baseline.", text),
  }),
);

export const measure = optional("Free-form settings for a broker of your own.", freeForm);
