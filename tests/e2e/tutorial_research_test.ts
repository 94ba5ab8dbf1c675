import assert from "node:assert/strict";
import { git, scratch } from "../support/mod.ts";
import { followTutorial } from "../support/tutorial.ts";

Deno.test("the research tutorial's commands print what it shows, and leave the checkout alone", async () => {
  await using folder = scratch();
  await followTutorial("docs/tutorial-research.md", folder.dir);
  const inRepo = (...args) => git(folder.path("greeter"), ...args);
  assert.equal(inRepo("ls-tree", "--name-only", "shorter"), "greet.sh");
  assert.equal(inRepo("show", "shorter:greet.sh"), 'echo "Hello, $1!"');
  assert.equal(inRepo("status", "--short"), "?? agent.sh\n?? crucible.toml\n?? judge.sh");
});
