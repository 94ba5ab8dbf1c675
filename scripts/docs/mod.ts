// `deno task docs`: rewrites the reference pages from the tables that drive the program.

import { join } from "node:path";
import { dslReference } from "../../dsl/mod.ts";
import { referencePage } from "../../dsl/workflow/reference_page.ts";
import { cliReference } from "./cli.ts";
import { variableIndex } from "./environment.ts";
import { manifestKeys } from "./manifest.ts";
import { MARKER, read, ROOT } from "./pages.ts";

const below = (page: string, text: string) => `${read(page).split(MARKER)[0]}${MARKER}\n${text}\n`;

/** What each page should hold. In this order, since the index of variables reads the others. */
export const GENERATED: Record<string, (page: string) => string | Promise<string>> = {
  "docs/dsl-reference.md": () => `${referencePage(dslReference())}\n`,
  "docs/manifest.md": (page) => below(page, manifestKeys()),
  "docs/cli.md": async (page) => below(page, await cliReference()),
  "docs/environment.md": (page) => below(page, variableIndex()),
};

if (import.meta.main) {
  for (const [page, generate] of Object.entries(GENERATED)) {
    Deno.writeTextFileSync(join(ROOT, page), await generate(page));
  }
}
