// What the workspace and an isolated tree have in common.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { onDisk } from "../disk_errors.ts";
import { entryAt, isWithin, parentsOf, remove, replaceFile, textAt, vacate } from "../files.ts";
import type { Commits } from "../git/commits.ts";
import type { Repository } from "../git/repository.ts";
import type { StagedFile, Tree } from "../types.ts";
import type { Checkout } from "./checkout.ts";
import { patternFor, plainPath } from "./excludes.ts";
import type { FrozenFiles } from "./frozen.ts";

export interface TreeParts {
  checkout: Checkout;
  /** The `.git` that tasks in this tree see. */
  repository: Repository;
  commits: Commits;
  frozen: FrozenFiles;
}

export class TaskTree implements Tree {
  readonly dir: string;
  protected readonly putFrozenBack: () => string[];
  /** Frozen files that were put back and not yet reported. */
  protected readonly tampered = new Set<string>();
  #staged: string[] = [];
  #last: Promise<unknown> = Promise.resolve();

  /** `stagedList` is a file that names the staged inputs, for a tree that outlives a crash. */
  constructor(protected readonly parts: TreeParts, private readonly stagedList?: string) {
    this.dir = parts.checkout.dir;
    this.putFrozenBack = parts.frozen.guard(this.dir, parts.checkout.timestamps);
    this.#staged = (stagedList && textAt(stagedList) || "").split("\0")
      .filter((path) => path.startsWith("inputs/") && !parts.checkout.tracks(path));
    this.unstage();
  }

  restoreFrozen(): Promise<string[]> {
    return this.inTurn(async () => {
      await this.#enforceFrozen();
      const changed = [...this.tampered];
      this.tampered.clear();
      return changed;
    });
  }

  stageInputs(files: StagedFile[]): Promise<void> {
    return this.inTurn(() => {
      const { checkout, repository } = this.parts;
      const staged = files.map(({ to }) => stagedPath(to));
      const taken = checkout.tracks("inputs") && staged.find((path) => checkout.tracks(path));
      if (taken) {
        throw new UserError(`cannot stage ${taken}, which the repository tracks; rename the task`);
      }
      this.unstage();
      if (staged.length === 0) return;
      if (this.stagedList) replaceFile(this.stagedList, staged.join("\0"));
      this.#staged = staged;
      checkout.excludes = { ...checkout.excludes, paths: [...checkout.excludes.paths, ...staged] };
      repository.addExcludes(staged.map(patternFor));
      for (const [index, { from }] of files.entries()) {
        const target = vacate(this.dir, staged[index]);
        Deno.copyFileSync(from, target);
        Deno.chmodSync(target, Deno.statSync(from).mode! & 0o555);
      }
    });
  }

  exclude(paths: string[]): void {
    const { checkout, repository } = this.parts;
    const added = paths.map(plainPath);
    checkout.excludes = {
      ...checkout.excludes,
      paths: [...new Set([...checkout.excludes.paths, ...added])],
    };
    repository.addExcludes(added.map(patternFor));
  }

  snapshot(): Promise<string> {
    return this.inTurn(async () => this.parts.commits.pin(await this.capture({ judged: true })));
  }

  dropHidden(): Promise<string[]> {
    const { checkout, frozen: { files } } = this.parts;
    return this.inTurn(async () =>
      (await checkout.leftovers()).length === 0
        ? []
        : checkout.sweep(["."], new Set(files.map(({ path }) => path)))
    );
  }

  protected async capture(options?: { judged: boolean }): Promise<string> {
    await this.#enforceFrozen();
    return this.parts.checkout.capture(options);
  }

  async #enforceFrozen(): Promise<void> {
    const { checkout, frozen: { files, folders } } = this.parts;
    for (const path of this.putFrozenBack()) this.tampered.add(path);
    if (folders.length === 0) return;
    const wanted = new Set(files.map(({ path }) => path));
    for (const path of await checkout.sweep(folders, wanted)) this.tampered.add(path);
  }

  /** Runs `work` once earlier operations on this tree are done: they share one index. */
  protected inTurn<T>(work: () => T | Promise<T>): Promise<T> {
    const result = this.#last.then(() => onDisk(work));
    this.#last = result.catch(() => {});
    return result;
  }

  /** Removes the staged inputs, and the folders that held nothing else. */
  protected unstage(): void {
    if (this.#staged.length === 0) return;
    const { checkout } = this.parts;
    const staged = new Set(this.#staged.splice(0));
    for (const path of staged) {
      const folders = parentsOf(path).map((folder) => join(this.dir, folder));
      if (!folders.every((folder) => entryAt(folder)?.isDirectory())) continue;
      remove(join(this.dir, path));
      for (const folder of folders.toReversed()) {
        if (readdirSync(folder).length === 0) remove(folder);
      }
    }
    const paths = checkout.excludes.paths.filter((path) => !staged.has(path));
    checkout.excludes = { ...checkout.excludes, paths };
    if (this.stagedList) remove(this.stagedList);
  }
}

function stagedPath(to: string): string {
  const path = join("inputs", to);
  if (path !== "inputs" && isWithin("inputs", path)) return path;
  throw new UserError(`cannot stage ${JSON.stringify(to)}: it lies outside inputs/`);
}
