// The versions of files that adopting reads and makes, and how they differ by lines. What is made
// lies in a scratch store, so that nothing that is only tried reaches the user's repository.

import { Buffer } from "node:buffer";
import { join } from "node:path";
import { type Entry, isRegular, ObjectStore } from "../git/objects.ts";
import type { Plumbing } from "../git/plumbing.ts";

/** Puts `lines` in place of those from `start` up to `end`, counted from 0. */
export interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

const HUNK_HEADER = /\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g;
/** Half of a Git LFS pointer points at nothing. */
const INDIVISIBLE = /\0|^version https:\/\/git-lfs\./;

export class Blobs {
  /** Reads the workspace's objects and those of `other` too. */
  readonly store: ObjectStore;
  readonly #hunks = new Map<string, Hunk[] | undefined>();

  constructor(private readonly plumbing: Plumbing, other: ObjectStore) {
    const own = plumbing.repository.objects;
    this.store = new ObjectStore(Deno.makeTempDirSync({ dir: plumbing.gitDir }), own.hash);
    Deno.mkdirSync(join(this.store.dir, "info"));
    Deno.writeTextFileSync(join(this.store.dir, "info/alternates"), `${own.dir}\n${other.dir}\n`);
  }

  read({ id }: Entry): Promise<Buffer> {
    return this.plumbing.bytes(["cat-file", "blob", id], { store: this.store });
  }

  /** Nothing unless both are text files. */
  async hunks(from: Entry, to: Entry): Promise<Hunk[] | undefined> {
    if (![from, to].every(isRegular)) return;
    const key = `${from.id} ${to.id}`;
    if (!this.#hunks.has(key)) this.#hunks.set(key, await this.#compare(from, to));
    return this.#hunks.get(key);
  }

  /** The id of a file with some of its hunks applied. They must not overlap. */
  async patched(file: Entry, hunks: Hunk[]): Promise<string> {
    const old = await this.#lines(file);
    let at = 0;
    const pieces = hunks.toSorted((a, b) => a.start - b.start || a.end - b.end).map((hunk) => {
      const piece = old.slice(at, hunk.start).join("") + hunk.lines.join("");
      at = hunk.end;
      return piece;
    });
    return this.store.write(
      "blob",
      Buffer.from(pieces.join("") + old.slice(at).join(""), "latin1"),
    );
  }

  async #compare(from: Entry, to: Entry): Promise<Hunk[] | undefined> {
    const [old, lines] = [await this.#lines(from), await this.#lines(to)];
    if ([old, lines].some((all) => all.some((line) => INDIVISIBLE.test(line)))) return;
    const args = ["diff", "--text", "--unified=0", from.id, to.id];
    const patch = (await this.plumbing.bytes(args, { store: this.store })).toString("latin1");
    return [...patch.matchAll(HUNK_HEADER)].map(([, was, removed, is, added]) => {
      const [start, end] = range(was, removed);
      return { start, end, lines: lines.slice(...range(is, added)) };
    });
  }

  /** One character for each byte, with the line ends. */
  async #lines(file: Entry): Promise<string[]> {
    return (await this.read(file)).toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];
  }
}

/** A diff counts lines from 1, and names an empty range by the line before it. */
function range(line: string, count = "1"): [number, number] {
  const start = Number(line) - (count === "0" ? 0 : 1);
  return [start, start + Number(count)];
}
