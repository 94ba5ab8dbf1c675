// The flags of `crucible --manifest`, and the options they stand for.

import { InvalidArgumentError, Option } from "commander";
import { UserError } from "../../dsl/errors.ts";
import { pick } from "../../dsl/json.ts";
import { EFFORTS, HARNESSES, STRATEGIES } from "../../dsl/plan/types.ts";
import type { AgentOverrides, BackendName } from "../host/agents/mod.ts";
import { BACKENDS } from "../pack/manifest/mod.ts";
import type { ResearchOptions } from "../lanes/research/mod.ts";
import type { RunOptions } from "../runtime/run/mod.ts";
import {
  collect,
  type Command,
  computeDriverOption,
  count,
  duration,
  MAX_COST_HELP,
  notifyOption,
  noWaitOption,
  paramOption,
  stateDirOption,
  unconfinedOption,
  usage,
  usdOrNone,
  variantOption,
} from "./support.ts";

const UI_MODES = ["auto", "headless", "jsonl", "stream"] as const;
export const LOOP_GROUP = "Loops only:";

const PASSED_ON = [
  "iterations",
  "parallel",
  "patience",
  "strategy",
  "wide",
  "wideKeep",
  "goal",
  "goalFile",
  "namespace",
  "resultsBucket",
  "prRepo",
  "watchFeedback",
  "force",
  "stateDir",
  "resume",
  "fresh",
  "maxCost",
] as const;

export interface RunFlags
  extends Pick<ResearchOptions, typeof PASSED_ON[number]>, Omit<AgentOverrides, "backend"> {
  manifest: string;
  param?: Record<string, string>;
  variant?: string;
  cap?: string[];
  objective?: string[];
  maxTime?: number;
  maxPark?: number;
  earlyStop: boolean;
  wait: boolean;
  notify?: string[];
  ui: typeof UI_MODES[number];
  json?: boolean;
  controlPort?: number;
  controlHost?: string;
  agentBackend?: BackendName;
  unconfined?: boolean;
}

export function addRunFlags(command: Command): void {
  command
    .addOption(stateDirOption())
    .option("--max-cost <usd>", MAX_COST_HELP, usdOrNone)
    .option("--max-time <duration>", "the time ceiling, such as 90s, 20m or 1h30m", duration)
    .addOption(new Option("--resume", "carry on the recorded run").conflicts("fresh"))
    .option("--fresh", "set the workspace up again, saving its result on a branch")
    .addOption(paramOption())
    .addOption(variantOption())
    .option("--cap <name>", "a capability this host has (repeatable)", collect)
    .addOption(noWaitOption())
    .addOption(notifyOption())
    .option("--control-port <port>", "start the control bridge; 0 picks a free port", port)
    .option("--control-host <address>", "if not loopback, needs CRUCIBLE_CONTROL_TOKEN")
    .choice("--ui <mode>", "how progress is shown", UI_MODES, "auto")
    .option("--json", "print the result as one JSON document")
    .optionsGroup("In place of the manifest's [agent]:")
    .choice("--harness <name>", "the agent program", HARNESSES)
    .option("--model <name>", "the model, or several to choose among, with commas between")
    .choice("--effort <level>", "the reasoning effort", EFFORTS)
    .choice("--agent-backend <name>", "where turns run; `local` is ignored", BACKENDS)
    .addOption(unconfinedOption())
    .option("--sandbox-image <ref>", "the image of OpenShell sandboxes")
    .addOption(computeDriverOption())
    .optionsGroup(LOOP_GROUP)
    .option(
      "--iterations <n>",
      "how many in all (default: 3, or no limit if you set a ceiling)",
      count,
    )
    .option("--parallel <n>", "candidates an iteration, proposed at once", count)
    .choice("--strategy <name>", "where turns start from", STRATEGIES)
    .option("--objective <metric>", "also counts, for the Pareto front (repeatable)", collect)
    .option("--patience <n>", "end after this many iterations without a keep", count)
    .option("--no-early-stop", "keep going after a solved candidate")
    .option("--wide <n>", "start with a round of this many [search].approaches", count)
    .option("--wide-keep <k>", "with --wide: how many winners later turns are shown", count)
    .option("--goal <text>", "in place of the manifest's goal")
    .option("--goal-file <file>", "the same, from a file")
    .option("--max-park <duration>", "the longest wait for an approval", duration)
    .option("--results-bucket <s3-uri>", "upload the results there")
    .option("--pr-repo <owner/repo>", "open a draft pull request there, unless [publish] says")
    .option("--watch-feedback", "turn that pull request's comments into steering")
    .option("--force", "open it, and run the epilogue, even if the gain is not confirmed")
    .option("--namespace <name>", "only recorded in the journal")
    .addOption(new Option("--graph-loop", "every iteration is a graph already").hideHelp());
}

export function checkRunFlags(command: Command, flags: RunFlags): void {
  const needs = (flag: string, other: string) => usage(command, `${flag} needs ${other}`);
  if (flags.json && flags.ui === "jsonl") usage(command, "--json cannot be used with --ui jsonl");
  if (flags.wideKeep !== undefined && flags.wideKeep !== 1 && !flags.wide) {
    needs("--wide-keep", "--wide");
  }
  if (flags.controlHost && flags.controlPort === undefined) {
    needs("--control-host", "--control-port");
  }
}

export function runOptions(flags: Omit<RunFlags, "ui">): RunOptions {
  const { harness, model, effort, sandboxImage, controlPort: port, controlHost: host } = flags;
  const token = Deno.env.get("CRUCIBLE_CONTROL_TOKEN");
  // Launchers pass `local` when they mean "as the manifest says".
  const named = flags.agentBackend === "local" ? undefined : flags.agentBackend;
  if (flags.unconfined && named && named !== "command") {
    throw new UserError(`--unconfined cannot go with --agent-backend ${named}`);
  }
  const backend = named ?? (flags.unconfined ? "unconfined" : undefined);
  return {
    stateDir: flags.stateDir,
    resume: flags.resume,
    fresh: flags.fresh,
    maxCost: flags.maxCost === 0 ? Infinity : flags.maxCost,
    maxSecs: flags.maxTime,
    params: flags.param,
    variant: flags.variant,
    capabilities: flags.cap,
    noWait: !flags.wait,
    control: port === undefined ? undefined : { port, host, token },
    overrides: {
      harness,
      model,
      effort,
      backend,
      sandboxImage,
      computeDriver: flags.computeDriver,
    },
  };
}

export function researchOptions(flags: RunFlags): ResearchOptions {
  return {
    ...pick(flags, PASSED_ON),
    ...runOptions(flags),
    objectives: flags.objective,
    earlyStop: flags.earlyStop ? undefined : false,
    maxParkSecs: flags.maxPark,
  };
}

function port(text: string): number {
  if (count(text) <= 65535) return Number(text);
  throw new InvalidArgumentError("A port is at most 65535.");
}
