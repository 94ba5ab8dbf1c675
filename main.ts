// The command table. Every command is a lazy import, so each loads only what it uses.

import { type CommandEntry, type CommandTable, runCli } from "./engine/commands/cli.ts";

const GROUPS: Record<string, string> = {
  plan: "Compile, inspect, rehearse and run task graphs",
  deps: "Pin and download a pack's libraries and tools",
  deploy: "Render and apply Kubernetes objects",
};

const COMMANDS: CommandEntry[] = [
  [
    "optimize",
    "Make the repository that you are in better at its benchmark",
    () => import("./engine/commands/optimize.ts"),
  ],
  [
    "run",
    "Run a pack; the default when the first argument is a flag",
    () => import("./engine/commands/run.ts"),
  ],
  ["sandbox-relay", "", () => import("./engine/commands/sandbox_relay.ts")],
  ["init", "Write a starter pack", () => import("./engine/commands/init.ts")],
  [
    "check",
    "Validate a pack and probe its judge, at no cost",
    () => import("./engine/commands/check.ts"),
  ],
  ["status", "Show where a run stands", () => import("./engine/commands/status.ts")],
  ["steer", "Send guidance to a live run", () => import("./engine/commands/steer.ts")],
  [
    "answer",
    "Show or answer the gates that a run waits at",
    () => import("./engine/commands/answer.ts"),
  ],
  ["stop", "Ask a live run to stop", () => import("./engine/commands/stop.ts")],
  ["diff", "Show what the runs kept", () => import("./engine/commands/diff.ts")],
  [
    "verify",
    "Measure the baseline and the result again, from clean checkouts",
    () => import("./engine/commands/verify.ts"),
  ],
  [
    "adopt",
    "Put the result on a new branch of your repository",
    () => import("./engine/commands/adopt.ts"),
  ],
  [
    "compare",
    "Measure two commits against each other, with no agent",
    () => import("./engine/commands/compare.ts"),
  ],
  [
    "flow",
    "Draw a run as HTML, Mermaid, Graphviz or JSON",
    () => import("./engine/commands/flow.ts"),
  ],
  ["plan run", "Run a task graph once", () => import("./engine/commands/plan_run.ts")],
  [
    "plan rehearse",
    "Walk every path of a graph without running anything",
    () => import("./engine/commands/plan_rehearse.ts"),
  ],
  [
    "plan show",
    "List a graph's tasks in dependency order",
    () => import("./engine/commands/plan_show.ts"),
  ],
  [
    "plan compile-workflow",
    "Compile a Starlark workflow",
    () => import("./engine/commands/plan_compile_workflow.ts"),
  ],
  [
    "plan params",
    "Print a workflow's parameters as JSON Schema",
    () => import("./engine/commands/plan_params.ts"),
  ],
  [
    "plan exposure",
    "Print what a pack can reach and write",
    () => import("./engine/commands/plan_exposure.ts"),
  ],
  [
    "plan dsl-reference",
    "Print the workflow language reference",
    () => import("./engine/commands/plan_dsl_reference.ts"),
  ],
  [
    "deps lock",
    "Resolve [deps] and [tools] anew, and pin them",
    () => import("./engine/commands/deps.ts"),
  ],
  ["deps fetch", "Download what is pinned and missing", () => import("./engine/commands/deps.ts")],
  ["migrate", "Move a manifest to a newer edition", () => import("./engine/commands/migrate.ts")],
  [
    "scope",
    "Turn a goal or an issue into a validated pack",
    () => import("./engine/commands/scope.ts"),
  ],
  [
    "rank-grounded",
    "Rank an issue against the code it is about",
    () => import("./engine/commands/rank_grounded.ts"),
  ],
  [
    "watch-pr",
    "Turn pull request comments into steering",
    () => import("./engine/commands/watch_pr.ts"),
  ],
  [
    "deploy render",
    "Print the objects that run a pack on a cluster",
    () => import("./engine/commands/deploy_run.ts"),
  ],
  [
    "deploy apply",
    "Render those objects and apply them",
    () => import("./engine/commands/deploy_run.ts"),
  ],
  [
    "deploy render-turn",
    "Print a pod for one ranking or scoping turn",
    () => import("./engine/commands/deploy_render_turn.ts"),
  ],
  ["ps", "List Crucible's pods", () => import("./engine/commands/ps.ts")],
  [
    "build",
    "Build an image that the manifest declares",
    () => import("./engine/commands/build.ts"),
  ],
  ["fetch", "Download one S3 object", () => import("./engine/commands/fetch.ts")],
  ["serve", "Start the controller", () => import("./controller/commands/serve.ts")],
  ["crux", "Talk to a controller", () => import("./controller/commands/crux.ts")],
  ["schema", "Print the manifest's JSON Schema", () => import("./engine/commands/schema.ts")],
  [
    "loop-states",
    "Print the research loop's state machine",
    () => import("./engine/commands/loop_states.ts"),
  ],
  [
    "completions",
    "Print a completion script for bash, zsh or fish",
    () => import("./engine/commands/completions.ts"),
  ],
  ["lsp", "Serve an editor as a language server", () => import("./engine/commands/lsp.ts")],
  ["pod", "", () => import("./engine/commands/pod.ts")],
];

/** @internal For the manual. */
export const COMMAND_TABLE: CommandTable = { commands: COMMANDS, groups: GROUPS };

if (import.meta.main) await runCli(COMMAND_TABLE, Deno.args);
