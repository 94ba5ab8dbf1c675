// Where the files that ship beside the code are: in a checkout, or in a build's `assets/` folder.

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
