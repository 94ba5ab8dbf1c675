// A branch in the making: kept commits as edits, merged by lines onto files that may have changed.

import { shortDigest } from "../../../base/text/digest.ts";
import { clashesIn, type Edit, isSame, mergeFile } from "../git/merge.ts";
import { type Entry, fromRaw } from "../git/objects.ts";
import type { Blobs, Hunk } from "./blobs.ts";
import { ABSENT, type KeptCommit } from "./replay.ts";

/** By path, as in an `Entry`. */
export type Files = Map<string, Entry>;
export type Edits = Map<string, Edit>;

/** One commit of the branch, and the kept ones that it stands for. */
export interface Step {
  commits: KeptCommit[];
  edits: Edits;
}

export interface Draft {
  steps: Step[];
  /** All of them together. */
  edits: Edits;
}

export interface Conflict {
  paths: string[];
  commits: KeptCommit[];
}

export interface MergeOptions {
  blobs: Blobs;
  /** Edits of neighbouring lines merge too. Git takes them for a conflict. */
  neighbours?: boolean;
}

export function toDraft(steps: Step[]): Draft {
  return { steps, edits: steps.map(({ edits }) => edits).reduce(combined, new Map()) };
}

/** The same for drafts that end in the same files. */
export function draftKey({ edits }: Draft): string {
  const rows = [...edits].map(([path, { to }]) => `${path}\0${to?.mode} ${to?.id}`);
  return shortDigest(rows.sort().join("\0")).slice(0, 20);
}

/** The commits as they change `files`, in which their paths lie under `prefix`. */
export function stepsFrom(commits: KeptCommit[], files: Files, prefix: string): Step[] {
  const current = new Map<string, Entry | undefined>(files);
  return commits.map((commit) => {
    const edits: Edits = new Map();
    for (const { path: own, mode, id } of commit.changes) {
      const path = prefix + own;
      const to = mode === ABSENT ? undefined : { path, mode, id };
      edits.set(path, { from: current.get(path), to });
      current.set(path, to);
    }
    return { commits: [commit], edits };
  });
}

/**
 * Merges steps onto `files`. One that does not merge is joined to the next, which may undo or finish
 * what is in the way, as when `files` have the outcome of both. One that changes nothing goes.
 */
export async function rebase(
  steps: Step[],
  files: Files,
  options: MergeOptions,
): Promise<Draft | Conflict> {
  const current = new Map(files);
  const merged: Step[] = [];
  let stuck: { step: Step; paths: string[] } | undefined;
  for (const next of steps) {
    if (stuck && !follows(next, stuck.step)) break;
    const step: Step = stuck ? joined(stuck.step, next) : next;
    const edits: Edits = new Map();
    const paths: string[] = [];
    for (const [path, edit] of step.edits) {
      const outcome = await mergeFile(
        current.get(path),
        edit,
        (...all) => mergeHunks(all, options),
      );
      if (!outcome) paths.push(path);
      else if (!isSame(outcome.from, outcome.to)) edits.set(path, outcome);
    }
    stuck = paths.length > 0 ? { step, paths } : undefined;
    if (stuck || edits.size === 0) continue;
    for (const [path, { to }] of edits) {
      to ? current.set(path, { ...to, path }) : current.delete(path);
    }
    merged.push({ ...step, edits });
  }
  const [clash] = clashesIn(current);
  const paths = stuck?.paths ?? (clash === undefined ? undefined : [clash]);
  if (!paths) return toDraft(merged);
  const isInvolved = ({ edits }: Step) =>
    edits.keys().some((path) => paths.some((it) => `${path}/`.startsWith(`${it}/`)));
  const commits = steps.filter(isInvolved).flatMap(({ commits }) => commits);
  return { paths: paths.map(fromRaw), commits };
}

/** Otherwise a step that was left out lies between them, and joining them would bring it back. */
function follows(next: Step, earlier: Step): boolean {
  return next.edits.entries().every(([path, { from }]) =>
    !earlier.edits.has(path) || isSame(earlier.edits.get(path)!.to, from)
  );
}

function joined(first: Step, next: Step): Step {
  return { commits: [...first.commits, ...next.commits], edits: combined(first.edits, next.edits) };
}

function combined(first: Edits, next: Edits): Edits {
  const all = new Map(first);
  for (const [path, edit] of next) {
    const { from } = first.get(path) ?? edit;
    if (isSame(from, edit.to)) all.delete(path);
    else all.set(path, { from, to: edit.to });
  }
  return all;
}

async function mergeHunks(
  [ours, from, to]: Entry[],
  { blobs, neighbours }: MergeOptions,
): Promise<string | undefined> {
  const [mine, theirs] = [await blobs.hunks(from, ours), await blobs.hunks(from, to)];
  if (!mine || !theirs) return;
  const known = new Set(mine.map((hunk) => JSON.stringify(hunk)));
  const added = theirs.filter((hunk) => !known.has(JSON.stringify(hunk)));
  const collide = neighbours ? overlap : touch;
  if (added.some((hunk) => mine.some((other) => collide(hunk, other)))) return;
  return await blobs.patched(from, [...mine, ...added]);
}

function touch(a: Hunk, b: Hunk): boolean {
  return a.start <= b.end && b.start <= a.end;
}

/** Two insertions at one place have no order. */
function overlap(a: Hunk, b: Hunk): boolean {
  return a.start < b.end && b.start < a.end || a.start === b.start && a.end === b.end;
}
