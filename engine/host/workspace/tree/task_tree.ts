// What the workspace and an isolated tree have in common.

import { onDisk } from "../disk_errors.ts";
import type { Commits } from "../git/commits.ts";
import type { Repository } from "../git/repository.ts";
import type { StagedFile, Tree } from "../types.ts";
import type { Checkout } from "./checkout.ts";
import { patternFor, plainPath } from "./excludes.ts";
import type { FrozenFiles } from "./frozen.ts";
import { StagedInputs } from "./inputs.ts";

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
  protected readonly inputs: StagedInputs;
  #last: Promise<unknown> = Promise.resolve();

  /** `stagedList` is a file that names the staged inputs, for a tree that outlives a crash. */
  constructor(protected readonly parts: TreeParts, stagedList?: string) {
    this.dir = parts.checkout.dir;
    this.putFrozenBack = parts.frozen.guard(this.dir, parts.checkout.timestamps);
    this.inputs = new StagedInputs(parts.checkout, parts.repository, stagedList);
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
    return this.inTurn(() => this.inputs.replace(files));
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
}
