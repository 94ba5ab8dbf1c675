// `optimize` keeps a folder's pack outside the repository, where no tool of the project can trip
// over it. Other commands find it from there.

import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { shortDigest } from "../base/text/digest.ts";
import { JOURNAL_FILE } from "../journal/layout.ts";
import type { Wishes } from "../pack/scaffold/mod.ts";

const MANIFEST_NAME = "crucible.toml";

/** What the pack was proposed from, so that a resume can change one wish and keep the others. */
export const WISHES_FILE = "wishes.json";

/** Empty for a pack that `optimize` did not make. */
export function readWishes(manifest: string): Wishes {
  const file = join(dirname(manifest), WISHES_FILE);
  const isOurs = dirname(dirname(manifest)) === dirname(dirname(projectManifest("/")));
  return isOurs && existsSync(file) ? JSON.parse(Deno.readTextFileSync(file)) : {};
}

/** Crucible's own folder in the user's home. */
export function stateHome(): string {
  return join(Deno.env.get("XDG_STATE_HOME") || join(homedir(), ".local", "state"), "crucible");
}

export function projectManifest(dir: string): string {
  const name = `${basename(dir).replace(/[^\w.-]+/g, "_").slice(0, 40)}-${
    shortDigest(dir).slice(0, 10)
  }`;
  return join(stateHome(), "projects", name, MANIFEST_NAME);
}

/**
 * The manifest that a command means when it is given none: the folder's own, else that of
 * `optimize` here or above. With `latestRun`, whichever of the two ran last.
 */
export function manifestHere({ latestRun = false } = {}): string {
  const hasOwn = existsSync(MANIFEST_NAME);
  if (hasOwn && !latestRun) return MANIFEST_NAME;
  for (let dir = Deno.realPathSync(".");; dir = dirname(dir)) {
    const kept = projectManifest(dir);
    if (existsSync(kept)) {
      return hasOwn && lastRan(MANIFEST_NAME) >= lastRan(kept) ? MANIFEST_NAME : kept;
    }
    if (hasOwn || dir === dirname(dir) || existsSync(join(dir, ".git"))) return MANIFEST_NAME;
  }
}

function lastRan(manifest: string): number {
  const journal = join(dirname(manifest), "state", JOURNAL_FILE);
  return statSync(journal, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}
