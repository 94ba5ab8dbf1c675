import assert from "node:assert/strict";
import { GENERATED } from "../scripts/docs/mod.ts";
import { read } from "../scripts/docs/pages.ts";

for (const [page, generate] of Object.entries(GENERATED)) {
  Deno.test(`${page} is current`, async () => {
    assert.ok(read(page) === await generate(page), `${page} is stale; run \`deno task docs\``);
  });
}
