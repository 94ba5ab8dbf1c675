// Tasks that start another playbook, or a GitHub workflow.

import { type Json, objectOf, toJson } from "../../json.ts";
import type { Binding, CallTask } from "../../plan/types.ts";
import { sortedBy } from "../../sorted_by.ts";
import * as t from "../argument_types.ts";
import { at, define, optional, preset, required } from "../bind.ts";
import { CALLS_MODULE, type Target } from "../call_targets.ts";
import { ExternalText } from "../external_text.ts";
import { BindingValue, SettingValue } from "../values.ts";
import { addTask, emits, emitsFiles, FLOW, NAME } from "./shared.ts";

const MAX_DEPTH = 32;

/** External text is welcome: the child gets every value as one that its launcher supplied. */
function literal(depth = 0): t.Type<Json> {
  return {
    name: "literal",
    convert(value) {
      if (value instanceof ExternalText) return value.text;
      if (typeof value === "bigint") return toJson(value);
      if (depth > MAX_DEPTH) return undefined;
      const inner = literal(depth + 1);
      return t.text.convert(value) ?? t.flag.convert(value) ?? t.number.convert(value) ??
        t.listOf(inner).convert(value) ?? t.mapped(t.dictOf(inner), objectOf).convert(value);
    },
  };
}

const binding: t.Type<Binding> = t.either(
  t.either(
    t.mapped(t.field, ({ ref }) => ref),
    t.mapped(t.instance("", BindingValue), ({ binding }) => binding),
  ),
  t.mapped(literal(), (value) => ({ value })),
  "a literal, task.field, task.files[path] or item()",
);

const call = define({
  name: "call",
  doc:
    "Starts a separate run and waits for it. Its output and files are those of that run's result.",
  keywords: {
    ...NAME,
    target: required(
      t.formerly(t.madeBy<Target>("playbook", "github_workflow"), t.text),
      `What to run. Load these from \`"${CALLS_MODULE}"\`.`,
    ),
    params: preset(
      { ...t.dictOf(binding), name: "dict" },
      [],
      "Each a literal, `param(name)`, `task.field`, `task.files[path]` or `item()`.",
    ),
    budget: optional(
      t.madeBy<NonNullable<CallTask["budget"]>>("budget"),
      "Without a `cost` of its own, the run's spend counts against this one's ceiling.",
    ),
    emits: optional(
      emits,
      "The fields that the result must have: names, or a dict of name to type.",
    ),
    emits_files: optional(emitsFiles, "The files that the result must have."),
    ...FLOW,
  },
  build({ params, budget, ...args }, call, compilation) {
    const bindings = sortedBy(params, ([name]) => name).map(([name, from]) => ({ name, from }));
    const { target, ...declared } = at(
      call,
      "target",
      () => compilation.targets.resolve(args.target, args.name, bindings.map(({ name }) => name)),
    );
    const reads = bindings.flatMap(({ from }) => "task" in from ? from.task : []);
    const own = {
      kind: "call",
      target,
      bindings,
      budget,
      emits: args.emits ?? declared.emits ?? [],
      emitsFiles: args.emits_files ?? declared.emitsFiles ?? [],
    } as const;
    return addTask(args, own, call, compilation, reads);
  },
});

const budget = define({
  name: "budget",
  doc: "For a call's `budget`: the ceilings of the run that it starts.",
  keywords: {
    cost: optional(t.number, "In US dollars."),
    wall_clock: optional(t.duration, "The longest that the run may work."),
  },
  build: ({ cost, wall_clock }) =>
    new SettingValue("budget", { costUsd: cost, wallClockSecs: wall_clock }),
});

const item = define({
  name: "item",
  doc: "In the `params` of a mapped call: the instance's key.",
  keywords: {},
  build: () => new BindingValue("item", { item: true }),
});

const playbook = define({
  name: "playbook",
  doc: "A call's target: another playbook.",
  module: CALLS_MODULE,
  positional: "ref",
  keywords: { ref: required(t.text, "A pack's folder, from this pack's; or a registered name.") },
  build: ({ ref }, call, { targets }) =>
    new SettingValue("playbook", targets.declare({ kind: "playbook", ref }, call.site)),
});

type Outputs = Pick<Target, "emits" | "emitsFiles"> & { artifact: string };

const githubWorkflow = define({
  name: "github_workflow",
  doc: "A call's target: a GitHub Actions workflow with a `workflow_dispatch` trigger.",
  module: CALLS_MODULE,
  keywords: {
    repo: required(t.text, "As `owner/name`."),
    workflow: required(t.text, "A file under `.github/workflows/`."),
    ref: required(t.text, "The branch or tag to run it on."),
    outputs: optional(t.madeBy<Outputs>("artifact_outputs"), "Where its result is."),
  },
  build({ outputs, ...args }, call, { targets }) {
    const { artifact, ...declared } = outputs ?? {};
    const target = targets.declare({ kind: "github_workflow", ...args, artifact }, call.site);
    return new SettingValue("github_workflow", { ...target, ...declared });
  },
});

const artifactOutputs = define({
  name: "artifact_outputs",
  doc: "For a GitHub workflow's `outputs`: an artifact that it uploads.",
  module: CALLS_MODULE,
  keywords: {
    artifact: required(t.text, "The artifact's name."),
    fields: optional(emits, "The fields of the `result.json` in it."),
    files: optional(emitsFiles, "Its files that later tasks get."),
  },
  build: ({ artifact, fields, files }) =>
    new SettingValue<Outputs>("artifact_outputs", { artifact, emits: fields, emitsFiles: files }),
});

export const CALLS = [call, budget, item, playbook, githubWorkflow, artifactOutputs];
