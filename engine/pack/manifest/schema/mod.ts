// The one description of crucible.toml: it drives loading, errors, the JSON Schema and the manual.

import * as z from "zod/mini";
import { WORKFLOW_TYPES } from "../../../../dsl/plan/types.ts";
import { capabilities, mcp, outputs, secret } from "./access.ts";
import { agent } from "./agent.ts";
import { build, deployTarget, dispatch, publish } from "./delivery.ts";
import { deps, tools } from "./libraries.ts";
import { envList, freeForm, list, map, matching, optional, preset, text } from "./fields.ts";
import { judge, measure, preflight, search, world } from "./loop.ts";
import { confine } from "./sandboxes.ts";
import { component, composite, repo, workspace } from "./workspace.ts";

const workflow = optional(
  "The task graph. With neither `file` nor `task`, a `workflow.star` beside the manifest is used.",
  z.strictObject({
    type: preset("Must match the source's type.", z.enum(WORKFLOW_TYPES), "autoresearch"),
    file: optional("A Starlark source, compiled for each run with that run's parameters.", text),
    // The plan reader checks these, as it does for a standalone plan.
    task: list("The graph as `crucible plan compile-workflow --manifest` writes it.", freeForm),
    result: optional("With `task`: the task whose output is the run's result.", text),
    history_record: optional("With `task`: the task whose output later runs can read.", text),
    env: envList("command and evaluate tasks"),
  }),
);

const DEPLOY = "Settings for a rendered pod. A composite writes `[deploy.<component>]` instead.";

export const manifestSchema = z.strictObject({
  repo,
  workspace,
  agent,
  confine,
  judge,
  world,
  search,
  preflight,
  measure,
  workflow,
  secret,
  capabilities,
  outputs,
  mcp,
  publish,
  dispatch,
  deploy: optional(DEPLOY, deployTarget),
  build,
  composite,
  component,
  edition: optional(
    "1, the default, or 2, in which commands get only the variables that an `env` lists.",
    z.union([z.literal(1), z.literal(2)]),
  ),
  variant: map(
    "Top-level tables that `--variant <name>` puts in place of the manifest's own, each whole.",
    freeForm,
    matching(/^[\w-]{1,64}$/, "must be 1 to 64 letters, digits, _ and -"),
  ),
  deps,
  tools,
});

/** A composite has one `[deploy.<component>]` for each component that it overrides. */
export const compositeSchema = z.strictObject({
  ...manifestSchema.shape,
  deploy: map(DEPLOY, deployTarget),
});
