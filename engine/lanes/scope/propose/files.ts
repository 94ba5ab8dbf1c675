// A draft is held in the journal, so that neither a later turn nor its own commands can change it.

import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { entryAt, vacate } from "../../../host/workspace/files.ts";
import { packEntries } from "../freeze.ts";

/** `bytes` has one character for each, so that any file can be journalled. */
export type File = { bytes: string; executable: boolean };
export type Files = Map<string, File>;

/** Where a turn finds and leaves the draft, in its clone: a sandbox can write nowhere else. */
export const DRAFT_DIR = "_crucible_pack";
export const MANIFEST = "crucible.toml";

const MAX_BYTES = 4 << 20;
const MAX_FILES = 1000;

export function readFiles(dir: string): Files {
  const files: Files = new Map();
  if (!entryAt(dir)?.isDirectory) return files;
  let size = 0;
  for (const [path, info] of packEntries(dir)) {
    if (!info.isFile) throw new UserError(`${path} is a link or a special file; use plain files`);
    if ((size += info.size) > MAX_BYTES || files.size === MAX_FILES) {
      throw new UserError(`at ${path}, the pack passes the limit of ${MAX_FILES} files or 4 MiB`);
    }
    const executable = Boolean(info.mode! & 0o100);
    files.set(path, { bytes: readFileSync(join(dir, path), "latin1"), executable });
  }
  return files;
}

export function writeFiles(dir: string, files: Files): void {
  Deno.mkdirSync(dir, { recursive: true });
  for (const [path, { bytes, executable }] of files) {
    const mode = executable ? 0o755 : 0o644;
    Deno.writeFileSync(vacate(dir, path), Buffer.from(bytes, "latin1"), { mode });
  }
}

export function fileText(files: Files, path: string): string | undefined {
  const file = files.get(path);
  return file && new TextDecoder().decode(Buffer.from(file.bytes, "latin1"));
}

export function withText(files: Files, path: string, text: string): Files {
  return new Map(files).set(path, {
    bytes: Buffer.from(text).toString("latin1"),
    executable: false,
  });
}
