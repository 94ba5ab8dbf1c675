// Reading and writing parts of files.

import { Buffer } from "node:buffer";

/** Up to `length` bytes of a file, from `offset` on. */
export function readRange(path: string, offset: number, length: number): Buffer {
  using file = Deno.openSync(path);
  file.seekSync(offset, Deno.SeekMode.Start);
  const bytes = Buffer.alloc(length);
  return bytes.subarray(0, file.readSync(bytes) ?? 0);
}

/** One write may take only the start of it. */
export function writeAll(file: Deno.FsFile, text: string): void {
  let bytes: Uint8Array = Buffer.from(text);
  while (bytes.length > 0) bytes = bytes.subarray(file.writeSync(bytes));
}
