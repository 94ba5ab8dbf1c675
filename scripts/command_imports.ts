// Before it runs anything, `deno run` reads every module that a literal import() can reach. For the
// command table that is the whole product, and a third of a quick command's time.

import { join } from "node:path";

/** Keeps the commands of a build out of the module graph until one is chosen. */
export function hideCommands(dist: string): void {
  rewriteMain(dist, /\bimport\(("\.\/[^"]+")\)/g, "import(String($1))");
}

/** Undoes `hideCommands`, for `deno compile`, which embeds what the graph reaches. */
export function revealCommands(dist: string): void {
  rewriteMain(dist, /\bimport\(String\(("\.\/[^"]+")\)\)/g, "import($1)");
}

function rewriteMain(dist: string, pattern: RegExp, replacement: string): void {
  const main = join(dist, "main.js");
  Deno.writeTextFileSync(main, Deno.readTextFileSync(main).replace(pattern, replacement));
}
