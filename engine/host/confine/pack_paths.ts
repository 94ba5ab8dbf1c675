// What a sandbox has of its pack. The pack's folder is hidden, since the holdout and the state lie
// there. The script that a command runs, and what the manifest lists, is put back.

import { existsSync } from "node:fs";
import { basename, isAbsolute, join, relative, resolve } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { simpleCommands } from "../../base/process/diagnose.ts";
import { shellWords } from "../../base/text/format.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { underHome } from "../agents/secrets.ts";
import { isWithin, realLocation } from "../workspace/files.ts";
import { workspaceBeside } from "../workspace/tree/side.ts";
import { hide, type Mount, mount } from "./mount.ts";
import { inSystem } from "./system.ts";

const INTERPRETER =
  /^((ba|da|k|z)?sh|source|\.|python[\d.]*|uv|node|deno|bun|tsx|ruby|perl|php|lua|julia|Rscript)$/;

export interface Listing {
  read_only: string[];
  read_write: string[];
}

/** Where an entry of `read_only` or `read_write` points. */
export function listedPath(path: string, packDir: string, home: string): string {
  return path.startsWith("~") ? underHome(home, path) : resolve(packDir, path);
}

export class PackPaths {
  readonly packDir: string;
  readonly stateDir: string;
  readonly workspaceDir: string;

  constructor(
    private readonly manifest: Manifest,
    stateDir: string,
    private readonly home: string,
  ) {
    [this.packDir, this.stateDir, this.workspaceDir] = [
      manifest.packDir,
      stateDir,
      manifest.workspaceDir,
    ].map(realLocation);
  }

  /** Whether `tree` is another than the workspace. */
  isPrivate(tree: string): boolean {
    return realLocation(tree) !== this.workspaceDir;
  }

  /** Whether an agent's code can write there, so that nothing found there may decide a mount. */
  isAgents(path: string): boolean {
    const top = join(
      this.workspaceDir,
      "..",
      relative(join(this.workspaceDir, ".."), path).split("/")[0],
    );
    return isWithin(this.stateDir, path) || isWithin(this.workspaceDir, path) ||
      workspaceBeside(top) === this.workspaceDir;
  }

  /** A workspace that holds its pack must not let the agent change the next run's rules. */
  hidden(tree: string): Mount[] {
    const folders = [this.packDir, this.stateDir, join(this.packDir, "state"), this.workspaceDir]
      .filter((path) => existsSync(path) && !isWithin(path, this.home));
    if (!isWithin(tree, this.packDir)) return folders.map(hide);
    const { path, workflow } = this.manifest;
    const rules = [path, resolve(this.packDir, workflow?.file ?? "workflow.star")]
      .filter(existsSync).map(realLocation);
    return [
      ...folders.filter((folder) => folder !== this.packDir).map(hide),
      ...rules.flatMap((file) => [...pinned(tree, file), mount("read", file)]),
      ...isWithin(tree, this.stateDir) ? pinned(tree, this.stateDir) : [],
    ];
  }

  /** What `holdout_cmd` names in the pack, unless another of the judge's commands names it too. */
  holdoutFiles(): string[] {
    const { holdout_cmd = "", ...others } = this.manifest.judge ?? {};
    const shared = Object.entries(others).filter(([key]) => key.endsWith("_cmd"))
      .flatMap(([, command]) => this.#wordsIn(String(command), this.workspaceDir));
    return this.#wordsIn(holdout_cmd, this.packDir).filter((path) =>
      path !== this.packDir && isWithin(this.packDir, path) && realLocation(path) === path &&
      !isWithin(path, this.workspaceDir) && !shared.some((other) => isWithin(path, other)) &&
      (!this.isAgents(path) || isWithin(this.workspaceDir, this.packDir))
    );
  }

  /** The pack's scripts that `command` runs, as in `sh ../judge.sh`. With `anywhere`, any script. */
  scripts(command: string, { cwd, tree, anywhere }: Naming): Mount[] {
    const run = simpleCommands(command).flatMap((words) => {
      const [program = "", ...rest] = words.filter((word) =>
        !/^(\w+=|-|(exec|env|run)$)/.test(word)
      );
      return INTERPRETER.test(basename(program)) ? [program, ...rest.slice(0, 1)] : [program];
    });
    return this.#paths(run, cwd).filter((path) => !isWithin(tree, path)).flatMap((path) => {
      // Beside a clone lie links to the workspace's neighbours.
      const source = realLocation(path);
      if (this.isAgents(source) || isWithin(source, this.stateDir)) return [];
      const isOpen = isWithin(this.packDir, source) || (anywhere && !inSystem(path));
      return isOpen && Deno.statSync(source).isFile ? [mount("read", path, source)] : [];
    });
  }

  /** Throws if one is missing. `table` names the listing in that message. */
  listed(table: string, listing: Listing, tree: string): Mount[] {
    return (["read_only", "read_write"] as const).flatMap((key) =>
      listing[key].flatMap((entry) => {
        const path = listedPath(entry, this.packDir, this.home);
        if (!existsSync(path)) throw new UserError(`[${table}].${key}: no such path: ${path}`);
        const source = Deno.realPathSync(path);
        const besideTree = resolve(tree, relative(this.workspaceDir, path));
        const isLinked = !isAbsolute(entry) && !isWithin(tree, besideTree) &&
          existsSync(besideTree) && Deno.realPathSync(besideTree) === source;
        const hiddenAnyway = isWithin(this.packDir, path) || isWithin(this.home, path);
        return [
          source,
          ...hiddenAnyway || !inSystem(path) ? [path] : [],
          ...isLinked ? [besideTree] : [],
        ]
          .map((at) => mount(key === "read_only" ? "read" : "write", at, source));
      })
    );
  }

  #wordsIn(command: string, cwd: string): string[] {
    return this.#paths(shellWords(command), cwd);
  }

  #paths(words: string[], cwd: string): string[] {
    return words.filter((word) => word && !word.startsWith("-"))
      .map((word) => word.startsWith("~/") ? underHome(this.home, word) : resolve(cwd, word))
      .filter((path) => existsSync(path) && !/^\/(proc|dev)\//.test(path));
  }
}

interface Naming {
  cwd: string;
  tree: string;
  anywhere: boolean;
}

/** A mount point cannot be renamed, so nothing else can be put in the place of `path`. */
export function pinned(tree: string, path: string): Mount[] {
  const parent = join(path, "..");
  return parent !== tree && isWithin(tree, parent)
    ? [...pinned(tree, parent), mount("write", parent)]
    : [];
}
