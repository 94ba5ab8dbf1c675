import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { playbook } from "../support/fake_harness.ts";
import { BASE_ENV, crucible, events, scratch } from "../support/mod.ts";

const TASKS = `first = command(name = "first", run = 'touch "$PACK/ran"')
work = agent(name = "work", prompt = "Work.", depends_on = [first])`;

Deno.test("T4: a secret that a task or an agent prints is masked in the journal, logs and notes", async () => {
  await using pack = scratch(playbook(
    `backend = "command"
agent_cmd = 'echo "is $TOKEN"; echo "{\\"kind\\": \\"text\\", \\"text\\": \\"$TOKEN\\"}"; echo "{\\"status\\": \\"fail\\", \\"note\\": \\"is $TOKEN\\"}" >PLAN_TASK_RESULT.json'
[[secret]]\nname = "token"`,
    `work = agent(name = "work", prompt = "Work.", required = False)
leak = command(name = "leak", run = 'echo "is $TOKEN" >&2; exit 1')`,
  ));
  const env = { CRUCIBLE_SECRET_TOKEN: "made-up-secret-value" };
  const { stdout, stderr } = await crucible(["plan", "run"], { cwd: pack.dir, env });
  const notes = events(pack.path("state"), "task_result").map(({ note }) => note);
  assert.equal(notes.filter((note) => /is \S+/.test(note)).length, 2, stderr);
  const stored = readdirSync(pack.path("state"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => Deno.readTextFileSync(join(parentPath, name)));
  assert.doesNotMatch([stdout, stderr, ...stored].join("\n"), /made-up-secret/);
});

Deno.test("a missing harness, login or secret stops check, and a run before its first task", async () => {
  const loggedOut = { "bin/claude": `#!/bin/sh\necho '{"loggedIn": false}'; exit 1\n` };
  for (
    const [agent, files, message] of [
      ['harness = "hermes"', {}, /hermes harness is not on PATH; to install/],
      ["", loggedOut, /not logged in: run `claude auth login`/],
      ['backend = "command"\nagent_cmd = ":"\n[[secret]]\nname = "db"', {}, /set DB/],
    ]
  ) {
    await using pack = scratch({ ...playbook(agent, TASKS), ...files });
    const env = { PACK: pack.dir, PATH: `${pack.path("bin")}:${BASE_ENV.PATH}` };
    for (const args of [["plan", "run", "--max-cost", "1"], ["check"]]) {
      const { code, stdout, stderr } = await crucible(args, { cwd: pack.dir, env });
      assert.notEqual(code, 0);
      assert.match(stdout + stderr, message);
    }
    assert.equal(pack.exists("ran"), false);
  }
});

Deno.test("a sandbox that cannot start refuses the run, and never falls back to the host", async () => {
  await using pack = scratch({
    ...playbook(`agent_cmd = 'touch "$PACK/ran"'`, TASKS, { confined: true }),
    "bin/bwrap": "#!/bin/sh\necho 'bwrap: No permissions to create a new namespace' >&2; exit 1\n",
  });
  const env = { PACK: pack.dir, PATH: `${pack.path("bin")}:${BASE_ENV.PATH}` };
  const { code, stderr } = await crucible(["plan", "run"], { cwd: pack.dir, env });
  assert.deepEqual([code, pack.exists("ran")], [1, false]);
  assert.match(stderr, /no sandbox can start here: [^]*--unconfined/);
  const chosen = await crucible(["plan", "run", "--unconfined"], { cwd: pack.dir, env });
  assert.match(chosen.stderr, /^unconfined: /m);
  assert.ok(pack.exists("ran"));
});
