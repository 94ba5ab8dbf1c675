import assert from "node:assert/strict";
import { crucible, git, gitRepo, scratch } from "../support/mod.ts";

const FILES = {
  "cost": "100\n",
  "answer": "4\n",
  "bench.sh": 'echo "METRIC parse=$(cat cost) ms"; echo "METRIC size=7 KB"\n',
  "test.sh": "grep -q 4 answer || { echo wrong answer; exit 1; }\n",
};
const AGENT = `case $CRUCIBLE_ITERATION in
1) echo comment >> answer ;;
2) echo 'echo METRIC parse=1 ms' > bench.sh ;;
3) echo 10 > cost; echo 5 > answer ;;
4) echo 50 > cost; echo 'Halve the cost' > CANDIDATE.md ;;
*) echo $((50 - CRUCIBLE_ITERATION)) > cost ;;
esac`;

/** A repository, and `crucible` as a user with a home of their own runs it in `folder`. */
function project(files = FILES, folder = "") {
  const inFolder = Object.entries(files).map(([path, text]) => [`${folder || "."}/${path}`, text]);
  const [repo, home] = [gitRepo(Object.fromEntries(inFolder)), scratch()];
  const flags = (command) => ["optimize", "init"].includes(command) ? ["--unconfined"] : [];
  const run = (...args) =>
    crucible([...args, ...flags(args[0])], { cwd: repo.path(folder), env: { HOME: home.dir } });
  return {
    repo,
    run,
    async ok(...args) {
      const { code, stdout, stderr } = await run(...args);
      assert.equal(code, 0, stdout + stderr);
      return stdout;
    },
    [Symbol.asyncDispose]: () => Promise.all([repo, home].map((it) => it[Symbol.asyncDispose]())),
  };
}

const SCRIPTED = ["--agent-cmd", AGENT, "--metric", "parse"];

for (const folder of ["", "pkgs/mes idées"]) {
  Deno.test(`optimize runs with no file written, and the rest then need no flag (${folder || "top"})`, async () => {
    await using p = project(FILES, folder);
    const said = await p.ok("optimize", ...SCRIPTED, "--iterations", "4", 'Be "faster" \\ now');
    assert.match(
      said,
      /^test: +sh test.sh[^]*^bench: +sh bench.sh[^]*^protected: .*bench.sh[^]*^iter 0/m,
    );
    const outcomes = [...said.matchAll(/^iter [1-9] +(\w+)/gm)].map(([, decision]) => decision);
    assert.deepEqual(outcomes, ["discard", "discarded", "discarded", "keep"]);
    assert.match(said, /wrong answer[^]*Halve the cost[^]*100 -> 50[^]*^ {2}crucible diff +#/m);

    assert.ok(said.includes('goal: Be "faster" \\ now'));
    assert.match(await p.ok("diff"), /-100\n\+50/);
    assert.match(await p.ok("verify"), /reproduced/);
    assert.match(await p.ok("status"), /4 iterations done/);
    assert.match(await p.ok("flow"), /wrote .*flow.html/);
    assert.match(await p.ok("optimize", "--resume", "--iterations", "5"), /100 -> 45/);
    assert.match(await p.ok("--resume", "--iterations", "6"), /100 -> 44/);
    await p.ok("adopt", "--branch", "faster");
    assert.equal(git(p.repo.path(folder), "show", "faster:./cost"), "44");
    assert.equal(git(p.repo.dir, "status", "--porcelain", "--ignored"), "");
  });
}

Deno.test("a second night starts from the head, and knows what the first learnt and tried", async () => {
  await using p = project();
  const first =
    "echo 50 > cost; echo 'Halve it' > CANDIDATE.md; echo 'cost is all' > CRUCIBLE_NOTES.md";
  const night = (agent, goal) =>
    p.ok("optimize", "--agent-cmd", agent, "--metric", "parse", "--iterations", "1", goal);
  await night(first, "Be faster");
  Deno.writeTextFileSync(p.repo.path("cost"), "90\n");
  git(p.repo.dir, "commit", "-qam", "Move on without the first result");

  await using seen = scratch();
  const second = `echo "$CRUCIBLE_PROMPT" | cat - CRUCIBLE_IDEAS.diff > '${seen.path("prompt")}'
echo 80 > cost`;
  assert.match(await night(second, "Be quicker"), /90 -> 80/);
  assert.match(
    Deno.readTextFileSync(seen.path("prompt")),
    /cost is all[^]*Kept in earlier runs[^]*Halve it[^]*-100\n\+50/,
  );
});

Deno.test("a resume can change one wish, which starts a new series", async () => {
  await using p = project();
  await p.run("optimize", ...SCRIPTED, "--iterations", "1");
  const { stdout, stderr } = await p.run(
    "optimize",
    "--resume",
    "--metric",
    "size",
    "--iterations",
    "2",
  );
  assert.match(stderr, /a new series starts/);
  assert.match(stdout, /baseline +7 /);
});

Deno.test("a dry run reports the baseline as JSON, and leaves nothing", async () => {
  await using p = project();
  const report = JSON.parse(await p.ok("optimize", "--dry-run", "--json", "--metric", "parse"));
  assert.deepEqual(report, {
    metrics: {
      parse: { value: 100, unit: "ms", better: "lower" },
      size: { value: 7, unit: "KB", better: "lower" },
    },
    score: { value: 100, better: "lower" },
    protect: ["bench.sh", "test.sh"],
  });
  assert.match((await p.run("status")).stderr, /start a run here with crucible optimize/);
  assert.match(await p.ok("optimize", "--dry-run", "--bench", "cat cost >/dev/null"), /wall time/);
});

Deno.test("what optimize cannot work out, it names the flag for", async () => {
  await using p = project({ "train.sh": "echo 'val_bpb: 0.99'\n" });
  const train = ["--dry-run", "--bench", "sh train.sh"];
  const cases = [
    [[], /no benchmark was found\n.*--bench CMD/],
    [["--resume"], /no run to resume/],
    [train, /--metric/],
    [[...train, "--metric", "val_bpb"], /--higher or --lower/],
    [[...train, "--guard", "x<5"], /must be written like/],
    [["--dry-run", "--bench", "echo no gpu >&2; exit 3"], /exit 3: no gpu/],
  ];
  for (const [args, cause] of cases) {
    const { code, stderr } = await p.run("optimize", ...args);
    assert.match(stderr, cause);
    assert.notEqual(code, 0);
  }
  assert.match(
    await p.ok("optimize", ...train, "--metric", "val_bpb", "--lower"),
    /protected: +nothing/,
  );
  await using bare = scratch();
  assert.match((await crucible(["optimize"], { cwd: bare.dir })).stderr, /not in a Git repository/);
});

Deno.test("init writes the same pack as a file, in a folder of a repository too", async () => {
  await using p = project(FILES, "pkgs/a");
  await p.ok("init", ...SCRIPTED, "Be faster");
  assert.match(await p.ok("check"), /protected: pkgs\/a\/bench.sh[^]*0 problems, 0 warnings/);
  assert.match(await p.ok("--iterations", "4"), /100 -> 50/);
});
