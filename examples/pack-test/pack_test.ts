import assert from "node:assert/strict";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { rehearse, runPlaybook } from "@crucible/crucible/engine";

const pack = import.meta.dirname!;

Deno.test("every task can be reached, within six paid turns", async () => {
  const { unreachable, paidTurns } = await rehearse(pack);
  assert.deepEqual(unreachable, []);
  assert.ok(paidTurns.most <= 6);
});

Deno.test("clean text never reaches the agent", async () => {
  const { paths } = await rehearse(pack, { stubs: { lint: { clean: true } } });
  assert.deepEqual(paths.map(({ ran }) => ran), [["lint", "gate"]]);
});

Deno.test("a typo is really corrected", async () => {
  // A run writes workspace/ and state/ beside the manifest, so it gets a copy of the pack.
  const copy = Deno.makeTempDirSync();
  try {
    cpSync(pack, copy, { recursive: true });
    const { valid, workspace } = await runPlaybook(join(copy, "crucible.toml"), {
      params: { text: "teh cat" },
      fresh: true,
    });
    assert.ok(valid);
    assert.equal(Deno.readTextFileSync(join(workspace!, "text.txt")).trim(), "the cat");
  } finally {
    rmSync(copy, { recursive: true });
  }
});
