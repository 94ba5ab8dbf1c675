// A pack as a gzipped tar. The same files give the same bytes, whoever owns them and whenever.

import { readFileSync, readlinkSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { gzipSync } from "node:zlib";
import { create, extract, type TarInput, WriteEntry } from "tar";
import { failedTo, UserError } from "../../../dsl/errors.ts";
import { isSideDir } from "../../host/workspace/tree/side.ts";
import { entriesUnder } from "../../base/files.ts";

const MAX_BYTES = 256 * 1024 * 1024;

/** Leaves out `.git`, what runs write, and the absolute paths in `without`. */
export async function archivePack(
  dir: string,
  without: string[] = [],
): Promise<Uint8Array<ArrayBuffer>> {
  const skipped = new Set([join(dir, "state"), join(dir, "workspace"), ...without]);
  const entries: WriteEntry[] = [];
  let bytes = 0;
  const skips = (path: string) =>
    basename(path) === ".git" || isSideDir(path) || skipped.has(join(dir, path));
  for (const [path, info] of entriesUnder(dir, skips)) {
    const header = { path, mode: info.mode! & 0o100 ? 0o755 : 0o644, mtime: new Date(0) };
    if ((bytes += info.size) > MAX_BYTES) {
      throw new UserError(`cannot archive the pack: at ${path} it passes the limit of 256 MiB`);
    }
    if (info.isFile) entries.push(new WriteEntry(header, readFileSync(join(dir, path))));
    else if (info.isSymlink) {
      const linkpath = innerLink(path, readlinkSync(join(dir, path)));
      entries.push(new WriteEntry({ ...header, mode: 0o777, type: "SymbolicLink", linkpath }));
    } else if (info.isDirectory) {
      entries.push(new WriteEntry({ ...header, path: `${path}/`, type: "Directory" }));
    }
  }
  if (entries.length === 0) throw new UserError(`cannot archive the pack: ${dir} is empty`);
  const archive = new Uint8Array(
    gzipSync(await new Response(create({}, entries)).bytes(), { level: 9 }),
  );
  // The gzip header names the operating system.
  archive[9] = 255;
  return archive;
}

/** Unpacks over what `dir` holds. An entry that would land outside it is an error. */
export async function unpackPack(input: TarInput, dir: string): Promise<void> {
  await extract({ input, cwd: dir, strict: true, noMtime: true, preserveOwner: false })
    .catch(failedTo("cannot unpack the pack"));
}

function innerLink(path: string, target: string): string {
  if (!isAbsolute(target) && !/^\.\.(\/|$)/.test(join(dirname(path), target))) return target;
  throw new UserError(`cannot archive the pack: ${path} links to ${target}, which is outside it`);
}
