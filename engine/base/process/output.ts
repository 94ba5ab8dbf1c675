// A child's output in bounded memory. Text moves in blocks of whole lines, so a secret is never
// split by the pipe's chunking before it is masked.

import { Buffer } from "node:buffer";
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, UserError } from "../../../dsl/errors.ts";

/** The longest line delivered whole, in bytes. */
export const MAX_LINE = 8 * 1024 * 1024;
/** What is kept of a longer one. */
const CUT_LINE = 64 * 1024;
const MAX_LOG_BYTES = 16 * 1024 * 1024;
/** Room for the line that says what is left out of a log. */
const NOTICE_BYTES = 80;
export const CUT_MARK = " [cut: the line is over 8 MiB]";
const NEWLINE = 10;

/** Turns chunks of bytes into redacted blocks of whole lines. */
export class LineBlocks {
  readonly #decoder = new TextDecoder();
  /** The line so far. Kept as bytes in one buffer, since long lines as text pile up as garbage. */
  #line = Buffer.alloc(0);
  #length = 0;
  /** The line was cut, and the rest of it is being dropped. */
  #skipping = false;

  constructor(
    private readonly redact: (text: string) => string,
    private readonly emit: (block: string) => void,
  ) {}

  write(chunk: Uint8Array): void {
    const firstEnd = chunk.indexOf(NEWLINE);
    if (!this.#skipping && this.#length + (firstEnd < 0 ? chunk.length : firstEnd) > MAX_LINE) {
      this.#cut();
    }
    if (this.#skipping) {
      if (firstEnd < 0) return;
      this.#skipping = false;
      return this.write(chunk.subarray(firstEnd + 1));
    }
    const end = firstEnd < 0 ? 0 : chunk.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      this.#add(chunk.subarray(0, end));
      this.end();
    }
    this.#add(chunk.subarray(end));
  }

  end(): void {
    if (this.#length > 0) this.emit(this.#take(this.#length));
  }

  #add(bytes: Uint8Array): void {
    const length = this.#length + bytes.length;
    if (length > this.#line.length) {
      this.#line = Buffer.concat([this.#line], Math.max(length, Math.min(2 * length, MAX_LINE)));
    }
    this.#line.set(bytes, this.#length);
    this.#length = length;
  }

  #cut(): void {
    // Twice as much is masked, so that a secret lying across the cut is still recognised.
    this.emit(`${this.#take(2 * CUT_LINE).slice(0, CUT_LINE)}${CUT_MARK}\n`);
    this.#skipping = true;
  }

  #take(length: number): string {
    this.#length = 0;
    return this.redact(this.#decoder.decode(this.#line.subarray(0, length)));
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

/**
 * Appends to a file of at most `cap` bytes, which readers may follow. Once it is nearly full, only
 * the latest output is held, for `end` to write. A silent command leaves no file.
 */
export class CappedLog {
  readonly #endBytes: number;
  readonly #held: Tail;
  /** What may still be written as it comes. */
  #room: number;
  #heldBytes = 0;

  constructor(private readonly path: string, private readonly cap = MAX_LOG_BYTES) {
    this.#endBytes = Math.floor(cap / 8);
    this.#held = new Tail(this.#endBytes);
    this.#room = cap - this.#endBytes;
  }

  add(block: string): void {
    if (this.#room > 0) {
      const bytes = Buffer.from(block);
      const fits = bytes.length <= this.#room;
      const length = fits ? bytes.length : bytes.lastIndexOf(NEWLINE, this.#room - 1) + 1;
      this.#append(bytes.subarray(0, length));
      this.#room = fits ? this.#room - length : 0;
      if (fits) return;
      block = bytes.toString("utf8", length);
    }
    this.#held.add(block);
    this.#heldBytes += Buffer.byteLength(block);
  }

  end(): void {
    if (this.#heldBytes === 0) return;
    const held = Buffer.from(this.#held.text());
    if (this.#heldBytes <= this.#endBytes) return this.#append(held);
    const last = held.subarray(-Math.max(1, this.#endBytes - NOTICE_BYTES));
    // It starts at a line, unless it is all one line.
    const kept = last.subarray(last.subarray(0, -1).indexOf(NEWLINE) + 1);
    const omitted = this.#heldBytes - kept.length;
    const notice = `[log capped at ${this.cap} bytes; ${omitted} bytes are left out here]\n`;
    this.#append(Buffer.concat([Buffer.from(notice), kept]));
  }

  #append(bytes: Uint8Array): void {
    try {
      if (this.#room === this.cap - this.#endBytes) {
        mkdirSync(dirname(this.path), { recursive: true });
      }
      appendFileSync(this.path, bytes);
    } catch (error) {
      throw new UserError(`cannot write the log ${this.path}: ${messageOf(error)}`);
    }
  }
}
