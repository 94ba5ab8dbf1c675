// A second copy of the workspace's Git folders, kept in the state folder while a run is unfinished,
// from which one that a task deletes is put back. Objects are hard links, so it takes little room.

import { existsSync, readdirSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { entryAt, isWithin, linkOrCopy, makeParents, remove } from "../files.ts";
import { Repository } from "./repository.ts";

export class SpareHistory {
  readonly #root: string;
  /** The Git folders of modules, relative to the workspace. */
  readonly #modules: string[];

  constructor(stateDir: string, private readonly dir: string, modules: { gitDir: string }[] = []) {
    this.#root = join(stateDir, "workspace.spare");
    this.#modules = modules.map(({ gitDir }) => gitDir).filter((path) => isWithin(".", path));
  }

  /** Makes the copy unless there is one, and has `repositories` write to it from now on. */
  follow(repositories: Repository[]): void {
    if (!entryAt(this.#root)) {
      const part = `${this.#root}.part`;
      remove(part);
      for (const path of [".git", ...this.#modules]) {
        if (!entryAt(join(part, path))) duplicate(join(this.dir, path), join(part, path));
      }
      Deno.renameSync(part, this.#root);
    }
    for (
      const repository of repositories.filter(({ commonDir }) => isWithin(this.dir, commonDir))
    ) {
      repository.mirrorTo(new Repository(join(this.#root, relative(this.dir, repository.gitDir))));
    }
  }

  /** Puts back the workspace's `.git` if `lost`, and that of any module which has none. */
  recover(lost: boolean): void {
    const gone = this.#modules.filter((path) => !existsSync(join(this.dir, path, "objects")));
    for (const path of lost ? [".git", ...gone] : gone) {
      const [from, to] = [join(this.#root, path), join(this.dir, path)];
      if (!entryAt(from) || !entryAt(this.dir)) continue;
      makeParents(this.dir, path);
      // A repository that was made in its place is kept inside the one that comes back.
      const aside = entryAt(to)?.isDirectory && entryAt(from)!.isDirectory && `${to}.replaced`;
      if (aside) {
        remove(aside);
        Deno.renameSync(to, aside);
      } else remove(to);
      duplicate(from, to);
      if (aside) Deno.renameSync(aside, join(to, `replaced-${Date.now()}`));
    }
  }

  drop(): void {
    remove(this.#root);
  }
}

/** Only objects are linked: they alone are never written in place. */
function duplicate(from: string, to: string, immutable = false): void {
  const entry = entryAt(from);
  if (entry?.isDirectory) {
    Deno.mkdirSync(to, { recursive: true });
    const linked = basename(from) === "objects" || immutable && basename(from) !== "info";
    for (const name of readdirSync(from)) duplicate(join(from, name), join(to, name), linked);
  } else if (entry?.isSymlink) Deno.symlinkSync(Deno.readLinkSync(from), to);
  else if (entry?.isFile) {
    Deno.mkdirSync(join(to, ".."), { recursive: true });
    if (immutable) linkOrCopy(from, to);
    else Deno.copyFileSync(from, to);
  }
}
