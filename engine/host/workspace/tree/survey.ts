// Compares a small tree with its index without starting Git. Most steps edit a few tracked files or
// none; anything else (a new or deleted name, a large file, any doubt) is left to Git.

import { Buffer } from "node:buffer";
import { parentsOf, settledStamp } from "../files.ts";
import type { IndexEntry } from "../git/index_file.ts";
import { type Entry, fromRaw, type ObjectStore } from "../git/objects.ts";

/** Up to here, looking at each file is quicker than starting a process. */
const MAX_FILES = 200;
const MAX_FILE_BYTES = 256 * 1024;

export interface Edit {
  entry: IndexEntry;
  mode: string;
  content: Uint8Array;
}

export class Survey {
  /** For each file, the stamp at which it was last seen to equal an entry. */
  readonly #seen = new Map<string, string>();

  constructor(private readonly dir: string, private readonly objects: ObjectStore) {}

  /** Whether the tracked folders surely hold nothing but `entries` and the `spared` paths. */
  holdsOnly(entries: Entry[], spared: string[]): boolean {
    if (entries.length > MAX_FILES) return false;
    const folders = new Set([...foldersOf(entries)].map(fromRaw));
    const expected = new Set([".git", ...entries.map(({ path }) => fromRaw(path)), ...spared]);
    try {
      return ["", ...folders.values().map((folder) => `${folder}/`)].every((prefix) =>
        [...Deno.readDirSync(`${this.dir}/${prefix}`)].every(({ name, isDirectory }) =>
          folders.has(prefix + name) ? isDirectory : expected.has(prefix + name)
        )
      );
    } catch {
      return false;
    }
  }

  /** The files that differ from their entries, if editing them is all that happened. */
  edits(
    entries: IndexEntry[],
    { spared, held }: { spared: string[]; held: string[] },
  ): Edit[] | undefined {
    if (!this.holdsOnly(entries, spared)) return;
    const edits: Edit[] = [];
    try {
      for (const entry of entries.filter(({ path }) => !held.includes(path))) {
        const path = `${this.dir}/${fromRaw(entry.path)}`;
        const info = Deno.lstatSync(path);
        const stamp = settledStamp(info);
        const state = `${stamp} ${entry.mode} ${entry.id}`;
        if (stamp && this.#seen.get(path) === state) continue;
        if (!(info.isFile || info.isSymlink) || info.size > MAX_FILE_BYTES) return;
        const mode = info.isSymlink ? "120000" : info.mode! & 0o100 ? "100755" : "100644";
        const content = info.isFile
          ? Deno.readFileSync(path)
          : Buffer.from(Deno.readLinkSync(path));
        const same = mode === entry.mode && this.objects.idOf("blob", content) === entry.id;
        if (same) this.#seen.set(path, state);
        else edits.push({ entry, mode, content });
      }
    } catch {
      return;
    }
    // Attributes can make Git store something other than a file's bytes.
    const converts = edits.length > 0 &&
      entries.some(({ path }) => path.endsWith(".gitattributes"));
    return converts ? undefined : edits;
  }
}

export function foldersOf(entries: Entry[]): Set<string> {
  const folders = new Set<string>();
  for (const { path } of entries) {
    const end = path.lastIndexOf("/");
    if (end < 0 || folders.has(path.slice(0, end))) continue;
    for (const parent of parentsOf(path)) folders.add(parent);
  }
  return folders;
}
