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
