// An editor's file as part of its pack. What is open counts as it is in the editor, saved or not.

import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { attempt, type Buffer } from "../../../dsl/editor/mod.ts";
import { UserError } from "../../../dsl/errors.ts";
import { Source } from "../../../dsl/starlark/mod.ts";
import { decodeText, splitLibrary } from "../../../dsl/workflow/pack_files.ts";
import { packAccess } from "../../pack/files.ts";
import { libraryDir } from "../../pack/libraries/cache.ts";
import { loadManifest } from "../../pack/manifest/mod.ts";

export interface OpenFile extends Buffer {
  /** The URI of a file that the compiler names. */
  uriOf(file: string): string;
}

const WORKFLOW = "workflow.star";

/** `texts` has every open file by its URI. */
export async function openFile(uri: string, texts: Map<string, string>): Promise<OpenFile> {
  const { text } = new Source(uri, texts.get(uri) ?? "");
  if (!isOnDisk(uri)) return { file: WORKFLOW, text, access: {}, uriOf: () => uri };
  const path = fileURLToPath(uri);
  const packDir = packAround(dirname(path)) ?? dirname(path);
  // A manifest's own mistakes are not this file's.
  const manifest = await loadManifest(join(packDir, "crucible.toml")).catch((error) => {
    if (!(error instanceof UserError)) throw error;
  });
  const saved = await packAccess(packDir, { deps: manifest?.deps });
  const unsaved = new Map(
    texts.entries().filter(([uri]) => isOnDisk(uri))
      .map(([uri, text]) => [relative(packDir, fileURLToPath(uri)), text]),
  );
  const readFile = (file: string) =>
    unsaved.has(file) ? new TextEncoder().encode(unsaved.get(file)) : saved.readFile(file);
  const file = relative(packDir, path);
  const main = relative(packDir, resolve(packDir, manifest?.workflow?.file ?? WORKFLOW));
  return {
    file,
    text,
    access: { ...saved, readFile },
    main: main === file
      ? "itself"
      : attempt(() => ({ file: main, text: decodeText(readFile(main), main) })),
    uriOf(other) {
      if (other === file) return uri;
      const [library, inner] = splitLibrary(other);
      return pathToFileURL(join(library ? libraryDir(packDir, library) : packDir, inner)).href;
    },
  };
}

function isOnDisk(uri: string): boolean {
  return uri.startsWith("file:");
}

function packAround(dir: string): string | undefined {
  if (["crucible.toml", WORKFLOW].some((name) => existsSync(join(dir, name)))) return dir;
  return dirname(dir) === dir ? undefined : packAround(dirname(dir));
}
