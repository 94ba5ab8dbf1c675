// The files that a model is shown, and the writing of what it sends back. This runs in the engine,
// outside any sandbox, so it follows no link and stays in the tree.

import { globSync } from "node:fs";
import { join, normalize } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { hasRegions } from "../../../pack/evolve_blocks.ts";
import { entryAt, parentFolders, vacate } from "../../workspace/files.ts";
import { ENGINE_FILES } from "../../workspace/tree/excludes.ts";
import type { Scope } from "../types.ts";
import { BadReply } from "./reply.ts";

/** About 100,000 tokens. */
export const MOST_SHOWN_BYTES = 400_000;
/** Nobody chose these files, so far fewer are sent, and paid for, in every call. */
const MOST_UNCHOSEN_BYTES = 100_000;

/** A loop's proposal sees what it may change, and a task what earlier tasks handed it. */
export async function filesToShow(dir: string, scope?: Scope): Promise<Map<string, string>> {
  const paths = scope ? await scope.files() : globSync("inputs/**", { cwd: dir });
  const texts = paths.toSorted().flatMap((path) => {
    const text = shownText(dir, path, !scope || scope.chosen);
    return text === undefined ? [] : [[path, text] as const];
  });
  const marked = !scope || scope.chosen ? [] : texts.filter(([, text]) => hasRegions(text));
  const shown = new Map(marked.length > 0 ? marked : texts);
  const size = shown.values().reduce((sum, text) => sum + text.length, 0);
  const isChosen = !scope || scope.chosen || marked.length > 0;
  if (size > (isChosen ? MOST_SHOWN_BYTES : MOST_UNCHOSEN_BYTES)) {
    const what = `${shown.size} files of ${Math.round(size / 1000)} kB`;
    const fix = scope ? "name fewer with --edit or [judge].edit" : "use a harness that has tools";
    throw new UserError(`the api harness would send ${what} in every call; ${fix}`);
  }
  if (scope && shown.size === 0) {
    throw new UserError("the api harness finds no UTF-8 text file that may change; see --edit");
  }
  return shown;
}

function shownText(dir: string, path: string, isWanted: boolean): string | undefined {
  const entry = entryAt(join(dir, path));
  if (!entry?.isFile || !isDirect(dir, path)) return;
  if (entry.size > MOST_SHOWN_BYTES) {
    if (!isWanted) return;
    throw new UserError(
      `${path} is over ${MOST_SHOWN_BYTES / 1000} kB, too large for the api harness`,
    );
  }
  const bytes = Deno.readFileSync(join(dir, path));
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined; // It could not be written back as it was.
  }
}

/** Writes every file, or throws before it has written any. */
export function writeFiles(
  dir: string,
  changed: Map<string, string>,
  { shown, scope }: { shown: Map<string, string>; scope?: Scope },
): void {
  for (const path of changed.keys()) {
    const parts = path.split("/");
    const isPlain = normalize(path) === path && !path.includes("\0") &&
      parts.every((part) => part.length <= 200 && !/^(|\.\.|\.git)$/i.test(part));
    if (!isPlain || !isDirect(dir, path) || parentFolders(path).some((it) => changed.has(it))) {
      throw new BadReply(`${path} is not a path inside the project`);
    }
    if (ENGINE_FILES.includes(path)) continue;
    if (scope ? !scope.allows(path) : parts[0] === "inputs") {
      throw new BadReply(`${path} may not change`);
    }
    if (!shown.has(path) && entryAt(join(dir, path))) {
      throw new BadReply(`${path} exists, and is not among the files that you were shown`);
    }
  }
  for (const [path, text] of changed) {
    if (!shown.has(path) && !ENGINE_FILES.includes(path)) scope?.added.push(path);
    const mode = shown.has(path) ? entryAt(join(dir, path))?.mode : undefined;
    Deno.writeTextFileSync(vacate(dir, path), text, {
      createNew: true,
      mode: mode && mode & 0o777,
    });
  }
}

function isDirect(dir: string, path: string): boolean {
  return parentFolders(path).every((parent) => entryAt(join(dir, parent))?.isDirectory !== false);
}
