// `optimize --program --evaluator`: the flags, the pack on disk, and the way back to the user's folder.

import { Buffer } from "node:buffer";
import { existsSync, renameSync } from "node:fs";
import { basename, dirname, extname, join, resolve } from "node:path";
import { Option } from "commander";
import { toRaw } from "../host/workspace/git/objects.ts";
import { Repository } from "../host/workspace/git/repository.ts";
import { remove } from "../host/workspace/files.ts";
import type { Wishes } from "../pack/scaffold/mod.ts";
import { SEED, type Task, TASK_FOLDERS, writeTask } from "../pack/scaffold/task/mod.ts";
import type { Command } from "./support.ts";

export function addTaskFlags(command: Command): Command {
  const file = (flags: string, help: string) =>
    new Option(flags, help).argParser((path) => resolve(path))
      .conflicts(["bench", "edit", "protect"]);
  return command
    .optionsGroup("An OpenEvolve or SkyDiscover task, in place of a repository:")
    .addOption(file("--program <file>", "the program to improve"))
    .addOption(file("--evaluator <file>", "a Python file with evaluate(program_path)"))
    .addOption(file("--config <file>", "its goal and models (default: config.yaml beside them)"));
}

/** Replaces an earlier task's folders in `packDir`, once the new ones are whole. */
export function placeTask(task: Task, wishes: Wishes, packDir: string): void {
  const fresh = join(packDir, "new");
  remove(fresh);
  try {
    writeTask(task, wishes, fresh);
    commitAlone(task.program, fresh);
    renameSync(join(fresh, ".git"), join(fresh, SEED));
    for (const name of TASK_FOLDERS) {
      remove(join(packDir, name));
      renameSync(join(fresh, name), join(packDir, name));
    }
  } finally {
    remove(fresh);
  }
}

/** Makes `dir/.git` without Git itself, whose settings could sign the commit or change the file's line ends. */
function commitAlone(file: string, dir: string): void {
  const repository = Repository.create(dir);
  const { objects } = repository;
  const id = objects.write("blob", Deno.readFileSync(file));
  const mode = Deno.statSync(file).mode! & 0o100 ? "100755" : "100644";
  const tree = objects.writeTree([{ path: toRaw(basename(file)), mode, id }]);
  repository.point(objects.writeCommit(tree, undefined, "The first program"), repository.branch());
}

/** Writes `best_program.py` beside the task's program, never over another file. Returns its path. */
export function writeBest(program: string, best: Uint8Array): string {
  for (let number = 1;; number++) {
    const name = `best_program${number > 1 ? `_${number}` : ""}${extname(program)}`;
    const path = join(dirname(program), name);
    if (!existsSync(path)) Deno.writeFileSync(path, best, { createNew: true });
    if (Deno.statSync(path).isFile && Buffer.from(best).equals(Deno.readFileSync(path))) {
      return path;
    }
  }
}
