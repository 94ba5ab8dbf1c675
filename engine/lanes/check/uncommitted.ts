import { join } from "node:path";
import { entryAt } from "../../host/workspace/files.ts";
import { ENGINE_FILES } from "../../host/workspace/tree/excludes.ts";

const MOST = 20;

/** The first paths that the workspace has and a clean checkout lacks: its ignored files. */
export function missingFrom(workspace: string, checkout: string): string[] {
  function* walk(folder: string): Generator<string> {
    const entries = [...Deno.readDirSync(join(workspace, folder))];
    for (const { name, isDirectory } of entries.sort((a, b) => a.name < b.name ? -1 : 1)) {
      const path = join(folder, name);
      if (name === ".git" || ENGINE_FILES.includes(path)) continue;
      const twin = entryAt(join(checkout, path));
      if (!twin) yield isDirectory ? `${path}/` : path;
      else if (isDirectory && twin.isDirectory()) yield* walk(path);
    }
  }
  return walk("").take(MOST).toArray();
}
