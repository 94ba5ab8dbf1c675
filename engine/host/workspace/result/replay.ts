// Rewrites kept commits onto another commit, file by file.

import { UserError } from "../../../../dsl/errors.ts";
import { clashesIn } from "../git/merge.ts";
import { type Entry, fromRaw, type ObjectStore } from "../git/objects.ts";
import type { Plumbing } from "../git/plumbing.ts";

export interface Change extends Entry {
  /** The id the file had; undefined if it is new. */
  was?: string;
  wasMode?: string;
}

export interface KeptCommit {
  id: string;
  message: string;
  /** A Git identity with its time. */
  author: string;
  changes: Change[];
}

/** The mode of a file that a change deletes. */
export const ABSENT = "000000";

/** The commits after `base` up to `head` that change anything, oldest first. */
export async function keptCommits(
  plumbing: Plumbing,
  base: string,
  head: string,
): Promise<KeptCommit[]> {
  const format = "--format=%H%x00%an <%ae> %ad%x00%B";
  const args = [
    "log",
    "-z",
    "--reverse",
    "--first-parent",
    "-m",
    "--raw",
    "--no-renames",
    "--no-abbrev",
  ];
  const fields = await plumbing.fields([...args, "--date=raw", format, `${base}..${head}`, "--"]);
  const commits: KeptCommit[] = [];
  for (let at = 0; at < fields.length;) {
    const [id, author, message] = fields.slice(at, at += 3).map(fromRaw);
    const changes: Change[] = [];
    for (; /^\n?:/.test(fields[at] ?? ""); at += 2) {
      const [wasMode, mode, was, id] = fields[at].trim().slice(1).split(" ");
      const path = fields[at + 1];
      changes.push({ path, mode, id, wasMode, was: wasMode === ABSENT ? undefined : was });
    }
    if (changes.length > 0) commits.push({ id, author, message: message.trim(), changes });
  }
  return commits;
}

/** Writes the commits into `store` on top of `onto`; returns the last. */
export function replay(
  commits: Omit<KeptCommit, "id">[],
  { store, onto, files }: { store: ObjectStore; onto: string; files: Entry[] },
): string {
  const current = new Map(files.map((file) => [file.path, file]));
  return commits.reduce((parent, { changes, message, author }) => {
    for (const { path, mode, id } of changes) {
      if (mode === ABSENT) current.delete(path);
      else current.set(path, { path, mode, id });
    }
    const [clash] = clashesIn(current);
    if (clash !== undefined) {
      throw new UserError(
        `cannot replay the result: ${fromRaw(clash)} would be both a file and a folder`,
      );
    }
    return store.writeCommit(store.writeTree([...current.values()]), parent, message, author);
  }, onto);
}

/** The first file that the commits expect to be other than it is in `files`. */
export function firstMismatch(
  commits: KeptCommit[],
  files: Entry[],
  prefix: string,
): string | undefined {
  const ids = new Map(files.map(({ path, id }) => [path, id]));
  const first = new Map(
    commits.flatMap(({ changes }) => changes).toReversed().map(({ path, was }) => [path, was]),
  );
  const path = first.keys().find((path) => ids.get(prefix + path) !== first.get(path));
  return path && fromRaw(path);
}

export interface Sifted {
  commits: KeptCommit[];
  /** The paths whose last version is unwanted, and those that lost an earlier one. */
  staying: string[];
  dropped: string[];
}

/** The commits without the unwanted versions of files that later ones replace or delete. */
export function dropPassing(
  commits: KeptCommit[],
  isUnwanted: (change: Change) => boolean,
): Sifted {
  const last = new Map(commits.flatMap(({ changes }) => changes).map((it) => [it.path, it]));
  // What each path held before the change that was dropped.
  const before = new Map<string, string | undefined>();
  const dropped = new Set<string>();
  const keep = (change: Change): Change[] => {
    const { path, id } = change;
    const was = before.has(path) ? before.get(path) : change.was;
    if (isUnwanted(change) && last.get(path) !== change) {
      before.set(path, was);
      dropped.add(fromRaw(path));
      return [];
    }
    const isDeletion = change.mode === ABSENT;
    const changesNothing = before.delete(path) && (isDeletion ? !was : was === id);
    return changesNothing ? [] : [{ ...change, was }];
  };
  return {
    commits: commits.map((commit) => ({ ...commit, changes: commit.changes.flatMap(keep) }))
      .filter(({ changes }) => changes.length > 0),
    staying: [...last.values()].filter(isUnwanted).map(({ path }) => fromRaw(path)),
    dropped: [...dropped],
  };
}

/** The same last files, with the changes of each commit that `isFolded` made part of the next one. */
export function foldForward(
  commits: KeptCommit[],
  isFolded: (commit: KeptCommit) => boolean,
): KeptCommit[] {
  let pending = new Map<string, Change>();
  return commits.flatMap((commit, index) => {
    for (const change of commit.changes) {
      const { was, wasMode } = pending.get(change.path) ?? change;
      pending.set(change.path, { ...change, was, wasMode });
    }
    if (isFolded(commit) && index + 1 < commits.length) return [];
    const changes = [...pending.values()].filter(({ id, mode, was, wasMode }) =>
      mode === ABSENT ? was !== undefined : id !== was || mode !== wasMode
    );
    pending = new Map();
    return changes.length > 0 ? [{ ...commit, changes }] : [];
  });
}
