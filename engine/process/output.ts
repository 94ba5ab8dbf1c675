// A child's output in bounded memory. Text moves in blocks of whole lines, so a secret is never
// split by the pipe's chunking before it is masked.

import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, UserError } from "../../dsl/errors.ts";

/** The longest line delivered whole, in characters. */
export const MAX_LINE = 8 * 1024 * 1024;
export const MAX_LOG_BYTES = 16 * 1024 * 1024;
/** What is kept of a longer one. */
const CUT_LINE = 64 * 1024;
const NEWLINE = 10;

/** Turns chunks of bytes into redacted blocks of whole lines. */
export class LineBlocks {
  #decoder = new TextDecoder();
  /** The line so far. */
  #parts: string[] = [];
  #length = 0;
  /** The line was cut, and the rest of it is being dropped. */
  #skipping = false;

  constructor(
    private readonly redact: (text: string) => string,
    private readonly emit: (block: string) => void,
  ) {}

  write(chunk: Uint8Array): void {
    if (this.#skipping) {
      const end = chunk.indexOf(NEWLINE);
      if (end < 0) return;
      this.#skipping = false;
      chunk = chunk.subarray(end + 1);
    }
    const text = this.#decoder.decode(chunk, { stream: true });
    const firstEnd = text.indexOf("\n");
    if (this.#length + (firstEnd < 0 ? text.length : firstEnd) > MAX_LINE) {
      this.#cut();
      return this.write(chunk);
    }
    const end = text.lastIndexOf("\n") + 1;
    if (end > 0) this.emit(this.redact([...this.#take(), text.slice(0, end)].join("")));
    this.#parts.push(text.slice(end));
    this.#length += text.length - end;
  }

  end(): void {
    const rest = [...this.#take(), this.#decoder.decode()].join("");
    if (rest) this.emit(this.redact(rest));
  }

  #cut(): void {
    // Twice as much is masked, so that a secret lying across the cut is still recognised.
    let head = "";
    for (const part of this.#take()) if (head.length < 2 * CUT_LINE) head += part;
    this.emit(`${this.redact(head).slice(0, CUT_LINE)} [cut: the line is over 8 MiB]\n`);
    this.#decoder = new TextDecoder();
    this.#skipping = true;
  }

  #take(): string[] {
    this.#length = 0;
    return this.#parts.splice(0);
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
