// Frozen injects are captured once, so neither a task nor a later edit to the pack changes them.

import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import {
  digestOfFile,
  entryAt,
  parentFolders,
  remove,
  settledStamp,
  unlock,
  vacate,
} from "../files.ts";
import type { Timestamps } from "./timestamps.ts";

export interface FrozenFile {
  path: string;
  digest: string;
  mode: number;
}

export class FrozenFiles {
  /** `dir` holds the captured copies, named by digest. `folders` take no new files. */
  constructor(
    private readonly dir: string,
    readonly files: FrozenFile[],
    public folders: string[] = [],
  ) {}

  static capture(dir: string, sources: { from: string; to: string }[]): FrozenFiles {
    remove(dir);
    const files = sources.map(({ from, to }) => {
      const copy = join(dir, "new");
      Deno.mkdirSync(dir, { recursive: true });
      Deno.copyFileSync(from, copy);
      Deno.chmodSync(copy, 0o400);
      const digest = digestOfFile(copy);
      Deno.renameSync(copy, join(dir, digest));
      return { path: to, digest, mode: Deno.statSync(from).mode! & 0o777 };
    });
    return new FrozenFiles(dir, files);
  }

  verify(): void {
    for (const file of this.files) this.#verifiedCopy(file);
  }

  /**
   * A function that puts the files back under `root`, and returns those that had changed. `onEdit`
   * is first told of each, with the path of its true copy.
   */
  guard(
    root: string,
    timestamps: Timestamps,
    onEdit?: (path: string, copy: string) => void,
  ): () => string[] {
    const verified = new Map<string, string>();
    const folders = [...new Set(this.files.flatMap(({ path }) => parentFolders(path)))];
    const intact = ({ path, digest, mode }: FrozenFile): boolean => {
      const entry = entryAt(join(root, path));
      if (!entry?.isFile || (entry.mode & 0o777) !== mode) return false;
      const stamp = settledStamp(entry);
      if (stamp && verified.get(path) === stamp) return true;
      if (digestOfFile(join(root, path)) !== digest) return false;
      if (stamp) verified.set(path, stamp);
      return true;
    };
    return () => {
      const replaced = folders.filter((folder) => !entryAt(join(root, folder))?.isDirectory);
      const changed = this.files.filter((file) =>
        replaced.some((folder) => file.path.startsWith(`${folder}/`)) || !intact(file)
      );
      for (const file of changed) onEdit?.(file.path, this.#verifiedCopy(file));
      const putBack = () =>
        changed.forEach((file) => {
          timestamps.leaving(join(root, file.path));
          this.#putBack(root, file);
          timestamps.arrived(join(root, file.path), file.digest, "engine");
        });
      try {
        putBack();
      } catch (error) {
        if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
        unlock(root);
        putBack();
      }
      return changed.map(({ path }) => path);
    };
  }

  #putBack(root: string, file: FrozenFile): void {
    Deno.copyFileSync(this.#verifiedCopy(file), vacate(root, file.path));
    Deno.chmodSync(join(root, file.path), file.mode);
  }

  #verifiedCopy({ path, digest }: FrozenFile): string {
    const copy = join(this.dir, digest);
    if (entryAt(copy)?.isFile && digestOfFile(copy) === digest) return copy;
    throw new UserError(
      `the copy of the frozen file ${path} in ${this.dir} was changed or deleted, ` +
        "so this run can no longer be trusted; start a new one",
    );
  }
}
