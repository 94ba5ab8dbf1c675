import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, UserError } from "../../dsl/errors.ts";
import { print } from "./output.ts";

/** Writes a file that the user asked for, and says where it is. */
export function saveOutput(path: string, content: string | Uint8Array): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  } catch (error) {
    throw new UserError(`cannot write ${path}: ${messageOf(error)}`);
  }
  print(`wrote ${path}`);
}
