import assert from "node:assert/strict";
import { crucible, git, gitRepo } from "../support/mod.ts";

const PACK = {
  "log.txt": "start\n",
  "pack/step.sh": "echo step >>log.txt; printf '\\0\\377' >blob\n",
  "pack/crucible.toml": `[repo]
path = ".."
[workspace]
inject = ["step.sh"]
[agent]
backend = "command"
agent_cmd = "true"
[workflow]
type = "playbook"
file = "workflow.star"
`,
  "pack/workflow.star":
    'workflow(type = "playbook", tasks = [command(name = "step", run = "sh step.sh")])\n',
};

Deno.test("diff shows what two runs kept, and adopt brings it home on a new branch", async () => {
  await using repo = gitRepo(PACK);
  const run = async (...args) => {
    const { code, stdout, stderr } = await crucible(args, { cwd: repo.path("pack") });
    assert.equal(code, 0, stderr);
    return stdout;
  };
  await run("plan", "run");
  await run("plan", "run");
  repo.write({ "log.txt": "my draft\n" });

  assert.match(await run("diff"), /GIT binary patch[^]* start\n\+step\n\+step\n$/);
  assert.equal(await run("diff", "--last-run", "--name-only"), "log.txt\n");
  assert.match(await run("adopt", "--branch", "won"), /^adopted 2 commits as won in /);
  assert.equal(git(repo.dir, "diff", "--name-only", "main", "won"), "blob\nlog.txt");
  assert.equal(git(repo.dir, "status", "-sb"), "## main\n M log.txt");
  const [again] = JSON.parse(await run("adopt", "--branch", "won", "--json"));
  assert.deepEqual([again.existed, again.head], [true, git(repo.dir, "rev-parse", "won")]);
});

Deno.test("diff and adopt follow the run in another state folder", async () => {
  await using repo = gitRepo(PACK);
  const run = (...args) => crucible(args, { cwd: repo.path("pack") });
  const elsewhere = ["--state-dir", "autre état"];
  await run("--manifest", "crucible.toml");
  await run("--manifest", "crucible.toml", ...elsewhere);
  const { stdout } = await run("diff", "--last-run", ...elsewhere);
  assert.match(stdout, / step\n\+step\n$/);
  assert.match((await run("adopt", ...elsewhere)).stdout, /^adopted 2 commits/);
  assert.match((await run("diff", "--state-dir", "typo")).stderr, /no run is recorded at .*typo/);
});

Deno.test("before any run, diff and adopt say that there is no result", async () => {
  await using repo = gitRepo(PACK);
  for (const command of ["diff", "adopt"]) {
    const { code, stderr } = await crucible([command], { cwd: repo.path("pack") });
    assert.equal(code, 1);
    assert.match(stderr, /there is no result yet/);
  }
});

const TOKEN = "canary-5d1e8b";

/** Its tasks run these scripts in turn, with $TOKEN. */
function packWithSecret(...scripts) {
  const tasks = scripts.map((run, at) =>
    `command(name = "t${at}", run = ${JSON.stringify(run)}, depends_on = ${
      at ? `["t${at - 1}"]` : "[]"
    })`
  );
  return {
    ...PACK,
    "pack/crucible.toml": `${PACK["pack/crucible.toml"]}[[secret]]\nname = "token"\n`,
    "pack/workflow.star": `workflow(type = "playbook", tasks = [${tasks}])\n`,
  };
}

Deno.test("a secret that a task wrote is not adopted or shown, even where it is not set", async () => {
  await using repo = gitRepo(packWithSecret(
    "echo token=$TOKEN >.npmrc; printf '\\0%s' $TOKEN >cache.bin; echo step >>log.txt",
    "echo more >>.npmrc; mv cache.bin moved.bin",
  ));
  const run = (args, env) => crucible(args, { cwd: repo.path("pack"), env });
  assert.equal((await run(["plan", "run"], { TOKEN })).code, 0);

  const { code, stderr } = await run(["adopt", "--force"]);
  assert.equal(code, 1);
  assert.match(stderr, /has a secret in \.npmrc, moved\.bin/);
  assert.equal(git(repo.dir, "branch", "--list", "crucible/*"), "");
  const diff = await run(["diff"]);
  assert.match(diff.stderr, /left out: \.npmrc, moved\.bin/);
  assert.doesNotMatch(diff.stdout, /token=|GIT binary patch/);
  repo.write({ "rest.patch": diff.stdout });
  git(repo.dir, "apply", "rest.patch");
  assert.equal(repo.read("log.txt"), "start\nstep\n");
});

Deno.test("a secret that came and went is left out of the history, and a word stays a word", async () => {
  await using repo = gitRepo({
    ...packWithSecret("echo $TOKEN >.npmrc; echo step >>log.txt", "rm .npmrc; echo end >>log.txt"),
    "log.txt": `the example password is ${TOKEN}\n`,
  });
  const run = (...args) => crucible(args, { cwd: repo.path("pack"), env: { TOKEN } });
  await run("plan", "run");
  assert.match((await run("adopt", "--branch", "won")).stdout, /^adopted 2 commits/);
  assert.equal(git(repo.dir, "log", "--format=", "--name-only", "main..won"), "log.txt\nlog.txt");
});

Deno.test("a workspace that noted no secrets is searched for those that are set", async () => {
  await using repo = gitRepo(packWithSecret("echo $TOKEN >.npmrc"));
  const run = (...args) => crucible(args, { cwd: repo.path("pack"), env: { TOKEN } });
  await run("plan", "run");
  Deno.removeSync(repo.path("pack/workspace/.git/objects/info/crucible-secrets"));
  assert.match((await run("adopt")).stderr, /has a secret in \.npmrc/);
});
