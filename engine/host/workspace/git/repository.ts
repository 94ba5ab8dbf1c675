// The `.git` that tasks and users see. A task can write anything there, so the engine never runs
// Git in it: refs and HEAD are written as plain files, which no hook, lock or setting can stop.

import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { entryAt, remove, replaceFile, textAt } from "../files.ts";
import { type HashName, ObjectStore } from "./objects.ts";
import { Reftable } from "./reftable.ts";

/** What a killed Git, or a merge or rebase left half done, leaves behind. */
const DEBRIS =
  /\.lock$|^(MERGE_(HEAD|MSG|MODE)|(CHERRY_PICK|REVERT|REBASE)_HEAD|rebase-(merge|apply)|sequencer)$/;
const OBJECT_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;
/** Comes before each line that the engine adds to `info/exclude`. */
const OURS = "# crucible";

export class Repository {
  /** Differs from `gitDir` in a linked worktree. */
  readonly commonDir: string;
  readonly objects: ObjectStore;
  /** Where refs are not files: the shared ones, and this worktree's HEAD. */
  readonly #tables?: { refs: Reftable; head: Reftable };
  #spare?: Repository;
  #tags?: string;

  constructor(readonly gitDir: string) {
    this.commonDir = resolve(gitDir, textAt(join(gitDir, "commondir"))?.trim() ?? ".");
    const config = textAt(join(this.commonDir, "config")) ?? "";
    const hash = /objectformat\s*=\s*sha256/i.test(config) ? "sha256" : "sha1";
    this.objects = new ObjectStore(join(this.commonDir, "objects"), hash);
    if (!/refstorage\s*=\s*reftable/i.test(config)) return;
    const [refs, head] = [this.commonDir, gitDir].map((dir) => new Reftable(dir, this.objects));
    this.#tables = { refs, head };
  }

  /** The repository whose top folder is `dir`. Never looks in the folders above. */
  static at(dir: string): Repository | undefined {
    if (!existsSync(join(dir, ".git"))) return;
    const pointer = /^gitdir: (.*)/.exec(textAt(join(dir, ".git")) ?? "")?.[1];
    const repository = new Repository(resolve(dir, pointer ?? ".git"));
    return existsSync(repository.objects.dir) ? repository : undefined;
  }

  /** The nearest repository at or above `dir`, with its top folder. */
  static around(dir: string): { top: string; repository: Repository } | undefined {
    const repository = Repository.at(dir);
    if (repository) return { top: dir, repository };
    return dir === "/" ? undefined : Repository.around(resolve(dir, ".."));
  }

  /** A new, empty repository; with `sharing`, it reads that one's objects as `clone --shared` does. */
  static create(dir: string, sharing?: Repository): Repository {
    const gitDir = join(dir, ".git");
    remove(gitDir);
    for (const part of ["objects/info", "refs/heads"]) {
      Deno.mkdirSync(join(gitDir, part), { recursive: true });
    }
    const write = (name: string, text: string) => Deno.writeTextFileSync(join(gitDir, name), text);
    write("config", baseConfig(sharing?.objects.hash ?? "sha1"));
    write("HEAD", "ref: refs/heads/main\n");
    if (sharing) write("objects/info/alternates", `${sharing.objects.dir}\n`);
    if (sharing) write("packed-refs", sharing.tags());
    const shallow = sharing?.shallow();
    if (shallow) write("shallow", shallow);
    return new Repository(gitDir);
  }

  /** From now on, the refs and objects that the engine writes also go to `spare`. */
  mirrorTo(spare: Repository): void {
    this.#spare = spare;
    this.objects.spare = spare.objects.dir;
  }

  /** The tags as they were when first asked for, in the form of `packed-refs`. */
  tags(): string {
    const list = (): string[] => {
      if (this.#tables) return this.#tables.refs.read("show-ref", "--tags")?.split("\n") ?? [];
      const packed = textAt(join(this.commonDir, "packed-refs"))?.match(/^\w+ refs\/tags\/.*/gm);
      const folder = join(this.commonDir, "refs/tags");
      const names = existsSync(folder)
        ? readdirSync(folder, { recursive: true, encoding: "utf8" })
        : [];
      const loose = names.flatMap((name) => {
        const id = asId(textAt(join(folder, name)));
        return id ? `${id} refs/tags/${name}` : [];
      });
      return [...packed ?? [], ...loose];
    };
    return this.#tags ??= [
      ...new Map(list().map((row) => [row.split(" ")[1], `${row}\n`])).values(),
    ].join("");
  }

  /** Whether a merge, a rebase or another Git command is under way. */
  isBusy(): boolean {
    return readdirSync(this.gitDir).some((name) => name !== "REBASE_HEAD" && DEBRIS.test(name));
  }

  shallow(): string | undefined {
    return textAt(join(this.commonDir, "shallow"));
  }

  /** The ref that HEAD names, unless it is detached. */
  branch(): string | undefined {
    if (this.#tables) return this.#tables.head.read("symbolic-ref", "-q", "HEAD");
    return /^ref: (refs\/heads\/\S+)/.exec(textAt(join(this.gitDir, "HEAD")) ?? "")?.[1];
  }

  head(): string | undefined {
    const branch = this.branch();
    if (branch) return this.readRef(branch);
    return asId(this.#tables?.head.read("rev-parse", "HEAD") ?? textAt(join(this.gitDir, "HEAD")));
  }

  readRef(ref: string): string | undefined {
    if (this.#tables) return this.#tables.refs.read("rev-parse", "-q", "--verify", ref);
    const loose = asId(textAt(join(this.commonDir, ref)));
    if (loose) return loose;
    const packed = textAt(join(this.commonDir, "packed-refs"))?.split("\n");
    return asId(packed?.find((line) => line.endsWith(` ${ref}`))?.split(" ")[0]);
  }

  writeRef(ref: string, id: string): void {
    if (this.#tables) this.#tables.refs.write("update-ref", ref, id);
    else writeSmallFile(join(this.commonDir, ref), `${id}\n`);
    this.#spare?.writeRef(ref, id);
  }

  /** Puts HEAD on `branch` at `commit`, whatever state a task left it in. */
  point(commit: string, branch: string | undefined): void {
    for (const name of readdirSync(this.gitDir)) {
      if (DEBRIS.test(name)) remove(join(this.gitDir, name));
    }
    if (branch) {
      remove(join(this.commonDir, `${branch}.lock`));
      this.writeRef(branch, commit);
    }
    const table = this.#tables?.head;
    if (!table) {
      writeSmallFile(join(this.gitDir, "HEAD"), `${branch ? `ref: ${branch}` : commit}\n`);
    } else if (branch) table.write("symbolic-ref", "HEAD", branch);
    else table.write("update-ref", "--no-deref", "HEAD", commit);
  }

  /** Clears the index away, and returns where a new one goes. */
  vacateIndex(): string {
    remove(join(this.gitDir, "index"));
    return join(this.gitDir, "index");
  }

  /** The patterns in `info/exclude` that the engine did not add. */
  excludeLines(): string[] {
    const path = join(this.commonDir, "info/exclude");
    const text = existsSync(path) ? textAt(Deno.realPathSync(path)) : undefined;
    return ignoreLines(text?.replace(new RegExp(`^${OURS}\n.*`, "gm"), ""));
  }

  /** Adds the patterns that `info/exclude` lacks. */
  addExcludes(patterns: string[]): void {
    const path = join(this.commonDir, "info/exclude");
    const text = textAt(path) ?? "";
    const present = new Set(text.split(/\r?\n/));
    const missing = patterns.filter((pattern) => !present.has(pattern));
    if (missing.length === 0) return;
    const added = (/[^\n]$/.test(text) ? "\n" : "") +
      missing.map((pattern) => `${OURS}\n${pattern}\n`).join("");
    // Renaming over a file waits for the disk, and a task may have left a link here.
    if (text && entryAt(path)!.nlink === 1) Deno.writeTextFileSync(path, added, { append: true });
    else replaceFile(path, text + added);
  }
}

export function ignoreLines(text = ""): string[] {
  return text.replace(/^\uFEFF/, "").split(/\r?\n/).filter((line) => line && !line.startsWith("#"));
}

export function baseConfig(hash: HashName): string {
  return hash === "sha1"
    ? "[core]\n\trepositoryformatversion = 0\n"
    : "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n";
}

function asId(text: string | undefined): string | undefined {
  return OBJECT_ID.exec(text?.trim() ?? "")?.[0];
}

/** One write of the same length is as safe from a kill as a rename, and makes ext4 flush nothing. */
function writeSmallFile(path: string, text: string): void {
  const entry = entryAt(path);
  const bytes = new TextEncoder().encode(text);
  const reusable = entry?.isFile && entry.nlink === 1 && entry.mode & 0o200;
  if (!reusable || entry?.size !== bytes.length) return replaceFile(path, bytes);
  using file = Deno.openSync(path, { write: true });
  file.writeSync(bytes);
}
