import { matchesGlob } from "node:path";
import { clip } from "../../base/text/format.ts";

const NAMED_PATHS = 5;

/** Whether a `[judge].protect` glob names the path, or a folder that it lies in. */
export function isProtected(path: string, glob: string): boolean {
  const pattern = undotted(glob.replace(/^\.?\/|\/$/g, ""));
  const parts = undotted(path).split("/");
  return parts.some((_, index) => matchesGlob(parts.slice(0, index + 1).join("/"), pattern));
}

/** Why a candidate that touched these paths must not be measured, if it must not. */
export function protectRefusal(globs: string[], paths: string[]): string | undefined {
  const hit = [...new Set(paths)].filter((path) => globs.some((glob) => isProtected(path, glob)));
  if (hit.length === 0) return;
  const named = hit.slice(0, NAMED_PATHS).map((path) => clip(path, 200)).join(", ");
  const more = hit.length > NAMED_PATHS ? ` and ${hit.length - NAMED_PATHS} more` : "";
  return `touched the protected ${hit.length > 1 ? "paths" : "path"} ${named}${more}`;
}

/** Wildcards skip names that start with a dot, and those need protecting as much as any. */
function undotted(text: string): string {
  return text.replaceAll(".", "\u2024");
}
