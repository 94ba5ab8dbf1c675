// Reads the engine's own index, which its configuration keeps at version 2 and unsplit.

import { readFileSync } from "node:fs";
import type { Entry, HashName } from "./objects.ts";

const HEADER = 12;
const STAT = 40;
const [MTIME_AT, MODE_AT, SIZE_AT] = [8, 24, 36];

/** With the file's time and size when Git last looked. */
export interface IndexEntry extends Entry {
  second: number;
  size: number;
}

export function readIndex(path: string, hash: HashName): IndexEntry[] {
  const bytes = readFileSync(path);
  const text = bytes.toString("latin1");
  const idLength = hash === "sha1" ? 20 : 32;
  const entries: IndexEntry[] = [];
  for (let at = HEADER, left = bytes.readUInt32BE(8); left > 0; left--) {
    const nameAt = at + STAT + idLength + 2;
    const end = text.indexOf("\0", nameAt);
    entries.push({
      path: text.slice(nameAt, end),
      mode: bytes.readUInt32BE(at + MODE_AT).toString(8),
      id: bytes.toString("hex", at + STAT, at + STAT + idLength),
      second: bytes.readUInt32BE(at + MTIME_AT),
      size: bytes.readUInt32BE(at + SIZE_AT),
    });
    // Entries are padded with one to eight NULs.
    at += (end - at + 8) & ~7;
  }
  return entries;
}
