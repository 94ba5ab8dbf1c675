// A draft is held in memory, so that neither a later turn nor its own commands can change it.

import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { entryAt, vacate } from "../../../host/workspace/files.ts";
import { packEntries } from "../digest.ts";

export type Files = Map<string, { bytes: Uint8Array; executable: boolean }>;

/** Where a turn finds and leaves the draft, in its clone: a sandbox can write nowhere else. */
export const DRAFT_DIR = "_crucible_pack";
export const MANIFEST = "crucible.toml";

const MAX_BYTES = 4 << 20;
const MAX_FILES = 1000;

export function readFiles(dir: string): Files {
  const files: Files = new Map();
  if (!entryAt(dir)?.isDirectory()) return files;
  let size = 0;
  for (const [path, info] of packEntries(dir)) {
    if (!info.isFile()) throw new UserError(`${path} is a link or a special file; use plain files`);
    if ((size += info.size) > MAX_BYTES || files.size === MAX_FILES) {
      throw new UserError(`at ${path}, the pack passes the limit of ${MAX_FILES} files or 4 MiB`);
    }
    const executable = Boolean(info.mode & 0o100);
    files.set(path, { bytes: Deno.readFileSync(join(dir, path)), executable });
  }
  return files;
}

export function writeFiles(dir: string, files: Files): void {
  Deno.mkdirSync(dir, { recursive: true });
  for (const [path, { bytes, executable }] of files) {
    Deno.writeFileSync(vacate(dir, path), bytes, { mode: executable ? 0o755 : 0o644 });
  }
}

export function fileText(files: Files, path: string): string | undefined {
  return files.has(path) ? new TextDecoder().decode(files.get(path)!.bytes) : undefined;
}

export function withText(files: Files, path: string, text: string): Files {
  return new Map(files).set(path, { bytes: new TextEncoder().encode(text), executable: false });
}
