// A task's files, which a run takes a copy of: the folders of its program and of its evaluator.

import { existsSync, readdirSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";

const MOST_FILES = 5000;
const MOST_BYTES = 500e6;
const LEFT_OUT = /^\.|^(__pycache__|node_modules|(openevolve|skydiscover)_output.*|checkpoints)$/;

/** Absolute paths, the two given among them. */
export function taskFiles(program: string, evaluator: string): string[] {
  const found = new Set([program, evaluator]);
  const seen = new Set<string>();
  let bytes = 0;
  const walk = (dir: string, top: string) => {
    const real = Deno.realPathSync(dir);
    if (seen.has(real)) return;
    seen.add(real);
    // Such a folder is not the task's own, and may hold anything.
    const isShared = [homedir(), tmpdir(), "/"].includes(real);
    for (const name of readdirSync(dir).filter((name) => !LEFT_OUT.test(name))) {
      const path = join(dir, name);
      const entry = existsSync(path) ? statSync(path) : undefined;
      if (entry?.isDirectory() && !isShared && !isEnvironment(path)) walk(path, top);
      if (!entry?.isFile() || isShared && !name.endsWith(".py")) continue;
      found.add(path);
      bytes += entry.size;
      if (found.size <= MOST_FILES && bytes <= MOST_BYTES) continue;
      throw new UserError(
        `${top} holds over ${MOST_FILES} files or ${MOST_BYTES / 1e6} MB, and a run copies a ` +
          "task's folder; give the task a folder of its own, and open large data where it lies " +
          `with --confine 'read_only = ["PATH"]'`,
      );
    }
  };
  for (const file of [evaluator, program]) walk(dirname(file), dirname(file));
  return [...found];
}

function isEnvironment(dir: string): boolean {
  return ["pyvenv.cfg", "conda-meta"].some((name) => existsSync(join(dir, name)));
}

/** The deepest folder that holds all of these folders. */
export function commonFolder([first, ...rest]: string[]): string {
  const holds = (dir: string) => rest.every((other) => `${other}/`.startsWith(`${dir}/`));
  let dir = first;
  while (dir !== "/" && !holds(dir)) dir = dirname(dir);
  return dir;
}

/** A model's key is no business of the code under evaluation. */
export function withoutKeys(yaml: string): string {
  return yaml.replace(/(\bapi_key["']?\s*:\s*["']?)(?!\$\{|null\b)[^\s"',}#]+/g, "$1removed");
}
