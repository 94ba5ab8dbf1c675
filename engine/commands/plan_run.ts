import { InvalidArgumentError, Option } from "commander";
import { HARNESSES } from "../../dsl/plan/types.ts";
import { runPlan } from "../lanes/playbook/mod.ts";
import { readPlanFile } from "../pack/files.ts";
import { conclude, playbookCommand, watch } from "./playbook.ts";
import { type RunFlags, runOptions } from "./run_flags.ts";
import {
  collect,
  type Command,
  computeDriverOption,
  duration,
  manifestOption,
  MAX_COST_HELP,
  notifyOption,
  noWaitOption,
  paramOption,
  refuseFlags,
  stateDirOption,
  unconfinedOption,
  usage,
  usd,
  variantOption,
} from "./support.ts";

interface Flags extends Omit<RunFlags, "ui"> {
  file?: string;
  resolvedWorkflow?: string;
  agentCmd?: string;
  rerunOf?: string;
  from?: string[];
}

const PACK_ONLY = [
  "--harness",
  "--model",
  "--state-dir",
  "--resume",
  "--fresh",
  "--rerun-of",
  "--variant",
  "--notify",
];

export default function (command: Command): void {
  command
    .addOption(manifestOption())
    .option("--file <file>", "a compiled plan (TOML or JSON); alone, it runs in the current folder")
    .addOption(paramOption().conflicts("file"))
    .addOption(variantOption())
    .addOption(
      new Option(
        "--resolved-workflow <file>",
        "compile-workflow's JSON, run in the pack with no source or library",
      ).conflicts(["file", "param"]),
    )
    .option("--max-cost <usd>", MAX_COST_HELP, positiveUsd)
    .option("--max-time <duration>", "the time ceiling, such as 90s, 20m or 1h30m", duration)
    .option("--cap <name>", "a capability this host has (repeatable)", collect)
    .option("--agent-cmd <command>", "with --file alone: a stand-in for agent tasks")
    .choice("--harness <name>", "in place of the manifest's", HARNESSES)
    .option("--model <name>", "in place of the manifest's")
    .addOption(computeDriverOption())
    .addOption(unconfinedOption())
    .addOption(stateDirOption())
    .addOption(new Option("--resume", "carry on the recorded run").conflicts(["fresh", "rerunOf"]))
    .option("--fresh", "set the workspace up again, saving its result on a branch")
    .option(
      "--rerun-of <dir>",
      "a finished run's state folder or URL, whose passed tasks are reused",
    )
    .option("--from <task>", "with --rerun-of: run this task again too (repeatable)", collect)
    .addOption(noWaitOption())
    .addOption(notifyOption())
    .option("--json", "print the result as one JSON document")
    .examples(
      "crucible plan run --max-cost 2 --param topic=caching",
      "crucible plan run --resume --max-cost 5",
      "crucible plan run --rerun-of state --from review",
    )
    .addHelpText(
      "after",
      "\nExit codes: 0 valid, 3 not valid, 4 waiting, 1 could not run, 2 bad usage, 130 interrupted.",
    )
    .action((flags: Flags) => run(command, flags));
}

async function run(command: Command, flags: Flags): Promise<void> {
  const { file, agentCmd, from, rerunOf } = flags;
  const withPack = file === undefined || command.getOptionValueSource("manifest") === "cli";
  if (!withPack) refuseFlags(command, PACK_ONLY, "needs --manifest");
  if (withPack && agentCmd !== undefined) {
    usage(command, "--agent-cmd goes with --file alone; in a pack, set agent_cmd under [agent]");
  }
  if (from && rerunOf === undefined) usage(command, "--from needs --rerun-of");

  const compiled = file ?? flags.resolvedWorkflow;
  const plan = compiled === undefined ? undefined : await readPlanFile(compiled);
  const options = runOptions(flags);
  if (withPack) {
    return await playbookCommand(flags.manifest, { ...options, plan, rerunOf, from }, flags);
  }
  const bare = { ...options, agentCmd, cwd: Deno.cwd() };
  conclude(await watch(flags, (hooks) => runPlan(plan!, { ...bare, ...hooks })), flags);
}

function positiveUsd(text: string): number {
  const dollars = text === "none" ? Infinity : usd(text);
  if (dollars === 0) throw new InvalidArgumentError("The ceiling must be above zero, or none.");
  return dollars;
}
