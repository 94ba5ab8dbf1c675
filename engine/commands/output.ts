// What commands print and save.

import { writeFileSync } from "node:fs";
import { explained } from "../../dsl/errors.ts";
import { withFolder } from "../base/files.ts";
import { printable } from "../base/text/format.ts";

const encoder = new TextEncoder();
/** Serves most writes: a new buffer for each costs more than the encoding does. */
const buffer = new Uint8Array(256 * 1024);

/** Aborts once nobody reads the output any more. */
export const readerGone = new AbortController();

/** Writes all of `text`. Once the reader has gone, as after `| head`, output is dropped. */
export function write(stream: { writeSync(bytes: Uint8Array): number }, text: string): void {
  const { read, written } = encoder.encodeInto(text, buffer);
  let bytes = read === text.length ? buffer.subarray(0, written) : encoder.encode(text);
  while (bytes.length > 0) {
    try {
      bytes = bytes.subarray(stream.writeSync(bytes));
    } catch (error) {
      // A pipe that another process made non-blocking is only full, not closed.
      if (error instanceof Deno.errors.WouldBlock) continue;
      return readerGone.abort("output closed");
    }
  }
}

export function print(line: string): void {
  write(Deno.stdout, `${line}\n`);
}

export function warn(line: string): void {
  write(Deno.stderr, `${line}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

/** One that starts with a place in a file is the compiler's warning. */
export function printNote(message: string): void {
  warn(printable(`${/^[^:]+:\d+:\d+: /.test(message) ? "warning" : "note"}: ${message}`));
}

/** Writes a file that the user asked for, and says where it is. */
export function saveOutput(path: string, content: string | Uint8Array): void {
  explained(`cannot write ${path}`, () => writeFileSync(withFolder(path), content));
  print(`wrote ${path}`);
}
