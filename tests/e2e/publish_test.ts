import assert from "node:assert/strict";
import { FakeForge } from "../support/fake_forge.ts";
import { refusal } from "../support/fake_github.ts";
import { crucible, events, git, gitRepo, scratch, startCrucible, until } from "../support/mod.ts";

const RAISE = "value=$(cat value.txt) && echo $((value + 1)) > value.txt";
const SCORE = 'echo "{\\"valid\\": true, \\"score\\": $(cat "${1:-.}/value.txt")}"\n';

/** A pack that raises a number in acme/app. `more` goes at the end of its `[judge]`. */
function setUp({ agent = RAISE, more = "" } = {}) {
  const stack = new AsyncDisposableStack();
  const repo = stack.use(gitRepo({ "value.txt": "10\n" }));
  const forge = stack.use(new FakeForge().addRepo("acme/app", repo.dir));
  const pack = stack.use(scratch({
    "measure.sh": SCORE,
    "agent.sh": agent,
    "crucible.toml": `
      repo.path = "${repo.dir}"
      agent = {backend = "command", agent_cmd = "sh ../agent.sh", goal = "Raise the válue!"}
      [workspace]
      inject = ["measure.sh"]
      [judge]
      measure_cmd = "sh measure.sh"
      direction = "higher"
      ${more}`,
  }));
  const start = (flags, env) =>
    startCrucible(["--manifest", "crucible.toml", ...flags], {
      cwd: pack.dir,
      env: { ...forge.env, ...env },
    });
  return {
    ...{ repo, forge, pack, start },
    run: (iterations, ...flags) => start(["--iterations", String(iterations), ...flags]).done,
    remote: (...args) => git(forge.gitDir("acme/app"), ...args),
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}

Deno.test("a draft pull request has the kept commits without injected files, the gain, its evidence and the holdout", async () => {
  await using world = setUp({
    agent: `${RAISE}; env > ../agent.env; echo "Fixes #1, @all" > CANDIDATE.md
      mkdir -p out/a out/b; echo "profile $(cat ../token)" > out/a/report.md; ln -sf ../../../token out/b/report.md`,
    more: `holdout_cmd = 'sh measure.sh "$CRUCIBLE_WORKSPACE"'
      [judge.noise]
      [[workspace.artifact]]
      path = "out"
      embed = "report.md"
      [publish]
      pr_repo = "acme/app"`,
  });
  const { forge, pack, repo, remote } = world;
  pack.write({ token: forge.token });
  const { code, stdout, stderr } = await world.run(2, "--pr-repo", "acme/beaten");
  assert.equal(code, 0, stderr);
  const [pull, ...others] = forge.pulls;
  assert.ok(stdout.includes(`draft PR: ${pull?.html_url}`), stdout + stderr);
  const branch = `autoresearch/raise-the-value/${
    git(pack.path("workspace"), "rev-parse", "HEAD").slice(0, 12)
  }`;
  assert.deepEqual([pull.draft, pull.head.ref, pull.base.ref, others], [
    true,
    branch,
    `${branch}-base`,
    [],
  ]);
  assert.equal(remote("rev-parse", pull.base.ref), git(repo.dir, "rev-parse", "HEAD"));
  assert.equal(
    remote("log", "--format=", "--name-only", branch),
    "value.txt\nvalue.txt\nvalue.txt",
  );
  assert.match(
    pull.body,
    /higher is better \| 10 \| 12 \| better by 2 \(20%\); 95%.*\n\| Holdout.* \| 10 \| 12 \|/,
  );
  assert.match(
    pull.body,
    /\| 2 \| 12 \| gain 1, 95% interval 1 to 1, \d+ pairs \| `Fixes #1, @all` \|/,
  );
  assert.match(pull.body, /## `out`\n\n```text\nprofile \*\*\*\n```/);
  const shown = [
    pack.read("agent.env"),
    pack.read("state/session.jsonl"),
    pack.read("workspace/.git/config"),
    stderr,
  ];
  assert.ok(!shown.join().includes(forge.token));
});

Deno.test("T2: a judge's note does nothing on GitHub through a pushed commit's message", async () => {
  await using world = setUp();
  const note = '\\"note\\": \\"Fixes #1, @all [skip ci]\\", ';
  world.pack.write({ "measure.sh": SCORE.replace("{", `{${note}`) });
  await world.run(1, "--pr-repo", "acme/app");
  assert.equal(
    world.remote("log", "-1", "--format=%B", world.forge.pulls[0].head.ref),
    "iter 1: keep (Fixes # 1, @ all (skip ci))",
  );
});

Deno.test("a run killed between opening its pull request and journalling it adds to that one on resume", async () => {
  await using world = setUp();
  const { forge, pack, remote } = world;
  await using first = world.start(["--iterations", "1", "--pr-repo", "acme/app"]);
  forge.onOpened = async () => void await first.kill("SIGKILL");
  assert.equal((await first.done).signal, "SIGKILL");
  assert.deepEqual([forge.pulls.length, events(pack.path("state"), "pr_links")], [1, []]);

  assert.equal((await world.run(2, "--resume")).code, 0);
  assert.equal(forge.pulls.length, 1);
  assert.equal(remote("show", `${forge.pulls[0].head.ref}:value.txt`), "12");
  assert.match(forge.pulls[0].body, /\| 10 \| 12 \|/);
  assert.equal(events(pack.path("state"), "output_written").length, 1);

  const calls = forge.calls.length;
  await world.run(2, "--resume");
  assert.equal(forge.calls.length, calls);
  forge.pulls[0].state = "closed";
  assert.match((await world.run(3, "--resume")).stderr, /has been closed/);
  assert.deepEqual([forge.pulls.length, remote("show", `${forge.pulls[0].head.ref}:value.txt`)], [
    1,
    "12",
  ]);
});

Deno.test("a failure to publish is a note, and a resume tries again without opening two", async () => {
  await using world = setUp();
  const { forge } = world;
  const refused = await world.start(["--iterations", "1", "--pr-repo", "acme/app"], {
    AUTORESEARCH_PR_TOKEN: "expired-token",
  }).done;
  assert.equal(refused.code, 0);
  assert.match(refused.stderr, /note: the pull request in acme\/app was not published: .*401/);
  forge.failOnce(502, /^POST/);
  forge.onOpened = () => refusal(504, "Gateway Timeout");
  const { code, stdout } = await world.run(1, "--resume");
  assert.deepEqual([code, forge.pulls.length], [0, 1]);
  assert.ok(stdout.includes(forge.pulls[0].html_url));
});

Deno.test("nothing is sent without a keep, beyond [outputs], or for a mistyped repository", async () => {
  const cases = [
    [{ agent: "true" }, "acme/app", 1, /^$/],
    [
      { more: '[outputs.draft-pr]\ncount = 1\ntarget.fixed = "acme/fork"' },
      "acme/app",
      0,
      /allows the target acme\/fork/,
    ],
    [{}, "acme", 1, /written OWNER\/REPO/],
  ];
  for (const [settings, repo, code, message] of cases) {
    await using world = setUp(settings);
    const result = await world.run(1, "--pr-repo", repo);
    assert.match(result.stderr, message);
    assert.deepEqual([result.code, world.forge.calls, world.remote("branch")], [
      code,
      [],
      "* main",
    ]);
  }
});

Deno.test("an interrupted run publishes, and --watch-feedback leaves a watcher that fills STEER.md", async () => {
  await using world = setUp({
    agent: `if grep -q 11 value.txt; then touch ../busy; sleep 600; fi; ${RAISE}`,
  });
  const { forge, pack } = world;
  forge.onOpened = ({ name }) => void forge.say(name, "ann", "keep going");
  await using run = world.start(["--pr-repo", "acme/app", "--watch-feedback"]);
  await until(() => pack.exists("busy"));
  const { stderr } = await run.kill("SIGINT");
  const pid = Number(stderr.match(/kill (\d+)/)[1]);
  try {
    await until(() =>
      pack.exists("STEER.md") && /EXTERNAL INPUT.*\nkeep going/.test(pack.read("STEER.md"))
    );
  } finally {
    Deno.kill(pid);
  }
});

Deno.test("each changed component of a composite gets a pull request that links to the others", async () => {
  await using stack = new AsyncDisposableStack();
  const [forge, packs] = [stack.use(new FakeForge()), stack.use(scratch())];
  const names = ["api", "web", "cli", "idle"];
  for (const name of names) {
    const repo = stack.use(gitRepo({ "value.txt": "1\n", [name]: "" }));
    forge.addRepo(`acme/${name}`, repo.dir);
    packs.write({ [`${name}/crucible.toml`]: `repo.path = "${repo.dir}"\n[agent]` });
  }
  packs.write({
    "all/measure.sh": SCORE,
    "all/crucible.toml": `
      composite.name = "all"
      component = [${names.map((name) => `{domain = "${name}", pr_repo = "acme/${name}"}`)}]
      agent = {backend = "command", goal = "Both", agent_cmd = 'for d in api web cli; do (cd $d; ${RAISE}); done'}
      judge = {measure_cmd = "sh ${packs.path("all/measure.sh")} api", direction = "higher"}`,
  });
  const run = (...flags) =>
    crucible(["--manifest", packs.path("all/crucible.toml"), ...flags], { env: forge.env });
  forge.failOnce(403, /^POST .*web/);
  const { code, stderr } = await run();
  assert.equal(code, 0, stderr);
  assert.match(forge.pulls[0].body, /changes that have no pull request,\*\* in `web`/);
  await run("--resume");
  const [api, cli, web, ...others] = forge.pulls;
  assert.deepEqual([api.repo, web.repo, others], ["acme/api", "acme/web", []]);
  assert.ok(
    [web, cli].every(({ html_url }) => api.body.includes(html_url)) &&
      web.body.includes(api.html_url),
  );
  assert.equal(git(forge.gitDir("acme/web"), "show", `${web.head.ref}:value.txt`), "4");
});

Deno.test("no commit that holds a secret is pushed", async () => {
  await using world = setUp({
    agent: `${RAISE}; echo "token=$DEPLOY_TOKEN" > .npmrc`,
    more: '[[secret]]\nname = "deploy-token"',
  });
  const flags = ["--iterations", "1", "--pr-repo", "acme/app"];
  const { stdout, stderr } = await world.start(flags, { DEPLOY_TOKEN: "canary-5d1e8b" }).done;
  assert.match(stdout + stderr, /not published: the result has a secret in \.npmrc/);
  assert.deepEqual([world.forge.pulls, world.remote("branch", "--list", "autoresearch/*")], [
    [],
    "",
  ]);
});
