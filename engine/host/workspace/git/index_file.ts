// The engine's own index, which its configuration keeps at version 2 and unsplit.

import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Entry, HashName } from "./objects.ts";

const HEADER = 12;
const STAT = 40;
const MODE_AT = 24;

export interface IndexEntry extends Entry {
  /** Where it starts in the file. */
  at: number;
}

export class IndexFile {
  readonly entries: IndexEntry[] = [];
  /** The header and the entries, without extensions or checksum. */
  readonly #body: Buffer;

  constructor(private readonly path: string, private readonly hash: HashName) {
    const bytes = readFileSync(path);
    const text = bytes.toString("latin1");
    const idLength = hash === "sha1" ? 20 : 32;
    let at = HEADER;
    for (let left = bytes.readUInt32BE(8); left > 0; left--) {
      const nameAt = at + STAT + idLength + 2;
      const end = text.indexOf("\0", nameAt);
      const mode = bytes.readUInt32BE(at + MODE_AT).toString(8);
      const id = bytes.toString("hex", at + STAT, at + STAT + idLength);
      this.entries.push({ path: text.slice(nameAt, end), mode, id, at });
      // Entries are padded with one to eight NULs.
      at += (end - at + 8) & ~7;
    }
    this.#body = bytes.subarray(0, at);
  }

  /** Gives entries new contents. Their file times are blanked, so Git will look for itself. */
  update(changes: { entry: IndexEntry; mode: string; id: string }[]): void {
    for (const { entry, mode, id } of changes) {
      Object.assign(entry, { mode, id });
      this.#body.fill(0, entry.at, entry.at + STAT);
      this.#body.writeUInt32BE(parseInt(mode, 8), entry.at + MODE_AT);
      this.#body.write(id, entry.at + STAT, "hex");
    }
    const checksum = createHash(this.hash).update(this.#body).digest();
    // A new file, as ext4 flushes one that is overwritten. Each run builds its index afresh.
    Deno.removeSync(this.path);
    Deno.writeFileSync(this.path, Buffer.concat([this.#body, checksum]));
  }
}
