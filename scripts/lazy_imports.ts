// Before it runs anything, `deno run` reads every module that a literal import() can reach. That is
// most of the product, and much of a quick command's time.

import { globSync } from "node:fs";
import { join } from "node:path";

/** Keeps each lazy import of a build out of the module graph until it is made. */
export function hideLazyImports(dist: string): void {
  rewrite(dist, /\bimport\(("\.\/[^"]+")\)/g, "import(String($1))");
}

/** Undoes `hideLazyImports`, for `deno compile`, which embeds what the graph reaches. */
export function revealLazyImports(dist: string): void {
  rewrite(dist, /\bimport\(String\(("\.\/[^"]+")\)\)/g, "import($1)");
}

function rewrite(dist: string, pattern: RegExp, replacement: string): void {
  for (const file of globSync(join(dist, "*.js"))) {
    Deno.writeTextFileSync(file, Deno.readTextFileSync(file).replace(pattern, replacement));
  }
}
