import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { ROOT } from "../../../support/mod.ts";

const STATIC_IMPORT = /^(?:import|export)(?! type)\b[^;"]*?from "([^"]+)"/gm;
const HEAVY_LIBRARY =
  /^(@cedar|@electric|@modelcontext|@octokit|postgres|hono|jose|oauth4|ajv|yaml)/;
const HEAVY_SOURCE =
  /^(dsl\/starlark|engine\/(runtime\/(run|executor)|host\/(agents|workspace)))\/mod\.ts$/;

Deno.test("crux starts without the database, the policy engine or the run engine", () => {
  const chains = new Map([["controller/commands/crux.ts", "crux.ts"]]);
  const heavy = [];
  for (const [path, chain] of chains) {
    for (const [, name] of Deno.readTextFileSync(join(ROOT, path)).matchAll(STATIC_IMPORT)) {
      const to = name.startsWith(".") ? join(dirname(path), name) : name;
      if (HEAVY_LIBRARY.test(to) || HEAVY_SOURCE.test(to)) heavy.push(`${chain} -> ${to}`);
      else if (to !== name && !chains.has(to)) chains.set(to, `${chain} -> ${to}`);
    }
  }
  assert.ok(chains.has("controller/api/operations/table.ts"));
  assert.deepEqual(heavy, [], `use import() for a link of each chain:\n${heavy.join("\n")}`);
});
