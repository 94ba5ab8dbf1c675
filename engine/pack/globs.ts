// The globs of `[judge].protect` and `edit`.

import picomatch from "picomatch";

const compiled = new Map<string, RegExp>();

/** Whether `glob` names the path, or a folder that it lies in. Wildcards match a leading dot too. */
export function globCovers(glob: string, path: string): boolean {
  const pattern = glob.replace(/^\.?\/|\/$/g, "") || ".";
  if (pattern === "." || `${path}/`.startsWith(`${pattern}/`)) return true;
  if (!compiled.has(pattern)) {
    compiled.set(pattern, picomatch.makeRe(`${pattern}/**`, { dot: true, nonegate: true }));
  }
  // A wildcard must not stop at a line break in a name.
  return compiled.get(pattern)!.test(`${path.replace(/[\n\r\u2028\u2029]/g, "_")}/_`);
}

export function anyCovers(globs: string[], path: string): boolean {
  return globs.some((glob) => globCovers(glob, path));
}

/** The glob that names `path` and nothing else. */
export function literalGlob(path: string): string {
  return path.replace(/[\\*?[\]{}()!|]/g, "\\$&");
}
