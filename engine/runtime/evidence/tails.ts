// What the journal and the logs hold that the controller does not have yet.

import { Buffer } from "node:buffer";
import { statSync } from "node:fs";
import { join } from "node:path";
import { readRange } from "../../base/files.ts";
import { MAX_REPORT_BYTES, type Report, type ReportReply } from "./protocol.ts";

const MAX_CHUNKS = 256;

export class Tails {
  /** Null for a file of which the controller takes no more. */
  readonly #sent = new Map<string, number | null>();
  readonly #watched = new Set<string>();
  /** Files that have stopped growing, and are forgotten once they are sent. */
  readonly #closed = new Set<string>();

  constructor(private readonly stateDir: string) {}

  watch(path: string, { growing }: { growing: boolean }): void {
    this.#watched.add(path);
    if (growing) this.#closed.delete(path);
    else this.#closed.add(path);
  }

  /** In the order the files were first watched. */
  next(): Report["chunks"] {
    const chunks: Report["chunks"] = [];
    let room = MAX_REPORT_BYTES;
    for (const path of this.#watched) {
      if (room === 0 || chunks.length === MAX_CHUNKS) break;
      const { offset, bytes } = this.#unsent(path, room);
      if (bytes.length > 0) chunks.push({ path, offset, data: bytes.toString("base64") });
      else if (this.#closed.delete(path)) this.#watched.delete(path);
      room -= bytes.length;
    }
    return chunks;
  }

  acknowledge(chunks: Report["chunks"], offsets: ReportReply["offsets"]): void {
    chunks.forEach(({ path }, index) => this.#sent.set(path, offsets[index]));
  }

  #unsent(path: string, room: number): { offset: number; bytes: Buffer } {
    const file = join(this.stateDir, path);
    const offset = this.#sent.get(path) === null ? Infinity : this.#sent.get(path) ?? 0;
    const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    const length = Math.min(size - offset, room);
    return { offset, bytes: length > 0 ? readRange(file, offset, length) : Buffer.alloc(0) };
  }
}
