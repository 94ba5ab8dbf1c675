// A child's output in bounded memory. Text moves in blocks of whole lines, so a secret is never
// split by the pipe's chunking before it is masked.

import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, UserError } from "../../dsl/errors.ts";

/** The longest line delivered whole, in characters. */
export const MAX_LINE = 8 * 1024 * 1024;
export const MAX_LOG_BYTES = 16 * 1024 * 1024;
/** Read past the limit, so that a secret lying across the cut is still recognised. */
const OVERHANG = 64 * 1024;
const NEWLINE = 10;

/** Turns chunks of bytes into redacted blocks of whole lines. */
export class LineBlocks {
  readonly #decoder = new TextDecoder();
  #partial = "";

  constructor(
    private readonly redact: (text: string) => string,
    private readonly emit: (block: string) => void,
  ) {}

  write(chunk: Uint8Array): void {
    if (this.#partial.length > MAX_LINE + OVERHANG && !chunk.includes(NEWLINE)) return;
    let text = this.#decoder.decode(chunk, { stream: true });
    const firstEnd = text.indexOf("\n");
    if (firstEnd >= 0 && this.#partial.length + firstEnd > MAX_LINE) {
      this.#partial += text.slice(0, firstEnd);
      this.#flush("\n");
      text = text.slice(firstEnd + 1);
    }
    const end = text.lastIndexOf("\n") + 1;
    if (end > 0) this.emit(this.redact(this.#partial + text.slice(0, end)));
    this.#partial = end > 0 ? text.slice(end) : this.#partial + text;
  }

  end(): void {
    this.#partial += this.#decoder.decode();
    if (this.#partial) this.#flush("");
  }

  #flush(lineEnd: string): void {
    const tooLong = this.#partial.length > MAX_LINE;
    const line = this.redact(this.#partial);
    this.#partial = "";
    const kept = tooLong ? `${line.slice(0, MAX_LINE)} [line cut at 8 MiB]` : line;
    this.emit(kept + lineEnd);
  }
}

/** The last blocks of a stream: `size` characters or so, and never part of a line. */
export class Tail {
  readonly #blocks: string[] = [];
  #length = 0;

  constructor(private readonly size: number) {}

  add(block: string): void {
    this.#length += block.length;
    // Small blocks are joined, to keep the list short.
    const last = this.#blocks.length - 1;
    if (last >= 0 && this.#blocks[last].length < 4096) this.#blocks[last] += block;
    else this.#blocks.push(block);
    while (this.#length - this.#blocks[0].length >= this.size) {
      this.#length -= this.#blocks.shift()!.length;
    }
  }

  text(): string {
    return this.#blocks.join("");
  }
}

/** Appends to a file until the cap, then says so. A silent command leaves no file. */
export class CappedLog {
  #written = 0;

  constructor(private readonly path: string, private readonly cap = MAX_LOG_BYTES) {}

  add(block: string): void {
    if (this.#written > this.cap) return;
    const bytes = new TextEncoder().encode(block);
    try {
      if (this.#written === 0) mkdirSync(dirname(this.path), { recursive: true });
      appendFileSync(this.path, bytes.subarray(0, this.cap - this.#written));
      this.#written += bytes.length;
      if (this.#written <= this.cap) return;
      appendFileSync(this.path, `\n[log capped at ${this.cap} bytes; later output is left out]\n`);
    } catch (error) {
      throw new UserError(`cannot write the log ${this.path}: ${messageOf(error)}`);
    }
  }
}
