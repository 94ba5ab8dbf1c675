// What the workspace and an isolated tree have in common.

import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { onDisk } from "../disk_errors.ts";
import { entryAt, isWithin, remove, vacate } from "../files.ts";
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

  constructor(protected readonly parts: TreeParts) {
    this.dir = parts.checkout.dir;
    this.putFrozenBack = parts.frozen.guard(this.dir);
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
      const { checkout } = this.parts;
      const inputs = join(this.dir, "inputs");
      // Where the repository has an inputs/ of its own, only what was staged may go.
      const shared = !checkout.excludes.rebuildsInputs;
      if (!shared) remove(inputs);
      else if (entryAt(inputs)?.isDirectory()) {
        this.#staged.forEach((path) => remove(join(this.dir, path)));
      }
      const staged = files.map(({ to }) => stagedPath(to));
      if (shared) this.#claim(staged);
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
    return this.inTurn(async () => this.parts.commits.pin(await this.capture()));
  }

  dropHidden(): Promise<string[]> {
    const { checkout, frozen: { files } } = this.parts;
    return this.inTurn(async () =>
      (await checkout.leftovers()).length === 0
        ? []
        : checkout.sweep(["."], new Set(files.map(({ path }) => path)))
    );
  }

  protected async capture(): Promise<string> {
    await this.#enforceFrozen();
    return this.parts.checkout.capture();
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

  /** Takes over one folder of a shared `inputs/` for each producer. */
  #claim(staged: string[]): void {
    const { checkout } = this.parts;
    const folders = [...new Set(staged.map((path) => path.split("/", 2).join("/")))];
    const taken = folders.find((folder) => checkout.tracks(folder));
    if (taken) {
      throw new UserError(
        `cannot stage files in ${taken}, which the repository tracks; rename the task`,
      );
    }
    const paths = checkout.excludes.paths.filter((path) => !this.#staged.includes(path));
    checkout.excludes = { ...checkout.excludes, paths: [...paths, ...folders] };
    this.#staged = folders;
  }
}

function stagedPath(to: string): string {
  const path = join("inputs", to);
  if (path !== "inputs" && isWithin("inputs", path)) return path;
  throw new UserError(`cannot stage ${JSON.stringify(to)}: it lies outside inputs/`);
}
