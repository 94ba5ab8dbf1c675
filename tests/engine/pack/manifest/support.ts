import assert from "node:assert/strict";
import { SourceError } from "../../../../dsl/errors.ts";
import { loadManifest } from "../../../../engine/pack/manifest/mod.ts";
import { scratch } from "../../../support/files.ts";

export const REPO = '[repo]\npath = "."\n';
export const JUDGE = '[judge]\nmeasure_cmd = "sh m.sh"\ndirection = "lower"\n';

export async function load(text, loader = loadManifest, files = {}) {
  await using pack = scratch({ "pack/crucible.toml": text, ...files });
  return await loader(pack.path("pack/crucible.toml"));
}

/** Loads `marked` without its `»`, and expects an error at that mark. */
export async function refuses(marked, reason, loader, files) {
  const before = marked.slice(0, marked.indexOf("»")).split("\n");
  await assert.rejects(load(marked.replace("»", ""), loader, files), (error) => {
    assert.ok(error instanceof SourceError, error.stack);
    assert.match(error.reason, reason);
    const { line, column } = error.location;
    assert.deepEqual([line, column], [before.length, before.at(-1).length + 1], error.message);
    return true;
  });
}
