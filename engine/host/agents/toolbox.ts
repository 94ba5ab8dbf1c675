// `toolbox_dir`: the pack's skills lie in the harness's skills folder for the length of a turn, so
// they never enter a commit.

import { cpSync, existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { isWithin, remove } from "../workspace/files.ts";
import { TOOLBOX_MARK } from "../workspace/tree/excludes.ts";
import type { Harness } from "./harnesses/types.ts";

const DEFAULT_SKILLS_DIR = ".claude/skills";

/** The folders of the skills to install, by name. */
export function toolboxSkills({ agent, packDir }: Manifest): Map<string, string> {
  if (!agent.toolbox_dir) return new Map();
  const dir = resolve(packDir, agent.toolbox_dir);
  const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory();
  if (!isFolder(dir)) throw new UserError(`[agent].toolbox_dir is not a folder: ${dir}`);
  const names = readdirSync(dir).filter((name) => isFolder(join(dir, name)));
  const unknown = agent.toolbox_exclude.find((name) => !names.includes(name));
  if (unknown !== undefined) {
    throw new UserError(`[agent].toolbox_exclude names "${unknown}", which is not in ${dir}`);
  }
  const wanted = names.filter((name) => !agent.toolbox_exclude.includes(name));
  return new Map(wanted.map((name) => [name, join(dir, name)]));
}

/** A skill that the repository itself has under the same name is left as it is. */
export function installToolbox(manifest: Manifest, harness: Harness, tree: string): Disposable {
  const skills = toolboxSkills(manifest);
  const home = join(tree, harness.profile?.skillsDir ?? DEFAULT_SKILLS_DIR);
  const installed: string[] = [];
  for (const [name, source] of skills) {
    const target = join(home, name);
    const theirs = existsSync(target) && !existsSync(join(target, TOOLBOX_MARK));
    if (theirs || !staysInside(tree, target)) continue;
    remove(target);
    cpSync(source, target, { recursive: true, dereference: true });
    Deno.writeTextFileSync(join(target, TOOLBOX_MARK), "");
    installed.push(target);
  }
  return {
    [Symbol.dispose]() {
      for (const target of installed.filter((path) => staysInside(tree, path))) {
        remove(target);
      }
    },
  };
}

/** False if a symbolic link, which an agent can plant, leads `path` out of the tree. */
function staysInside(tree: string, path: string): boolean {
  if (!existsSync(path)) return staysInside(tree, dirname(path));
  return isWithin(Deno.realPathSync(tree), Deno.realPathSync(path));
}
