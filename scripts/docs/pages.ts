import { join } from "node:path";

export const ROOT = join(import.meta.dirname!, "../..");
export const MARKER = "<!-- `deno task docs` writes everything below. -->\n";

export function read(path: string): string {
  return Deno.readTextFileSync(join(ROOT, path));
}

/** The anchor that GitHub gives a heading. */
export function anchor(heading: string): string {
  return heading.replace(/\]\(.*?\)/g, "").toLowerCase()
    .replace(/[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-");
}
