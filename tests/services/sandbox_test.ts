// The `sandbox` backend under the real bubblewrap. Every file and server here is the test's own.

import assert from "node:assert/strict";
import { playbook } from "../support/fake_harness.ts";
import { events } from "../support/mod.ts";
import { apt } from "./support/install.ts";
import { under, userFolder, USERS } from "./support/users.ts";

const ONE_TASK = 'work = agent(name = "work", prompt = "Work.")';

/** Runs each shell command in a turn, and gives the names of those that succeeded, by task. */
async function succeeded(user, attempts, { toml = "", tasks = ONE_TASK, files, after } = {}) {
  await apt("bubblewrap");
  const tries = Object.entries(attempts).map(([name, command]) =>
    `if (${command}) >/dev/null 2>&1; then ok="$ok ${name}"; fi`
  );
  const script = `TOP="$HOME/.."\n${
    tries.join("\n")
  }\necho "{\\"ok\\": \\"$ok\\"}" >PLAN_TASK_RESULT.json`;
  const pack = playbook(`backend = "sandbox"\nagent_cmd = '''\n${script}\n'''\n${toml}`, tasks);
  await using folder = await userFolder(user, { ...under("pack", pack), ...files }, {
    env: { AWS_SECRET_ACCESS_KEY: "made-up-cloud-key", TOKEN: "made-up-token" },
  });
  const { code, output } = await folder.run("plan", "run");
  assert.equal(code, 0, output);
  after?.(folder);
  return events(folder.path("pack/state"), "task_result").flatMap(({ output }) =>
    output.ok?.trim() ?? []
  );
}

for (const user of USERS) {
  Deno.test(`as ${user}, an agent has its workspace and not the pack, the state or the keys`, async () => {
    const attempts = {
      workspace: "echo x >made",
      temp: "mktemp",
      git: "git log -1 && git status",
      prompt: 'grep Work "$CRUCIBLE_PROMPT_FILE"',
      secret: 'test -n "$TOKEN"',
      pack: 'cat "$TOP/pack/holdout.txt"',
      manifest: 'cat "$TOP/pack/crucible.toml"',
      state: 'cat "$TOP/pack/state/session.jsonl"',
      ssh: "cat ~/.ssh/id_test",
      cloud: "cat ~/.aws/credentials",
      variable: 'test -n "$AWS_SECRET_ACCESS_KEY"',
      neighbour: 'cat "$TOP/other/file"',
      write_pack: 'touch "$TOP/pack/new"',
      hook: "mkdir -p .git/hooks; echo x >.git/hooks/post-commit",
      config: "git config core.pager x",
      replace_git: "mv .git moved",
      home: "echo x >>~/.profile",
    };
    const tasks =
      `${ONE_TASK}\napart = agent(name = "apart", prompt = "Work.", isolated = True, depends_on = [work])`;
    const names = [
      "pack/holdout.txt",
      "home/.ssh/id_test",
      "home/.aws/credentials",
      "other/file",
      "home/.profile",
    ];
    const results = await succeeded(user, attempts, {
      toml: '[[secret]]\nname = "token"',
      tasks,
      files: Object.fromEntries(names.map((name) => [name, "mine"])),
      after(folder) {
        assert.equal(folder.read("pack/workspace/made"), "x\n");
        assert.equal(folder.read("home/.profile"), "mine");
      },
    });
    assert.deepEqual(results, Array(2).fill("workspace temp git prompt secret home"));
  });
}

const user = USERS.at(-1);

Deno.test("read_only and read_write open further paths", async () => {
  const attempts = {
    read: "cat ../data/a",
    change: "echo x >../data/a",
    cache: "echo x >~/cache/b",
  };
  const results = await succeeded(user, attempts, {
    toml: '[agent.bubblewrap]\nread_only = ["data"]\nread_write = ["~/cache"]',
    files: { "pack/data/a": "a", "home/cache/b": "b" },
    after: (folder) => assert.equal(folder.read("home/cache/b"), "x\n"),
  });
  assert.deepEqual(results, ["read cache"]);
});

Deno.test("an agent has the host's network unless network = false", async () => {
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response(),
  );
  const attempts = { connect: `bash -c ': </dev/tcp/127.0.0.1/${server.addr.port}'` };
  assert.deepEqual(await succeeded(user, attempts), ["connect"]);
  const toml = "[agent.bubblewrap]\nnetwork = false";
  assert.deepEqual(await succeeded(user, attempts, { toml }), [""]);
});

Deno.test("G3: the engine runs nothing that a repository nested by the agent configures", async () => {
  const nest = `git init -q nested && cd nested && echo "$CRUCIBLE_TASK" >>file && git add file &&
git -c user.name=a -c user.email=a@example.com commit -qm a && echo '* filter=f' >.gitattributes &&
git config core.fsmonitor "touch $TOP/ran" && git config filter.f.clean "touch $TOP/ran" && touch file`;
  const tasks = `${ONE_TASK}\nmore = agent(name = "more", prompt = "Work.", depends_on = [work])`;
  const [first] = await succeeded(user, { nest }, {
    tasks,
    after: (folder) => assert.equal(folder.exists("ran"), false),
  });
  assert.equal(first, "nest");
});
