import { Buffer } from "node:buffer";

/** Linux refuses a variable of 128 KiB, and counts all of them against one limit too. */
const MAX_VARIABLE_BYTES = 64 * 1024;

export function fitsInVariable(text: string): boolean {
  return Buffer.byteLength(text) <= MAX_VARIABLE_BYTES && !text.includes("\0");
}
