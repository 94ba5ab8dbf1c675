import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { entryAt, type FileInfo, remove } from "../../../workspace/files.ts";

/**
 * Makes `to` hold what `from` holds, deletions included. `from` is an agent's work: no link is
 * followed on either side, and nothing named `.git` is read or written, so no hook comes back.
 */
export function mirror(from: string, to: string): void {
  Deno.mkdirSync(to, { recursive: true });
  for (const name of new Set([...readdirSync(from), ...readdirSync(to)])) {
    if (name.toLowerCase() === ".git") continue;
    const [source, target] = [join(from, name), join(to, name)];
    const [wanted, present] = [source, target].map(entryAt);
    // Staged inputs are read-only, and not the agent's to change.
    if (present?.isDirectory && !(present.mode & 0o200)) continue;
    if (wanted && present && isSame(source, target, wanted, present)) continue;
    if (!(wanted?.isDirectory && present?.isDirectory)) remove(target);
    if (wanted?.isDirectory) mirror(source, target);
    else if (wanted?.isSymlink) Deno.symlinkSync(Deno.readLinkSync(source), target);
    else if (wanted?.isFile) {
      Deno.copyFileSync(source, target);
      Deno.chmodSync(target, wanted.mode & 0o777);
    }
  }
}

/** An unchanged file keeps its times, so that the next build stays incremental. */
function isSame(source: string, target: string, wanted: FileInfo, present: FileInfo): boolean {
  return wanted.isFile && present.isFile && wanted.size === present.size &&
    (wanted.mode & 0o100) === (present.mode & 0o100) &&
    readFileSync(source).equals(readFileSync(target));
}
