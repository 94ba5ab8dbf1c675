// Runs the manual's TypeScript, and the scripted examples, from a project outside the checkout. A
// block is meant to run if it imports the library.

import assert from "node:assert/strict";
import { cpSync, globSync } from "node:fs";
import { join } from "node:path";
import { ROOT, scratch } from "./support/mod.ts";
import { DIST, succeeds } from "./support/programs.ts";

const read = (page) => Deno.readTextFileSync(join(ROOT, page));
const blocks = (text, language) =>
  [...text.matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "gms"))].map(([, code]) =>
    code
  );

function project() {
  const config = blocks(read("docs/library.md"), "json").find((code) => code.includes("imports"));
  const folder = scratch({ "deno.json": config.replaceAll("../crucible/dist", DIST) });
  cpSync(join(DIST, "assets/examples"), folder.path("examples"), { recursive: true });
  const deno = (command, ...args) =>
    succeeds([Deno.execPath(), command, "--cached-only", "--no-check", ...args], {
      cwd: folder.dir,
    });
  return { ...folder, deno };
}

const runnable = globSync(["README.md", "docs/*.md"], { cwd: ROOT }).flatMap((page) =>
  blocks(read(page), "ts").filter((code) => code.includes('from "@crucible/crucible/'))
    .map((code, index) => ({ page, code, index }))
);
assert.ok(runnable.length >= 3);

for (const { page, code, index } of runnable) {
  Deno.test(`example ${index + 1} of ${page} runs`, async () => {
    await using folder = project();
    folder.write({ "example.ts": code });
    const permissions = code.includes("crucible/engine") ? ["-A"] : [];
    await folder.deno("run", ...permissions, "example.ts");
  });
}

Deno.test("the example pack's own tests pass", async () => {
  await using folder = project();
  assert.match(await folder.deno("test", "-A", "examples/pack-test"), /3 passed \| 0 failed/);
});

Deno.test("the sweep runs every width and names the best", async () => {
  await using folder = project();
  const lines = (await folder.deno("run", "-A", "examples/sweep/sweep.ts")).trimEnd().split("\n");
  const wasted = lines.slice(0, -1).map((line) => /width (\d+).*"wasted":(\d+)/.exec(line))
    .sort((a, b) => a[2] - b[2]);
  assert.deepEqual([wasted.length, lines.at(-1)], [3, `best: width ${wasted[0][1]}`]);
});
