// What the workspace and an isolated tree have in common.

import { join } from "node:path";
import { onDisk } from "../disk_errors.ts";
import { entryAt, realLocation } from "../files.ts";
import type { Commits } from "../git/commits.ts";
import { toRaw } from "../git/objects.ts";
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

const MAX_SHOWN_BYTES = 200_000;

export class TaskTree implements Tree {
  readonly dir: string;
  protected readonly putFrozenBack: () => string[];
  /** Frozen files that were put back and not yet reported. */
  protected readonly tampered = new Set<string>();
  protected readonly inputs: StagedInputs;
  /** The small frozen files that were last put back: as they should be, and as they had become. */
  readonly #undone = new Map<string, [copy: string, edited?: Uint8Array]>();
  #last: Promise<unknown> = Promise.resolve();

  /** `stagedList` is a file that names the staged inputs, for a tree that outlives a crash. */
  constructor(protected readonly parts: TreeParts, stagedList?: string) {
    this.dir = parts.checkout.dir;
    this.putFrozenBack = parts.frozen.guard(
      this.dir,
      parts.checkout.timestamps,
      (path, copy) => this.#noteEdit(path, copy),
    );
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

  undoneEdits(paths: string[]): [from: string, to: string] {
    const { commits, checkout: { plumbing: { repository: { objects } } } } = this.parts;
    const side = (read: (copy: string, edited?: Uint8Array) => Uint8Array | undefined) =>
      commits.pin(objects.writeTree(paths.flatMap((path) => {
        const bytes = this.#undone.has(path) && read(...this.#undone.get(path)!);
        return bytes ? { path: toRaw(path), mode: "100644", id: objects.write("blob", bytes) } : [];
      })));
    return [side((copy) => Deno.readFileSync(copy)), side((_, edited) => edited)];
  }

  #noteEdit(path: string, copy: string): void {
    const file = join(this.dir, path);
    this.#undone.delete(path);
    try {
      const entry = realLocation(file) === file ? entryAt(file) : undefined;
      if (Math.max(entry?.size ?? 0, entryAt(copy)!.size) > MAX_SHOWN_BYTES) return;
      this.#undone.set(path, [copy, entry?.isFile ? Deno.readFileSync(file) : undefined]);
    } catch {
      // It is only for show, and a task may have made the file unreadable.
    }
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
    const wanted = new Set(files.map(({ path }) => path));
    if (folders.every((folder) => holdsOnly(this.dir, folder, wanted))) return;
    for (const path of await checkout.sweep(folders, wanted)) this.tampered.add(path);
  }

  /** Runs `work` once earlier operations on this tree are done: they share one index. */
  protected inTurn<T>(work: () => T | Promise<T>): Promise<T> {
    const result = this.#last.then(() => onDisk(work));
    this.#last = result.catch(() => {});
    return result;
  }
}

/** Spares asking Git what was added to a folder, which is mostly nothing. False if in any doubt. */
function holdsOnly(root: string, folder: string, wanted: Set<string>): boolean {
  try {
    return [...Deno.readDirSync(join(root, folder))].every(({ name, isDirectory }) => {
      const path = join(folder, name);
      if (name === ".git" || name.includes("\uFFFD")) return false;
      return isDirectory ? holdsOnly(root, path, wanted) : wanted.has(path);
    });
  } catch {
    return false;
  }
}
