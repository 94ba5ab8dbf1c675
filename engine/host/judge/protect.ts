import { matchesGlob } from "node:path";
import { clip } from "../../base/text/format.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";

const NAMED_PATHS = 5;

/** Whether a `[judge].protect` glob names the path, or a folder that it lies in. */
export function isProtected(path: string, glob: string): boolean {
  const pattern = undotted(glob.replace(/^\.?\/|\/$/g, ""));
  const parts = undotted(path).split("/");
  return parts.some((_, index) => matchesGlob(parts.slice(0, index + 1).join("/"), pattern));
}

/** What a candidate may not touch: whatever `protect` names, and whatever `edit` does not. */
export interface Fence {
  protect: string[];
  /** Empty for no limit. */
  edit: string[];
}

export function isFenced({ protect, edit }: Fence, path: string): boolean {
  const isNamed = (globs: string[]) => globs.some((glob) => isProtected(path, glob));
  return isNamed(protect) || edit.length > 0 && !isNamed(edit);
}

export function hasFence({ protect, edit }: Fence): boolean {
  return protect.length + edit.length > 0;
}

/** The fence of a pack, whose files are in `dir`. */
export function fenceFor({ judge }: Manifest, _dir: string): Fence {
  return { protect: judge?.protect ?? [], edit: judge?.edit ?? [] };
}

/** Why a candidate that touched these paths must not be measured, if it must not. */
export function protectRefusal(fence: Fence, paths: string[]): string | undefined {
  const all = [...new Set(paths)].filter((path) => isFenced(fence, path));
  if (all.length === 0) return;
  const locked = all.filter((path) => isFenced({ ...fence, edit: [] }, path));
  const hit = locked.length > 0 ? locked : all;
  const named = hit.slice(0, NAMED_PATHS).map((path) => clip(path, 200)).join(", ");
  const more = hit.length > NAMED_PATHS ? ` and ${hit.length - NAMED_PATHS} more` : "";
  return locked.length > 0
    ? `touched the protected ${hit.length > 1 ? "paths" : "path"} ${named}${more}`
    : `touched ${named}${more}, but only ${fence.edit.join(", ")} may change`;
}

/** Wildcards skip names that start with a dot, and those need protecting as much as any. */
function undotted(text: string): string {
  return text.replaceAll(".", "\u2024");
}
