// Reads the goal, prompts and steering as people save them.

import { isUtf8 } from "node:buffer";
import { messageOf, UserError } from "../../dsl/errors.ts";

const MAX_TEXT_BYTES = 4 << 20;

/** A file's text, without a byte-order mark and with LF line ends. `key` names it in errors. */
export function readProse(path: string, key: string): string {
  try {
    if (Deno.statSync(path).size > MAX_TEXT_BYTES) throw new Error("it is over the limit of 4 MiB");
    const bytes = Deno.readFileSync(path);
    if (!isUtf8(bytes) || bytes.includes(0)) {
      throw new Error("it is not UTF-8 text; save it as UTF-8");
    }
    return new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");
  } catch (error) {
    const why = error instanceof Deno.errors.NotFound ? "there is no such file" : messageOf(error);
    throw new UserError(`cannot read ${key} ${path}: ${why}`);
  }
}
