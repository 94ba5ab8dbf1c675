// What commands print.

import { printable } from "../base/text/terminal.ts";

const encoder = new TextEncoder();

/** Aborts once nobody reads the output any more. */
export const readerGone = new AbortController();

/** Writes all of `text`. Once the reader has gone, as after `| head`, output is dropped. */
export function write(stream: { writeSync(bytes: Uint8Array): number }, text: string): void {
  let bytes = encoder.encode(text);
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

export function printNote(message: string): void {
  warn(printable(`note: ${message}`));
}
