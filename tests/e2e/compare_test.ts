import assert from "node:assert/strict";
import { crucible, git, gitRepo, scratch } from "../support/mod.ts";

const go = (results) =>
  Object.entries(results).map(([name, [time, bytes]]) =>
    `Benchmark${name}-8 100 ${time} ns/op ${bytes} B/op\n`
  ).join("");

function repository() {
  const repo = gitRepo({
    "results": go({ Parse: [100, 64], Emit: [100, 0], Old: [5, 0] }),
    "bench.sh": "cat built\n",
    ".gitignore": "built\n",
  });
  const compare = (...args) =>
    crucible(["compare", "--build", "[ -f built ] || cp results built", ...args], {
      cwd: repo.dir,
    });
  const commit = (tag, files) => {
    repo.write(files);
    git(repo.dir, "add", "-A");
    git(repo.dir, "commit", "-qm", tag);
    git(repo.dir, "tag", tag);
  };
  return Object.assign(repo, { compare, commit });
}

Deno.test("each metric of two commits gets a verdict, and only a regression exits with 1", async () => {
  await using repo = repository();
  repo.commit("mixed", { results: go({ Parse: [50, 66], Emit: [100, 0], "New|@x": [7, 0] }) });
  const table = await repo.compare("HEAD~", "mixed");
  assert.equal(table.code, 1, table.stderr);
  for (
    const row of [
      /^BenchmarkParse-8 +100 ns\/op +50 ns\/op +-50% +\d+ +better$/m,
      /^BenchmarkParse-8:B\/op +64 B\/op +66 B\/op +\+3.13% +\d+ +worse$/m,
      /^BenchmarkEmit-8 .* same$/m,
      /^BenchmarkOld-8 .* undecided: missing from the second side$/m,
      /^A regression is proven/m,
    ]
  ) assert.match(table.stdout, row);

  const lenient = await repo.compare("HEAD~", "mixed", "--tolerance", "5%", "--markdown");
  assert.equal(lenient.code, 0);
  assert.match(lenient.stdout, /^\| `BenchmarkParse-8:B\/op` \|.*\| same within 5% \|$/m);
  assert.match(lenient.stdout, /^\| `BenchmarkNew¦@x-8` \|/m);

  const picked = await repo.compare("HEAD~", "mixed", "--metric", "Parse", "--json");
  const { regression, metrics, after } = JSON.parse(picked.stdout);
  assert.deepEqual(
    [
      picked.code,
      regression,
      after.commit,
      metrics.map(({ verdict, change }) => [verdict, change]),
    ],
    [0, false, git(repo.dir, "rev-parse", "mixed"), [["better", -0.5]]],
  );
});

Deno.test("the working tree is measured with its edits and new files, without what is ignored, and is left alone", async () => {
  await using repo = repository();
  Deno.removeSync(repo.path("results"));
  repo.write({ "é dir/new": go({ Parse: [120, 64] }), "built": "stale" });
  Deno.symlinkSync("é dir/new", repo.path("results"));
  const state = () => [git(repo.dir, "count-objects"), Deno.readFileSync(repo.path(".git/index"))];
  const before = state();
  const { code, stdout } = await repo.compare();
  assert.match(
    stdout,
    /^metric +HEAD +working tree[^]*^BenchmarkParse-8 +100 ns\/op +120 ns\/op .* worse$/m,
  );
  assert.equal(code, 1);
  assert.deepEqual(state(), before);
  assert.equal(repo.read("built"), "stale");
});

Deno.test("a shallow clone's fetched commit can be compared, as in CI", async () => {
  await using repo = repository();
  await using ci = scratch();
  const base = git(repo.dir, "rev-parse", "HEAD");
  repo.commit("slow", { results: '{"valid": true, "score": 0.8}\n' });
  repo.commit("fast", { results: '{"valid": true, "score": 0.9}\n' });
  git(ci.dir, "clone", "-q", "--depth=1", "--no-tags", `file://${repo.dir}`, ".");
  const slow = git(repo.dir, "rev-parse", "slow");
  const compare = (from) =>
    crucible(["compare", from, "HEAD", "--bench", "cat results", "--higher"], { cwd: ci.dir });
  assert.match((await compare(slow)).stderr, /not a branch, tag or commit.*fetch it first/);
  git(ci.dir, "fetch", "-q", "--depth=1", "origin", slow, base);
  assert.match((await compare(slow)).stdout, /^score +0.8 +0.9 +\+12.5% +\d+ +better$/m);
  assert.match((await compare(base)).stderr, /no metric in common/);
});

Deno.test("what cannot be measured exits with 2, and says why", async () => {
  await using repo = repository();
  repo.commit("broken", { "bench.sh": "echo no such table >&2; exit 3\n" });
  for (
    const [args, reason] of [
      [["HEAD~", "broken"], /cannot measure broken: the benchmark failed: exit 3: no such table/],
      [["typo"], /"typo" is not a branch/],
      [["--tolerance", "five"], /percentage/],
      [["--bench", "sleep 30", "--max-time", "1s"], /--max-time ran out/],
    ]
  ) {
    const { code, stderr } = await repo.compare(...args);
    assert.match(stderr, reason);
    assert.equal(code, 2);
  }
});
