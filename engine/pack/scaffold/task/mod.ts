// An OpenEvolve or SkyDiscover task as a loop's pack. In the workspace the program stands alone at
// the top, and is all that may change. `task/` is a frozen copy of the task's folder, with the
// program as it first was, since evaluators compare with that. `judge/` calls the evaluator.

import { cpSync, existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { HARNESS_PROGRAMS } from "../../../../dsl/plan/harnesses.ts";
import { assetPath } from "../../../base/assets.ts";
import type { Env } from "../../../base/env.ts";
import { findProgram } from "../../../base/process/find_program.ts";
import { captureBlocking } from "../../../base/process/mod.ts";
import { BLOCK_MARKS, hasRegions } from "../../evolve_blocks.ts";
import { literalGlob } from "../../globs.ts";
import type { Choices, Wishes } from "../propose.ts";
import { readTaskConfig, type TaskConfig } from "./config.ts";
import { commonFolder, taskFiles, withoutKeys } from "./files.ts";

const [TASK, JUDGE] = ["task", "judge"];
/** In the pack: the bare repository that the workspace is cloned from. */
export const SEED = "program.git";

export interface Task {
  /** The paths are absolute. */
  program: string;
  evaluator: string;
  configFile?: string;
  config: TaskConfig;
  /** The folder that the user stands in. */
  cwd: string;
  python: string;
}

export function readTask({ program, evaluator, config }: Wishes, cwd: string, env: Env): Task {
  for (const [flag, path] of Object.entries({ program, evaluator, config })) {
    if (path && !statSync(path, { throwIfNoEntry: false })?.isFile()) {
      throw new UserError(`--${flag} ${path} is not a file`);
    }
  }
  if (program === evaluator) throw new UserError("--program and --evaluator are the same file");
  const configFile = config ?? [evaluator!, program!]
    .flatMap((file) => ["config.yaml", "config.yml"].map((name) => join(dirname(file), name)))
    .find((path) => path !== program && existsSync(path));
  const found = readTaskConfig(configFile, env);
  const python = ["python3", "python"].find((name) => findProgram(name, env.PATH));
  if (!python) throw new UserError("the evaluator needs python3, which is not on PATH");
  return { program: program!, evaluator: evaluator!, configFile, config: found, cwd, python };
}

export function taskChoices(
  { program, evaluator, config, python }: Task,
  wishes: Wishes,
  env: Env,
): Choices {
  const name = basename(program);
  const isOurs = !wishes.agentCmd && (wishes.harness ?? "api") === "api";
  const model = wishes.model ?? (isOurs && [...config.endpoints.keys()].join(",") || undefined);
  const { metric = "combined_score", direction = "higher" } = wishes;
  const goal = wishes.goal ?? config.goal ??
    `Change ${name} so that the evaluator's ${metric} is ${direction}.`;
  const regions = hasRegions(Deno.readTextFileSync(program))
    ? `\n\nIn ${name}, change only the lines between ${BLOCK_MARKS}.`
    : "";
  // Each stage has the whole of the task's time limit.
  const stages = Deno.readTextFileSync(evaluator).includes("evaluate_stage1") ? 3 : 1;
  return {
    ...wishes,
    goal: goal + regions,
    harness: wishes.harness ??
      (model ? "api" : HARNESS_PROGRAMS.find((it) => findProgram(it, env.PATH))),
    model,
    endpoints: isOurs ? config.endpoints : undefined,
    measure: `${python} ${JUDGE}/crucible_judge.py`,
    objective: wishes.metric ?? "score",
    timeoutSecs: config.timeoutSecs && config.timeoutSecs * stages,
    metric: undefined,
    direction,
    folder: "",
    sources: {},
    candidates: [],
    protect: [TASK, JUDGE],
    edit: [literalGlob(name)],
    inject: [],
    frozen: [TASK, JUDGE],
  };
}

/** Writes the two frozen folders into `dir`, which must not have them. */
export function writeTask(task: Task, { metric }: Wishes, dir: string): void {
  const { program, evaluator, config } = task;
  const top = commonFolder([dirname(program), dirname(evaluator)]);
  // An evaluator may name its data from where the user stands, if that is above it.
  const root = commonFolder([top, task.cwd]) === task.cwd ? task.cwd : top;
  const inTree = (path: string) => join(TASK, relative(root, path));
  const cwd = inTree(commonFolder([root, task.cwd]) === root ? task.cwd : dirname(evaluator));
  Deno.mkdirSync(join(dir, cwd), { recursive: true });
  for (const file of taskFiles(program, evaluator)) {
    const copy = join(dir, inTree(file));
    Deno.mkdirSync(dirname(copy), { recursive: true });
    if (file !== program && /\.ya?ml$/.test(file)) {
      Deno.writeTextFileSync(copy, withoutKeys(Deno.readTextFileSync(file)));
    } else Deno.copyFileSync(file, copy);
  }
  cpSync(assetPath("task-judge"), join(dir, JUDGE), { recursive: true });
  // The folder is frozen, so no reading can save the bytecode. Checked by hash, it survives copying.
  const compile = ["-I", "-m", "compileall", "--invalidation-mode=checked-hash", "-d", JUDGE];
  const module = join(dir, JUDGE, "crucible_reading.py");
  captureBlocking([task.python, ...compile, module], Deno.env.toObject());
  const { threshold, features } = config;
  const settings = {
    name: basename(program),
    original: inTree(program),
    evaluator: inTree(evaluator),
    cwd,
    metric,
    threshold,
    features,
    arguments: config.arguments,
  };
  Deno.writeTextFileSync(join(dir, JUDGE, "settings.json"), JSON.stringify(settings, null, 2));
}

export const TASK_FOLDERS: string[] = [SEED, TASK, JUDGE];
