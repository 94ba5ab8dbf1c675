// Writes a self-contained, code-split build to dist/, or to the folder given.

import { cpSync, rmSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { bundleUi } from "../controller/api/http/ui_bundle.ts";
import { ASSET_SOURCES, type AssetName, assetPath } from "../engine/base/assets.ts";
import { hideLazyImports } from "./lazy_imports.ts";
import { writeDatabaseSeed } from "./database_seed.ts";
import { writeNotices } from "./notices.ts";

const root = resolve(import.meta.dirname!, "..");
const out = resolve(Deno.args[0] ?? join(root, "dist"));

/** What running an example leaves behind. */
const RUN_FOLDERS = new Set(["workspace", "state", "__pycache__"]);

async function bundle(...args: string[]): Promise<void> {
  const { success } = await new Deno.Command(Deno.execPath(), {
    args: ["bundle", "--quiet", ...args],
    cwd: root,
  }).spawn().status;
  if (!success) Deno.exit(1);
}

rmSync(out, { recursive: true, force: true });
await bundle("--code-splitting", "--outdir", out, "main.ts", "engine/mod.ts", "dsl/mod.ts");
hideLazyImports(out);
// The libraries share the command's chunks, which stay beside main.js and the assets.
for (const name of ["engine", "dsl"]) {
  Deno.writeTextFileSync(join(out, `${name}.js`), `export * from "./${name}/mod.js";\n`);
}
for (const name of Object.keys(ASSET_SOURCES) as AssetName[]) {
  cpSync(assetPath(name), join(out, "assets", name), {
    recursive: true,
    filter: (source) => !RUN_FOLDERS.has(basename(source)),
  });
}
await bundleUi(join(out, "assets", "ui"));
await writeDatabaseSeed(join(out, "assets"));
await writeNotices(out);
