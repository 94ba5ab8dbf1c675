// `crucible optimize`: proposes a pack from the repository, keeps it out of sight, and runs the loop.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import { UserError } from "../../dsl/errors.ts";
import { HARNESS_PROGRAMS } from "../../dsl/plan/harnesses.ts";
import { clip, shellQuote } from "../base/text/format.ts";
import { printable } from "../base/text/terminal.ts";
import { replaceFile } from "../host/workspace/files.ts";
import {
  type Choices,
  loopManifest,
  readProject,
  requireCommitted,
  requireOpenFile,
  STEPS,
  type Wishes,
} from "../pack/scaffold/mod.ts";
import { readRun } from "../journal/mod.ts";
import { lockState } from "../runtime/run/lock.ts";
import { DEFAULT_MAX_COST } from "../runtime/run/options.ts";
import { prepareStateFolder } from "../runtime/run/state_folder.ts";
import { interruptible } from "./interruptible.ts";
import { print, warn } from "./output.ts";
import { manifestHere, projectManifest } from "./project_pack.ts";
import { addRunFlags, checkRunFlags, type RunFlags } from "./run_flags.ts";
import { example, usage } from "./support.ts";
import { addWishFlags, wishesIn, type WishFlags, withBenchmark } from "./wishes.ts";

type Flags = RunFlags & WishFlags & { dryRun?: boolean };

const USUAL_GOAL = "Improve the benchmark's result without changing what the code does.";
/** What the pack was proposed from, so that a resume can change one wish and keep the others. */
const WISHES_FILE = "wishes.json";

export default function (command: Command): void {
  addWishFlags(command.argument("[goal]", "what the agent should achieve"))
    .optionsGroup("The run:")
    .option("--dry-run", "show the choices and measure the baseline, but take no turn");
  addRunFlags(command);
  command
    .addHelpText(
      "after",
      example(
        `crucible optimize --max-cost 20 "Make parsing faster"`,
        "crucible optimize --bench 'python train.py' --metric val_bpb --lower --edit train.py",
        "crucible optimize --bench 'cargo bench' --dry-run",
        "crucible optimize --resume --max-cost 40",
      ),
    )
    .action((goal: string | undefined, flags: Flags) => optimize(command, goal, flags));
}

async function optimize(command: Command, goal: string | undefined, flags: Flags): Promise<void> {
  checkRunFlags(command, flags);
  if (goal !== undefined && (flags.goal ?? flags.goalFile) !== undefined) {
    usage(command, "give the goal once: as an argument, with --goal or with --goal-file");
  }
  if (flags.agentCmd && flags.harness) usage(command, "--agent-cmd cannot be used with --harness");
  const dir = Deno.realPathSync(".");
  const manifest = projectManifest(dir);
  const given = wishesIn(flags, goal ?? flags.goal);
  if (flags.resume && !existsSync(manifest)) {
    const other = manifestHere();
    const hint = existsSync(other) ? `; for ${other}, run crucible --resume` : "";
    throw new UserError(`optimize has no run to resume in ${dir}${hint}`);
  }
  if (!flags.resume || flags.dryRun || Object.keys(given).length > 0) {
    const earlier = flags.resume ? earlierWishes(manifest) : {};
    const confine = [...earlier.confine ?? [], ...given.confine ?? []];
    const wishes = { ...earlier, ...given, confine };
    const project = requireCommitted(await readProject(dir, Deno.env.toObject()), dir);
    const choices = await withBenchmark(project, wishes);
    requireOpenFile(project, choices);
    if (!choices.agentCmd && !choices.harness && !flags.dryRun) {
      throw new UserError(
        `no agent is installed (${HARNESS_PROGRAMS.join(", ")}); install one, or give ` +
          "--harness api --model NAME, or --agent-cmd CMD",
      );
    }
    const text = loopManifest({ goal: USUAL_GOAL, ...choices }, project.top);
    const show = flags.json || flags.ui === "jsonl" ? warn : print;
    for (const line of choiceLines(choices, flags)) show(printable(line));
    if (flags.dryRun) {
      const { dryRun } = await import("./dry_run.ts");
      return await interruptible((signal) => dryRun(text, { json: flags.json, signal }));
    }
    await savePack(manifest, text, wishes, flags);
  }
  const { loopCommand } = await import("./loop.ts");
  await loopCommand({ ...flags, manifest, goal: given.goal, fresh: !flags.resume });
  const stateDir = flags.stateDir ?? join(dirname(manifest), "state");
  const lines = new Set(readRun(stateDir).blocked.flatMap(({ allow }) => allow ?? []));
  if (lines.size === 0) return;
  const words = [...lines].map((line) => `--confine ${shellQuote(line)}`).join(" ");
  warn(printable(`optimize takes a line of [confine] as a flag: ${words}`));
}

function earlierWishes(manifest: string): Wishes {
  return JSON.parse(Deno.readTextFileSync(join(dirname(manifest), WISHES_FILE)));
}

async function savePack(
  manifest: string,
  text: string,
  wishes: Wishes,
  flags: Flags,
): Promise<void> {
  const stateDir = flags.stateDir ?? join(dirname(manifest), "state");
  Deno.mkdirSync(dirname(manifest), { recursive: true, mode: 0o700 });
  prepareStateFolder(stateDir);
  // A live run's pack must stay as it is.
  using _lock = await lockState(stateDir);
  replaceFile(join(dirname(manifest), WISHES_FILE), JSON.stringify(wishes));
  replaceFile(manifest, text);
}

function choiceLines(choices: Choices, flags: Flags): string[] {
  const { sources, guard = [], protect, edit, inject, agentCmd, harness = "none installed" } =
    choices;
  const commands = STEPS.map((step) => [
    step,
    choices[step] &&
    choices[step] + (sources[step] ? `  (from ${sources[step]}; --${step} changes it)` : ""),
  ]);
  const ceiling = flags.maxCost === undefined
    ? flags.resume ? "" : agentCmd ? "none" : `$${DEFAULT_MAX_COST}  (--max-cost changes it)`
    : flags.maxCost > 0
    ? `$${flags.maxCost}`
    : "none";
  return [
    ...commands,
    ["test", !choices.test && "none was found, so nothing stops a wrong answer; give --test CMD"],
    ["guards", guard.join(", ") || "none"],
    ["protected", protect.join(", ") || "nothing"],
    ["may change", edit.join(", ")],
    ["uncommitted", inject.length > 0 && `${inject.join(", ")} (copied in)`],
    ["agent", agentCmd ? clip(agentCmd, 200) : [harness, flags.model].filter(Boolean).join(", ")],
    ["ceiling", ceiling],
  ].flatMap(([label, text]) => text ? `${`${label}:`.padEnd(11)} ${text}` : []);
}
