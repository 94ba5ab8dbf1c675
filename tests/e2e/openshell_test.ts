import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { playbook, program, replay } from "../support/fake_harness.ts";
import { BASE_ENV, crucible, events, git, scratch } from "../support/mod.ts";

Deno.test("a playbook's turns run in OpenShell sandboxes, an isolated one with a working Git", async () => {
  await using pack = scratch({
    ...playbook(
      'backend = "openshell"\nsandbox_image = "img"',
      `make = command(name = "make", run = "touch old")
edit = agent(name = "edit", prompt = "Edit.", depends_on = [make])
look = agent(name = "look", prompt = "Look.", depends_on = [edit], isolated = True)`,
    ),
    "bin/openshell": `#!/bin/sh\nexec ${program("fake_openshell.ts")} "$@"\n`,
    "gateway/image/claude": `#!/bin/sh
rm -f old .git/objects/info/alternates; touch "$CRUCIBLE_TASK"
echo "{\\"files\\": \\"$(git ls-tree --name-only HEAD)\\"}" >PLAN_TASK_RESULT.json
${replay("claude-ok")}\n`,
  });
  const env = {
    PATH: `${pack.path("bin")}:${BASE_ENV.PATH}`,
    FAKE_OPENSHELL: pack.path("gateway"),
  };
  const { code, stderr } = await crucible(["plan", "run", "--max-cost", "1"], {
    cwd: pack.dir,
    env,
  });
  assert.equal(code, 0, stderr);
  assert.equal(git(pack.path("workspace"), "ls-files"), "edit");
  assert.deepEqual(events(pack.path("state"), "task_result").at(-1).output, { files: "edit" });
  assert.deepEqual(readdirSync(pack.path("gateway/live")), []);
});
