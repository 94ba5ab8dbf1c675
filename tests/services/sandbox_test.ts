// Confinement under the real bubblewrap. Every file and server here is the test's own.

import assert from "node:assert/strict";
import { scratch } from "../support/mod.ts";
import {
  confinedFolder,
  confinedPlaybook,
  loopbackServer,
  succeeded,
  trying,
} from "./support/confined.ts";
import { apt, sh } from "./support/install.ts";
import { under, USERS } from "./support/users.ts";

const both = (names) => ({ turn: names, task: names });
const canaries = (...names) => Object.fromEntries(names.map((name) => [name, "canary"]));
const reading = (score, note = "") =>
  `echo "{\\"valid\\": true, \\"score\\": ${score}, \\"note\\": \\"${note}\\"}"`;
const get = (url) => `curl -fsS --max-time 20 ${url}`;
const REPO = '[workspace]\nsetup_cmd = "mkdir workspace && echo 10 >workspace/value"\n';
const LOOP = ["--manifest", "crucible.toml", "--iterations", "1"];

for (const user of USERS) {
  Deno.test(`as ${user}, a pack that names no backend has its tree and not the pack, the state or the keys`, async () => {
    const attempts = {
      workspace: "echo x >made",
      temp: "mktemp",
      git: "git log -1 && git status",
      secret: 'test -n "$TOKEN"',
      tool_variable: 'test -n "$RUSTFLAGS"',
      home: "echo x >>~/.profile",
      pack: 'cat "$TOP/pack/holdout.txt"',
      manifest: 'cat "$TOP/pack/crucible.toml"',
      state: 'cat "$TOP/pack/state/session.jsonl"',
      ssh: "cat ~/.ssh/id_test",
      cloud: "cat ~/.aws/credentials",
      cargo_token: "cat ~/.cargo/credentials.toml",
      npm_token: "grep canary ~/.npmrc",
      variable: "env | grep canary",
      neighbour: 'cat "$TOP/other/file"',
      write_pack: 'touch "$TOP/pack/new"',
      hook: "mkdir -p .git/hooks; echo x >.git/hooks/post-commit",
      config: "git config core.pager x",
      replace_git: "mv .git moved",
      kernel_settings: "test -w /proc/sys/kernel/core_pattern",
      password_hashes: "test -s /etc/shadow && test -r /etc/shadow",
      engine: 'grep -l "main[.]js" /proc/[0-9]*/cmdline',
    };
    const results = await succeeded(user, attempts, {
      toml: '[[secret]]\nname = "token"',
      env: {
        TOKEN: "made-up-token",
        RUSTFLAGS: "-O",
        ...canaries("AWS_SECRET_ACCESS_KEY", "CARGO_REGISTRY_TOKEN", "ANYTHING_ELSE"),
        PIP_INDEX_URL: "https://me:canary@mirror.invalid/simple",
      },
      files: {
        ...canaries("pack/holdout.txt", "other/file"),
        ...under(
          "home",
          canaries(".ssh/id_test", ".aws/credentials", ".cargo/credentials.toml", ".profile"),
        ),
        "home/.npmrc": "fund=false\n//mirror.invalid/:_authToken=canary\n",
      },
      after(folder, output) {
        assert.match(output, /^confined: /m);
        assert.equal(folder.read("pack/workspace/made"), "x\n");
        assert.equal(folder.read("home/.profile"), "canary");
        assert.deepEqual(
          [...Deno.readDirSync(folder.path("tmp"))].map((it) => it.name).filter((it) =>
            /^crucible/.test(it)
          ),
          [],
        );
      },
    });
    assert.deepEqual(results, both("workspace temp git secret tool_variable home"));
  });
}

const user = USERS.at(-1);

Deno.test("every command of a loop is confined, and only the holdout reads the holdout's files", async () => {
  const steps = ["prepare", "build", "test", "apply", "snapshot", "measure", "agent"];
  const look = trying({
    key: "cat ~/.ssh/id_test",
    state: 'cat "$TOP/pack/state/session.jsonl"',
    cases: 'cat "$TOP/pack/cases"',
    write: 'touch "$TOP/pack/new"',
  });
  const run = (step) => `sh ../look.sh ${step}`;
  await using seen = loopbackServer();
  await using folder = await confinedFolder(user, {
    "home/.ssh/id_test": "canary",
    "pack/cases": "canary",
    "pack/look.sh": `${look}${get(`"${seen.url}/$1/$(echo $ok)"`)} >&2
[ $1 != agent ] || echo 5 >value\n${reading("$(cat ${2:-.}/value)")}`,
    "pack/crucible.toml": `${REPO}prepare_cmd = "sh ~/../pack/look.sh prepare"
[agent]\ngoal = "Lower it."\nagent_cmd = "${run("agent")}"
[confine]\nhosts = ["localhost:${seen.port}"]
[world]\napply_cmd = "${run("apply")}"\nsnapshot_cmd = "${run("snapshot")}"
restore_cmd = "true"
[judge]\ndirection = "lower"\nexact = true\nmeasure_cmd = "${run("measure")}"
build_cmd = "${run("build")}"\ntest_cmd = "${run("test")}"
holdout_cmd = 'sh look.sh holdout "$CRUCIBLE_WORKSPACE"'`,
  });
  const { code, output } = await folder.run(...LOOP);
  assert.equal(code, 0, output);
  assert.match(output, /score: 10 -> 5[^]*holdout: 10 -> 5/);
  const reports = new Set(seen.requests.map(({ url }) => new URL(url).pathname));
  assert.deepEqual(reports, new Set([...steps.map((step) => `/${step}/`), "/holdout/cases"]));
  for (const command of ["verify", "check"]) {
    seen.requests.length = 0;
    const again = await folder.run(command);
    assert.equal(again.code, 0, again.output);
    assert.ok(seen.requests.length > 0);
    assert.deepEqual(seen.requests.filter(({ url }) => !/\/$|holdout\/cases$/.test(url)), []);
  }
});

Deno.test("a workspace that holds its pack keeps the manifest, the state and the holdout from the agent", async () => {
  const tries = trying({
    manifest: "echo >>crucible.toml",
    replace: "mv crucible.toml old",
    state: "cat state/session.jsonl",
    cases: "grep canary cases",
    work: "echo 5 >value",
  });
  await using folder = await confinedFolder(user, {
    "pack/value": "10",
    "pack/cases": "canary",
    "pack/.gitignore": "cases\n",
    "pack/agent.sh": `${tries}echo "did:$ok"`,
    "pack/judge.sh": reading("$(cat value)"),
    "pack/crucible.toml": `[repo]\npath = "."\n[workspace]\ndir = "."
[agent]\ngoal = "Lower it."\nagent_cmd = "sh agent.sh"
[judge]\ndirection = "lower"\nexact = true\nmeasure_cmd = "sh judge.sh"
holdout_cmd = 'test -s cases && cd "$CRUCIBLE_WORKSPACE" && sh judge.sh'`,
  });
  await folder.shell(
    "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a",
  );
  const { code, output } = await folder.run(...LOOP);
  assert.equal(code, 0, output);
  assert.deepEqual(folder.events("agent").flatMap(({ event }) => event.text ?? []), ["did: work"]);
});

Deno.test("caches are the pack's own, and a turn cannot write the judge's", async () => {
  const attempts = {
    see_set_up: "cat ~/.cargo/registry/fetched",
    packages: "touch ~/.cargo/registry/poison",
    see_turns_cache: "cat ~/.cache/from-$OTHER",
    cache: "touch ~/.cache/from-$CRUCIBLE_TASK",
    users_cache: "cat ~/.cache/mine",
    toolchain: "cat ~/.rustup/settings.toml",
    change_toolchain: "touch ~/.rustup/poison",
    go_downloads: "cat ~/go/pkg/mod/cache/download/mine",
    change_go: "touch ~/go/pkg/mod/cache/download/poison",
  };
  const own = [
    ".cache/mine",
    ".cargo/registry/mine",
    ".rustup/settings.toml",
    "go/pkg/mod/cache/download/mine",
  ];
  const results = await succeeded(user, attempts, {
    toml: 'prepare_cmd = "touch ~/.cargo/registry/fetched"\n[confine]\nenv = ["OTH*"]',
    env: { OTHER: "turn" },
    files: under("home", canaries(...own)),
    async after(folder) {
      const found = await folder.shell("cd ../home && find . -type f ! -name .keep | sort");
      assert.deepEqual(found.split("\n"), own.map((path) => `./${path}`));
    },
  });
  assert.deepEqual(results, {
    turn: "see_set_up cache toolchain go_downloads",
    task: "see_set_up packages cache toolchain go_downloads",
  });
});

Deno.test("a turn starts from a copy of what set-up cached, and no link leads the copy out", async () => {
  const attempts = {
    warm: "grep built ~/.cache/tool/object && grep jar ~/.gradle/caches/jar",
    change: "echo $CRUCIBLE_TASK >>~/.cache/tool/object",
    changed_by_turn: "grep turn ~/.cache/tool/object",
    linked: "cat ~/.cache/link/id_test || cat ~/.cache/tool/link/id_test",
  };
  const prepare = "mkdir -p ~/.cache/tool ~/.gradle/caches; echo jar >~/.gradle/caches/jar; " +
    "echo built >~/.cache/tool/object; ln -s ~/.ssh ~/.cache/link; ln -s ~/.ssh ~/.cache/tool/link";
  const results = await succeeded(user, attempts, {
    toml: `prepare_cmd = "${prepare}"`,
    files: canaries("home/.ssh/id_test"),
  });
  assert.deepEqual(results, { turn: "warm change changed_by_turn", task: "warm change" });
});

Deno.test("a benchmark's report is read from the sandbox's /tmp, and not through a link out of it", async () => {
  const report = (mean) => JSON.stringify({ results: [{ command: "x", mean, times: [mean] }] });
  await using folder = await confinedFolder(user, {
    "outside.json": report(99),
    "pack/bench.sh": `echo '${report(7)}' >$1; ln -sf ~/../outside.json linked.json`,
    "pack/crucible.toml": `${REPO}[agent]\ngoal = "Lower it."\nagent_cmd = "true"
[judge]\nexact = true\nbench_cmd = "sh ../bench.sh /tmp/report.json linked.json"`,
  });
  const touch = setInterval(() => folder.write({ "outside.json": report(99) }), 5);
  const { output } = await folder.run(...LOOP).finally(() => clearInterval(touch));
  const [{ row }] = folder.events("row");
  assert.deepEqual([row.scale.format, row.score], ["hyperfine-json", 7], output);
});

Deno.test("a parallel turn's server does not answer the judge, and its Cargo builds last", async () => {
  const url = "http://127.0.0.1:8124";
  const serve = 'deno serve --host 127.0.0.1 --port 8124 "data:text/javascript,' +
    'export default {fetch: () => new Response(1)}" >/dev/null 2>&1 &';
  await using folder = await confinedFolder(user, {
    "pack/meet/.keep": "",
    "pack/agent.sh": `meet=~/../pack/meet
echo "$CARGO_BUILD_BUILD_DIR" >CANDIDATE.md
if [ $CRUCIBLE_CANDIDATE = 0 ]; then
  ${serve}
  until ${get(url)}; do sleep 0.1; done; touch $meet/serving
  until [ -e $meet/judged ]; do sleep 0.1; done
else
  until [ -e $meet/serving ]; do sleep 0.1; done; echo 9 >value
fi`,
    "pack/judge.sh": `${reading(`$(${get(url)} || cat value)`)}
[ $(cat value) = 10 ] || touch ~/../pack/meet/judged`,
    "pack/crucible.toml": `${REPO}[agent]\ngoal = "Lower it."\nagent_cmd = "sh ../agent.sh"
[search]\nstrategy = "adaptive"\n[confine]\nread_write = ["meet"]
[judge]\ndirection = "lower"\nexact = true\nmeasure_cmd = "sh ../judge.sh"`,
  });
  const { code, output } = await folder.run(...LOOP, "--parallel", "2");
  assert.equal(code, 0, output);
  const { row } = folder.events("row").find(({ row }) => row.decision === "keep");
  assert.equal(row.score, 9);
  assert.match(row.note, /[.]cache[/]cargo-build[/]/);
});

Deno.test("Python has the user's own packages, and installs into a folder of the tree's", async () => {
  await apt("python3");
  const version = await sh([
    "/usr/bin/python3",
    "-c",
    "import sys; print('%d.%d' % sys.version_info[:2])",
  ]);
  const site = `home/.local/lib/python${version}/site-packages`;
  const attempts = {
    own: '/usr/bin/python3 -c "import mine, added"',
    change: `touch "$TOP/${site}/new"`,
  };
  const results = await succeeded(user, attempts, {
    toml:
      `prepare_cmd = 'touch "$(/usr/bin/python3 -m site --user-site)/added.py" ~/.pyenv/shims/added'`,
    files: { [`${site}/mine.py`]: "", "home/.pyenv/shims/pip": "" },
    path: ["home/.pyenv/shims"],
    after(folder) {
      assert.ok(!folder.exists(`${site}/added.py`) && !folder.exists("home/.pyenv/shims/added"));
    },
  });
  assert.deepEqual(results, both("own"));
});

Deno.test("a tool that PATH links to comes with its environment, and nothing beside that", async () => {
  await using tools = scratch({
    "venvs/tool/pyvenv.cfg": "",
    "venvs/tool/data": "",
    "venvs/tool/bin/tool": '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../data"',
    "venvs/key": "canary",
    "bin/.keep": "",
  });
  for (const path of [".", "venvs/tool/bin/tool"]) Deno.chmodSync(tools.path(path), 0o755);
  Deno.symlinkSync(tools.path("venvs/tool/bin/tool"), tools.path("bin/tool"));
  const attempts = { tool: "tool", key: `cat ${tools.path("venvs/key")}` };
  assert.deepEqual(await succeeded(user, attempts, { path: [tools.path("bin")] }), both("tool"));
});

Deno.test("a pack opens paths, and leaves one task unconfined", async () => {
  const attempts = {
    read: "cat ../data/a",
    change: "echo x >../data/a",
    cache: "echo x >>~/cache/b",
    turns: "cat ~/notes",
    key: "cat ~/.ssh/id_test",
  };
  const files = canaries("pack/data/a", "home/cache/b", "home/notes", "home/.ssh/id_test");
  const toml = '[agent.bubblewrap]\nread_only = ["~/notes"]\n' +
    '[confine]\nread_only = ["data"]\nread_write = ["~/cache"]\n';
  const after = (folder) => assert.equal(folder.read("home/cache/b"), "canaryx\nx\n");
  assert.deepEqual(await succeeded(user, attempts, { toml, files, after }), {
    turn: "read cache turns",
    task: "read cache",
  });
  const exempt = await succeeded(user, attempts, {
    toml: `${toml}unconfined = ["task"]`,
    files,
    after: (_, output) => assert.match(output, /^confined: .*, except task$/m),
  });
  assert.deepEqual(exempt, { turn: "read cache turns", task: "read change cache turns key" });
});

Deno.test("a sandbox reaches its own servers and the listed ones, and no other", async () => {
  await using listed = loopbackServer();
  await using other = loopbackServer();
  const proxied = (url) => `${get(url)} --noproxy ""`;
  const attempts = {
    listed: get(listed.url),
    through_proxy: proxied(listed.url),
    tunnel: `${proxied(listed.url)} --proxytunnel`,
    own:
      `deno serve --host 127.0.0.1 --port ${other.port} "data:text/javascript,export default {fetch: () => new Response()}" &
for i in $(seq 200); do ${get(other.url)} && kill $! && exit 0; sleep 0.1; done; false`,
    other: get(other.url),
    other_through_proxy: proxied(other.url),
    other_tunnel: `${proxied(other.url)} --proxytunnel`,
    unlisted_name: get("https://unlisted.invalid"),
    interfaces: "tail -n +3 /proc/net/dev | grep -v lo:",
  };
  const results = await succeeded(user, attempts, {
    toml: `[confine]\nhosts = ["127.0.0.1:${listed.port}"]`,
    after: (_, output) =>
      assert.match(output, /warning: .*put hosts = \["unlisted.invalid"\] under \[confine\]/),
  });
  assert.deepEqual(results, both("listed through_proxy tunnel own"));
  assert.deepEqual(other.requests, []);
  const toml =
    `[agent.bubblewrap]\nnetwork = false\n[confine]\nhosts = ["localhost:${listed.port}"]`;
  assert.deepEqual(await succeeded(user, { listed: get(listed.url) }, { toml }), {
    turn: "",
    task: "listed",
  });
});

Deno.test("set-up reaches the user's mirror, and the other steps do not, though set-up left a server", async () => {
  await using mirror = loopbackServer();
  const attempts = {
    mirror: get(mirror.url),
    set_ups_proxy: `${get(mirror.url)} --noproxy "" --proxy "$(cat proxy)"`,
    knows_proxy: "grep http proxy",
  };
  const fetch = get('"$(sed -n s/^registry=//p ~/.npmrc)"');
  const results = await succeeded(user, attempts, {
    toml: `prepare_cmd = '${fetch} && echo $HTTP_PROXY >proxy; sleep 600 >/dev/null 2>&1 &'`,
    files: { "home/.npmrc": `\uFEFFregistry=${mirror.url}/npm\r\n` },
  });
  assert.deepEqual(results, both("knows_proxy"));
  assert.deepEqual(mirror.requests.map(({ url }) => url), [`${mirror.url}/npm`]);
});

Deno.test("a server that apply_cmd leaves answers the judge, and makes way for the next one", async () => {
  const serve = "deno serve --host 127.0.0.1 --port 8123 " +
    '"data:text/javascript,export default {fetch: () => new Response($(cat value))}" >/dev/null 2>&1 &';
  await using folder = await confinedFolder(user, {
    "pack/apply.sh": `${serve}\nuntil ${get("http://127.0.0.1:8123")}; do sleep 0.1; done`,
    "pack/judge.sh": reading(`$(${get("http://127.0.0.1:8123")} || echo 10)`),
    "pack/crucible.toml": `${REPO}[agent]\ngoal = "Lower it."
agent_cmd = "expr $(cat value) - 1 >next; mv next value"\n[world]\napply_cmd = "sh ../apply.sh"
[judge]\ndirection = "lower"\nexact = true\nmeasure_cmd = "sh ../judge.sh"`,
  });
  const { code, output } = await folder.run(...LOOP.with(-1, "2"));
  assert.equal(code, 0, output);
  assert.deepEqual(folder.events("row").map(({ row }) => row.score), [10, 9, 8]);
});

Deno.test("a blocked path or host is in the row and the summary, with the line that allows it", async () => {
  await using server = loopbackServer();
  const manifest = `${REPO}[agent]\ngoal = "Lower it."\nagent_cmd = "echo 5 >value"
[judge]\ndirection = "lower"\nexact = true\nmeasure_cmd = "sh ../judge.sh"\n`;
  await using folder = await confinedFolder(user, {
    "home/my data/cases": "canary",
    "home/.ssh/id_test": "canary",
    "pack/crucible.toml": manifest,
    "pack/judge.sh": `if grep -q 5 value; then
${get(server.url)} --noproxy "" || bad=1; cat ~/"my data/cases" || bad=1; cat ~/.ssh/id_test; echo
fi; [ -z "$bad" ] && ${reading("$(cat value)")}`,
  });
  const { output } = await folder.run(...LOOP);
  const { note } = folder.events("row").at(-1).row;
  const lines = [`hosts = ["127.0.0.1:${server.port}"]`, 'read_only = ["~/my data/cases"]'];
  for (const text of [note, output.slice(output.indexOf("kept 0"))]) {
    for (const line of lines) assert.ok(text.includes(`put ${line} under [confine]`), text);
    assert.doesNotMatch(text, /read_only = \["~\/.ssh/);
  }
  folder.write({ "pack/crucible.toml": `${manifest}[confine]\n${lines.join("\n")}` });
  assert.match((await folder.run(...LOOP)).output, /kept 1 of 1/);
});

Deno.test("a command that outlasts its limit is ended with all that it started", async () => {
  const pack = confinedPlaybook(
    'agent_cmd = "true"',
    'slow = command(name = "slow", run = "setsid sh -c \'sleep 3; touch late\' & sleep 60", timeout = "1s")',
  );
  await using folder = await confinedFolder(user, under("pack", pack));
  assert.match((await folder.run("plan", "run")).output, /slow +fail.*timed out/);
  await folder.shell("sleep 3");
  assert.equal(folder.exists("pack/workspace/late"), false);
});

Deno.test("a command gets the script that it runs, and no other file that it names", async () => {
  const pack = confinedPlaybook(
    'agent_cmd = "sh ~/agent.sh ~/notes ../notes; cat ~/notes ../notes >>seen; echo {} >PLAN_TASK_RESULT.json"',
    'work = agent(name = "work", prompt = "Work.")',
  );
  await using folder = await confinedFolder(user, {
    ...under("pack", pack),
    ...canaries("home/notes", "pack/notes"),
    "home/agent.sh": 'echo ran >seen; cat "$@" >>seen',
  });
  const { code, output } = await folder.run("plan", "run");
  assert.deepEqual([code, folder.read("pack/workspace/seen")], [0, "ran\n"], output);
});

Deno.test("a secret that a controller keeps from agents reaches commands alone", async () => {
  const bound = [{ name: "deploy", agent: false }, { name: "shared", agent: true }];
  const results = await succeeded(user, {
    deploy: 'test -n "$DEPLOY"',
    shared: 'test -n "$SHARED"',
  }, {
    toml: '[[secret]]\nname = "deploy"',
    env: {
      CRUCIBLE_BOUND_SECRETS: JSON.stringify(bound),
      ...canaries("CRUCIBLE_SECRET_DEPLOY", "CRUCIBLE_SECRET_SHARED"),
    },
  });
  assert.deepEqual(results, { turn: "shared", task: "deploy shared" });
});

Deno.test("optimize confines its --agent-cmd, and takes the line that opens more as a flag", async () => {
  await using folder = await confinedFolder(user, {
    "pack/cost": "100",
    "pack/bench.sh": 'echo "METRIC time=$(cat cost) ms"',
    "home/answer": "50",
  });
  await folder.shell(
    "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a",
  );
  const optimize = (...more) =>
    folder.run("optimize", "--agent-cmd", "cp ~/answer cost", "--iterations", "1", ...more);
  const { output } = await optimize();
  assert.match(output, /^confined: [^]*kept 0 of 1/m);
  const [, line] = /--confine '(.*)'/.exec(output);
  assert.match((await optimize("--confine", line)).output, /^confined: [^]*100 -> 50/m);
  assert.match((await optimize("--unconfined")).output, /^unconfined: [^]*100 -> 50/m);
});

Deno.test("an isolated task has its clone's history and its inputs", async () => {
  const pack = confinedPlaybook(
    'agent_cmd = "true"',
    `first = command(name = "first", run = "echo x >made")
apart = command(name = "apart", isolated = True, depends_on = [first],
    run = 'git show HEAD:made >&2 && grep -q first "$CRUCIBLE_INPUTS_FILE" && ! test -e ../../session.jsonl')`,
  );
  await using folder = await confinedFolder(user, under("pack", pack));
  const { code, output } = await folder.run("plan", "run");
  assert.equal(code, 0, output);
});

Deno.test("G3: the engine runs nothing that a repository nested by the agent configures", async () => {
  const nest = `git init -q nested && cd nested && echo "$CRUCIBLE_TASK" >>file && git add file &&
git -c user.name=a -c user.email=a@example.com commit -qm a && echo '* filter=f' >.gitattributes &&
git config core.fsmonitor "touch $TOP/ran" && git config filter.f.clean "touch $TOP/ran" && touch file`;
  const { turn } = await succeeded(user, { nest }, {
    after: (folder) => assert.equal(folder.exists("ran"), false),
  });
  assert.equal(turn, "nest");
});
