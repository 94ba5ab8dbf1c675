// Where the code and the files that ship beside it are: in a checkout, or in a build's `assets/` folder.

import { fileURLToPath } from "node:url";

/** Each asset's place in a checkout. The build copies them all. */
export const ASSET_SOURCES = {
  "minijinja.wasm": () => beside("minijinja-js", "../web/minijinja_js_bg.wasm"),
  "pglite.wasm": () => beside("@electric-sql/pglite", "pglite.wasm"),
  "initdb.wasm": () => beside("@electric-sql/pglite", "initdb.wasm"),
  "pglite.data": () => beside("@electric-sql/pglite", "pglite.data"),
  "cedar.wasm": () => beside("@cedar-policy/cedar-wasm/web", "cedar_wasm_bg.wasm"),
  "resvg.wasm": () => beside("@resvg/resvg-wasm", "index_bg.wasm"),
  "DejaVuSans.ttf": () => beside("dejavu-fonts-ttf/package.json", "ttf/DejaVuSans.ttf"),
  "DejaVuSans.LICENSE": () => beside("dejavu-fonts-ttf/package.json", "LICENSE"),
  "task-judge": () => new URL("../pack/scaffold/task/judge", import.meta.url),
  "examples": () => new URL("../../examples", import.meta.url),
};

export type AssetName = keyof typeof ASSET_SOURCES;

/** A build turns this file into a `.js` chunk beside `main.js`. */
export const BUNDLED: boolean = !import.meta.url.endsWith(".ts");

export function assetPath(name: AssetName): string {
  return BUNDLED ? builtAssetPath(name) : fileURLToPath(ASSET_SOURCES[name]());
}

/** In a build, which also holds assets that it made itself. */
export function builtAssetPath(name: string): string {
  return fileURLToPath(new URL(`assets/${name}`, import.meta.url));
}

function beside(specifier: string, path: string): URL {
  return new URL(path, import.meta.resolve(specifier));
}

/** The words that start this same Crucible again: compiled, from a build, or from a checkout. */
export function selfCommand(): string[] {
  if (Deno.build.standalone) return [Deno.execPath()];
  const path = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
  const entry = BUNDLED
    ? ["--no-config", "--no-lock", path("main.js")]
    : ["--config", path("../../deno.json"), path("../../main.ts")];
  return [Deno.execPath(), "run", "--allow-all", "--quiet", ...entry];
}
