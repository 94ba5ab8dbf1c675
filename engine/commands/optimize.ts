// `crucible optimize`: proposes a pack from the repository, keeps it out of sight, and runs the loop.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "../../dsl/errors.ts";
import { HARNESS_PROGRAMS } from "../../dsl/plan/harnesses.ts";
import { clip, printable, shellQuote } from "../base/text/format.ts";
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
import { readTask, SEED, type Task, taskChoices } from "../pack/scaffold/task/mod.ts";
import { readRun } from "../journal/mod.ts";
import { lockState } from "../runtime/run/lock.ts";
import { DEFAULT_MAX_COST } from "../runtime/run/options.ts";
import { prepareStateFolder } from "../runtime/run/state_folder.ts";
import { interruptible } from "./interruptible.ts";
import { print, warn } from "./output.ts";
import { manifestHere, projectManifest, readWishes, WISHES_FILE } from "./project_pack.ts";
import { addRunFlags, checkRunFlags, type RunFlags } from "./run_flags.ts";
import { type Command, usage } from "./support.ts";
import { addTaskFlags, placeTask } from "./task_pack.ts";
import { addWishFlags, wishesIn, type WishFlags, withBenchmark } from "./wishes.ts";

type Flags = RunFlags & WishFlags & { dryRun?: boolean };

const TASK_WISHES = ["program", "evaluator", "metric"] as const;
const USUAL_GOAL = "Improve the benchmark's result without changing what the code does.";

export default function (command: Command): void {
  addTaskFlags(addWishFlags(command.argument("[goal]", "what the agent should achieve")))
    .optionsGroup("The run:")
    .option("--dry-run", "show the choices and measure the baseline, but take no turn");
  addRunFlags(command);
  command
    .examples(
      `crucible optimize --max-cost 20 "Make parsing faster"`,
      "crucible optimize --bench 'python train.py' --metric val_bpb --lower --edit train.py",
      "crucible optimize --bench 'cargo bench' --dry-run",
      "crucible optimize --program initial_program.py --evaluator evaluator.py",
      "crucible optimize --resume --max-cost 40",
    )
    .action((goal: string | undefined, flags: Flags) => optimize(command, goal, flags));
}

async function optimize(command: Command, goal: string | undefined, flags: Flags): Promise<void> {
  checkRunFlags(command, flags);
  if (goal !== undefined && (flags.goal ?? flags.goalFile) !== undefined) {
    usage(command, "give the goal once: as an argument, with --goal or with --goal-file");
  }
  if (flags.agentCmd && flags.harness && flags.harness !== "acp") {
    usage(command, "--agent-cmd cannot be used with --harness, other than acp");
  }
  const dir = Deno.realPathSync(".");
  const manifest = projectManifest(dir);
  const given = wishesIn(flags, goal ?? flags.goal);
  if (flags.resume && !existsSync(manifest)) {
    const other = manifestHere();
    const hint = existsSync(other) ? `; for ${other}, run crucible --resume` : "";
    throw new UserError(`optimize has no run to resume in ${dir}${hint}`);
  }
  const earlier = flags.resume ? readWishes(manifest) : {};
  const confine = [...earlier.confine ?? [], ...given.confine ?? []];
  const wishes = { ...earlier, ...given, confine };
  const moved = flags.resume && (wishes.program ?? wishes.evaluator) &&
    TASK_WISHES.find((key) => wishes[key] !== earlier[key]);
  if (moved) {
    usage(command, `a resumed task keeps its --${moved}; leave out --resume to start anew`);
  }
  if (wishes.harness === "acp" && !wishes.agentCmd) {
    usage(command, "--harness acp needs the agent's command, as in --agent-cmd 'gemini --acp'");
  }
  const task = openTask(command, wishes, dir);
  const place = task && ((packDir: string) => placeTask(task, wishes, packDir));
  if (!flags.resume) flags.iterations ??= task?.config.iterations;
  let stated = given.goal;
  if (!flags.resume || flags.dryRun || Object.keys(given).length > 0) {
    const [choices, top] = task
      ? [taskChoices(task, wishes, Deno.env.toObject()), SEED]
      : await repositoryChoices(dir, wishes);
    if (!choices.agentCmd && !choices.harness && !flags.dryRun) {
      throw new UserError(
        `no agent is installed (${HARNESS_PROGRAMS.join(", ")}); install one, or give ` +
          "--harness api --model NAME, or --agent-cmd CMD",
      );
    }
    stated &&= choices.goal;
    const text = loopManifest({ goal: USUAL_GOAL, ...choices }, top);
    const show = flags.json || flags.ui === "jsonl" ? warn : print;
    for (const line of choiceLines(choices, flags, task)) show(printable(line));
    if (flags.dryRun) {
      const { dryRun } = await import("./dry_run.ts");
      return await interruptible((signal) => dryRun(text, { json: flags.json, place, signal }));
    }
    // A resumed task goes on with the copy that it has.
    await savePack(manifest, text, wishes, flags, flags.resume ? undefined : place);
  }
  const { loopCommand } = await import("./loop.ts");
  await loopCommand({ ...flags, manifest, goal: stated, fresh: !flags.resume });
  const stateDir = flags.stateDir ?? join(dirname(manifest), "state");
  const lines = new Set(readRun(stateDir).blocked.flatMap(({ allow }) => allow ?? []));
  if (lines.size === 0) return;
  const words = [...lines].map((line) => `--confine ${shellQuote(line)}`).join(" ");
  warn(printable(`optimize takes a line of [confine] as a flag: ${words}`));
}

async function repositoryChoices(dir: string, wishes: Wishes): Promise<[Choices, string]> {
  const project = requireCommitted(await readProject(dir, Deno.env.toObject()), dir);
  const choices = await withBenchmark(project, wishes);
  requireOpenFile(project, choices);
  return [choices, project.top];
}

/** The task that the wishes name, if any. Keys in its config are handed on as variables. */
function openTask(command: Command, wishes: Wishes, dir: string): Task | undefined {
  if (!(wishes.program ?? wishes.evaluator ?? wishes.config)) return;
  if (!wishes.program || !wishes.evaluator) {
    usage(command, "a task needs --program and --evaluator");
  }
  const task = readTask(wishes, dir, Deno.env.toObject());
  for (const [name, key] of Object.entries(task.config.keys)) Deno.env.set(name, key);
  return task;
}

async function savePack(
  manifest: string,
  text: string,
  wishes: Wishes,
  flags: Flags,
  place?: (packDir: string) => void,
): Promise<void> {
  const stateDir = flags.stateDir ?? join(dirname(manifest), "state");
  Deno.mkdirSync(dirname(manifest), { recursive: true, mode: 0o700 });
  prepareStateFolder(stateDir);
  // A live run's pack must stay as it is.
  using _lock = await lockState(stateDir);
  place?.(dirname(manifest));
  replaceFile(join(dirname(manifest), WISHES_FILE), JSON.stringify(wishes));
  replaceFile(manifest, text);
}

function choiceLines(choices: Choices, flags: Flags, task?: Task): string[] {
  const { sources, guard = [], protect, edit, inject, agentCmd, harness = "none installed" } =
    choices;
  const commands = STEPS.map((step) => [
    step,
    choices[step] &&
    choices[step] + (sources[step] ? `  (from ${sources[step]}; --${step} changes it)` : ""),
  ]);
  const ceiling = flags.maxCost === undefined
    ? flags.resume
      ? ""
      : agentCmd && harness !== "acp"
      ? "none"
      : `$${DEFAULT_MAX_COST}  (--max-cost changes it)`
    : flags.maxCost > 0
    ? `$${flags.maxCost}`
    : "none";
  const models = choices.model?.split(",").map((name) => {
    const { url, key_env } = choices.endpoints?.get(name) ?? {};
    return [name, url && `at ${url}`, url && key_env && `with ${key_env}`].filter(Boolean).join(
      " ",
    );
  });
  return [
    ["evaluator", task?.evaluator],
    ["config", task?.configFile],
    ...commands,
    [
      "test",
      !choices.test && !task && "none was found, so nothing stops a wrong answer; give --test CMD",
    ],
    ["guards", guard.join(", ") || "none"],
    ["protected", !task && (protect.join(", ") || "nothing")],
    ["may change", edit.join(", ")],
    ["uncommitted", inject.length > 0 && `${inject.join(", ")} (copied in)`],
    ["agent", agentCmd ? clip(agentCmd, 200) : [harness, ...models ?? []].join(", ")],
    ["ceiling", ceiling],
  ].flatMap(([label, text]) => text ? `${`${label}:`.padEnd(11)} ${text}` : []);
}
