// A long-lived tree that only ever receives commits, for measuring. It lies beside the workspace,
// so that a path such as `../data` means the same in both.

import { join } from "node:path";
import { entryAt, parentFolders, remove, vacate } from "../files.ts";
import type { Side, Tree } from "../types.ts";
import type { Checkout } from "./checkout.ts";
import { UntrackedFiles } from "./untracked.ts";

const SUFFIX = /\.crucible-\d(\.saved)?$/;

export function sideDir(workspaceDir: string, number: number): string {
  return `${workspaceDir}.crucible-${number}`;
}

/** Any other folder gives itself. */
export function workspaceBeside(dir: string): string {
  return dir.replace(SUFFIX, "");
}

/** Whether a folder is a side or its checkpoint, which a live or a dead run leaves in its pack. */
export function isSideDir(path: string): boolean {
  return SUFFIX.test(path);
}

export class SideTree implements Side {
  readonly #untracked: UntrackedFiles;
  #tracked = new Set<string>();

  /** `present` gives the files a fresh `.git`, as tasks see it. */
  constructor(private readonly checkout: Checkout, private readonly present: () => Promise<Tree>) {
    this.#untracked = new UntrackedFiles(checkout.dir, `${checkout.dir}.saved`);
  }

  async receive(id: string): Promise<{ tree: Tree; warm: boolean }> {
    const { checkout } = this;
    Deno.mkdirSync(checkout.dir, { recursive: true });
    const wasWarm = this.#untracked.hasCheckpoint;
    this.#removeStrayAttributes();
    await checkout.reset(id, wasWarm ? "untracked" : "nothing");
    this.#tracked = new Set(checkout.paths());
    const warm = wasWarm && this.#untracked.rollBack(this.#tracked);
    if (wasWarm && !warm) await checkout.reset(id, "nothing");
    return { tree: await this.present(), warm };
  }

  checkpoint(): void {
    this.#untracked.save(this.#tracked);
  }

  cool(): void {
    this.#untracked.forget();
  }

  remove(): void {
    this.cool();
    remove(this.checkout.dir);
  }

  /** Git would convert the next tree's files by them, before the clean-up that removes them. */
  #removeStrayAttributes(): void {
    const { dir } = this.checkout;
    for (const folder of new Set(["", ...[...this.#tracked].flatMap(parentFolders)])) {
      const path = join(folder, ".gitattributes");
      if (!this.#tracked.has(path) && entryAt(join(dir, path))) vacate(dir, path);
    }
  }
}
