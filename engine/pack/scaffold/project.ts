// The user's repository, as far as a pack can be proposed from it.

import { readFileSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import type { Env } from "../../base/env.ts";
import { git, noAnswer } from "../../base/git.ts";
import { Processes } from "../../base/process/mod.ts";
import { findProgram } from "../../base/process/find_program.ts";
import type { Files } from "../judge_files.ts";

const MAX_READ_BYTES = 1024 * 1024;

/** `paths` has the committed files, and the `uncommitted` ones too. */
export interface Project extends Files {
  top: string;
  /** Where the user stands, from `top`. Empty at the top. */
  folder: string;
  /** New files that are not ignored. */
  uncommitted: Set<string>;
  /** The paths in `folder`, from there. */
  own: string[];
  /** A file in `folder`. */
  text(name: string): Promise<string>;
  canRun(program: string): boolean;
}

/** Nothing if `dir` is in no Git repository. */
export async function readProject(dir: string, env: Env): Promise<Project | undefined> {
  const processes = new Processes({ env });
  const top = await git(["rev-parse", "--show-toplevel"], { cwd: dir, processes }).catch(
    (error) => {
      if (/not a git repository/.test(error.message)) return undefined;
      throw error;
    },
  );
  if (top === undefined) return;
  const list = async (...args: string[]) =>
    (await git(args, { cwd: top, processes }).catch(noAnswer))?.split("\0").filter(Boolean) ?? [];
  const committed = new Set(await list("ls-tree", "-r", "-z", "--name-only", "HEAD"));
  const present = await list("ls-files", "-z", "--cached", "--others", "--exclude-standard");
  const uncommitted = new Set(present.filter((path) => !committed.has(path) && isFile(top, path)));
  const folder = relative(top, Deno.realPathSync(dir));
  const paths = [...committed, ...uncommitted];
  const read = (path: string) =>
    Promise.resolve(
      isFile(top, path) && statSync(join(top, path)).size <= MAX_READ_BYTES
        ? new TextDecoder().decode(readFileSync(join(top, path)))
        : "",
    );
  const prefix = folder && `${folder}/`;
  return {
    top,
    folder,
    paths,
    uncommitted,
    read,
    own: paths.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length)),
    text: (name) => read(join(folder, name)),
    canRun: (program) => findProgram(program, env.PATH) !== undefined,
  };
}

/** Runs work on commits, so a folder without any has nothing to optimise. */
export function requireCommitted(project: Project | undefined, dir: string): Project {
  if (!project) {
    throw new UserError(
      `${dir} is not in a Git repository; run git init there, and commit the code`,
    );
  }
  if (project.own.some((path) => !project.uncommitted.has(join(project.folder, path)))) {
    return project;
  }
  throw new UserError(`nothing in ${dir} is committed; commit the code to work on`);
}

function isFile(top: string, path: string): boolean {
  return statSync(join(top, path), { throwIfNoEntry: false })?.isFile() ?? false;
}
