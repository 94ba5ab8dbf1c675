import assert from "node:assert/strict";
import { scratch } from "../support/mod.ts";
import { followTutorial } from "../support/tutorial.ts";

Deno.test("the playbook tutorial prints what it shows", async () => {
  await using folder = scratch();
  await followTutorial("docs/tutorial-playbook.md", folder.dir);
  assert.ok(!folder.exists("tips/workspace/TIPS.md"), "the refused draft is taken out");
  assert.match(folder.read("tips/flow.html"), /expected 3 bullets/);
});
