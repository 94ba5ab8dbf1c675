import { lstatSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";

/** A starter pack. A file that starts with `#!` is written executable. */
export interface Scaffold {
  files: Record<string, string>;
  nextSteps: string[];
}

/** Writes every file, or none if any exists. Returns their paths. */
export async function writeScaffold({ files }: Scaffold, dir: string): Promise<string[]> {
  await Deno.mkdir(dir, { recursive: true });
  const paths = Object.keys(files).map((name) => join(dir, name));
  const taken = paths.find((path) => lstatSync(path, { throwIfNoEntry: false }));
  if (taken) {
    throw new UserError(
      `${taken} already exists, so nothing was written; move it, or choose a folder with --dir`,
    );
  }
  for (const [name, text] of Object.entries(files)) {
    const mode = text.startsWith("#!") ? 0o755 : undefined;
    await Deno.writeTextFile(join(dir, name), text, { createNew: true, mode });
  }
  return paths;
}
