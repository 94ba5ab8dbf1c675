// Compares what a build would send with what its GitHub workflow declares.

import { parse } from "yaml";
import { messageOf } from "../../../dsl/errors.ts";
import { fieldOf, isObject, type Json } from "../../../dsl/json.ts";
import { didYouMean } from "../../../dsl/suggest.ts";
import type { BuildSettings } from "../../pack/manifest/mod.ts";

export type GitHubBuild = NonNullable<BuildSettings["github"]>;

/** `isId` says whether an input's value carries the correlation id. */
export function inputProblems(
  yaml: string,
  { inputs, outputs }: GitHubBuild,
  isId: (value: string) => boolean,
): string[] {
  let workflow: Json;
  try {
    workflow = parse(yaml);
  } catch (error) {
    return [`it is not YAML: ${messageOf(error).split("\n")[0]}`];
  }
  const on = fieldOf(workflow, "on");
  if (!(isObject(on) ? Object.keys(on) : [on].flat()).includes("workflow_dispatch")) {
    return ["it has no workflow_dispatch trigger"];
  }
  const table = fieldOf(fieldOf(on, "workflow_dispatch"), "inputs");
  const declared = isObject(table) ? Object.keys(table) : [];
  const given = Object.keys(inputs);
  const needed = (name: string) =>
    fieldOf(fieldOf(table, name), "required") === true &&
    fieldOf(fieldOf(table, name), "default") === undefined;
  const problems = [
    ...given.filter((name) => !declared.includes(name))
      .map((name) => `it has no input "${name}"${didYouMean(name, declared)}`),
    ...declared.filter((name) => needed(name) && !given.includes(name))
      .map((name) => `it requires the input "${name}"`),
  ];
  const shown = [...String(fieldOf(workflow, "run-name")).matchAll(/inputs(?:\.|\[')([\w-]+)/g)];
  const findable = shown.some(([, name]) => given.includes(name) && isId(inputs[name]));
  if (outputs.correlation === "run-name" && !findable) {
    problems.push(
      "its run-name shows no input that is given {{ correlation_id }}, so the run could not be " +
        'found; add one, or set outputs.correlation = "dispatch-window"',
    );
  }
  return problems;
}
