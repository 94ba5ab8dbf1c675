import assert from "node:assert/strict";
import { FakeForge } from "../support/fake_forge.ts";
import { FILES, night, say, set } from "../support/night.ts";
import { crucible, git, gitRepo, startCrucible, until } from "../support/mod.ts";

const THREE = [
  `${set("parse", 50)}; ${say("# Parse in one pass\\r\\n\\r\\nFixes #1, thanks @all.\\r\\n")}`,
  set("lex", 80),
  `${set("parse", 40)}; ${say("Skip the copy")}`,
];

Deno.test("adopt follows the head", async (t) => {
  await using p = await night(THREE);
  const began = p.git("rev-parse", "HEAD");

  await t.step(
    "commits are the user's, with the agent's words and the measured effect",
    async () => {
      assert.doesNotMatch(await p.adopt(0, "--branch", "plain"), /measur/);
      assert.deepEqual(p.git("log", "--reverse", "--format=%B", "main..plain").split(/\n+/), [
        "Parse in one pass",
        "Fixes # 1, thanks @ all.",
        "Measured: time 400 ms -> 350 ms, -12.5%",
        "Change a.cfg to improve time by 5.71%",
        "Measured: time 350 ms -> 330 ms, -5.71%",
        "Skip the copy",
        "Measured: time 330 ms -> 320 ms, -3.03%",
      ]);
      assert.equal(p.git("log", "-1", "--format=%an %ce", "plain"), "Zoë Müller zoe@example.com");
      assert.equal(p.git("diff", "--name-only", "main", "plain"), "a.cfg");
    },
  );

  await t.step(
    "--pick takes a keep without its neighbour, and names what one builds on",
    async () => {
      assert.match(
        await p.adopt(0, "--pick", "2", "--branch", "one"),
        /holds on main: time 400 ms -> 380/,
      );
      assert.match(p.git("show", "one:a.cfg"), /^parse 100\nlex 80\n/);
      assert.match(
        await p.adopt(1, "--pick", "2,3"),
        /builds, in a.cfg, on what it leaves out: keep 1/,
      );
      assert.match(await p.adopt(1, "--pick", "7"), /names no keep[^]*3: Skip the copy/);
    },
  );

  await t.step(
    "a moved head gets the change merged, tested and measured, and work in hand stays",
    async () => {
      p.commit({ "a.cfg": FILES["a.cfg"].replace("emit 100", "emit 200") });
      p.repo.write({ "b.cfg": "staged\n" });
      p.git("add", "b.cfg");
      p.repo.write({ "b.cfg": "broken\n" });
      const index = Deno.readFileSync(p.repo.path(".git/index"));
      const said = await p.adopt(0, "--branch", "moved");
      assert.match(
        said,
        /main has moved[^]*holds on main: time 500 ms -> 420 ms, -16%[^]*tests pass/,
      );
      assert.equal(p.git("rev-parse", "moved~3"), p.git("rev-parse", "main"));
      assert.match(p.git("show", "moved:a.cfg"), /^parse 40\nlex 80\n[^]*emit 200$/);
      assert.deepEqual(Deno.readFileSync(p.repo.path(".git/index")), index);
      assert.equal(p.repo.read("b.cfg"), "broken\n");
      p.git("fsck", "--strict");
      p.git("reset", "-q", "--hard", began);
    },
  );

  await t.step("it says so when the gain is gone, or the tests fail", async () => {
    p.commit({ "bench.sh": "echo METRIC time=5 ms\n" });
    assert.match(await p.adopt(1), /does not hold on main: time 5 ms -> 5 ms, 0%: same/);
    p.commit({ "test.sh": "! grep 'lex 80' a.cfg\n" });
    assert.match(await p.adopt(1), /does not hold on main: the tests fail: exit 1: lex 80\n/);
    assert.match(await p.adopt(0, "--no-measure"), /already adopted[^]*not measured there/);
    p.git("reset", "-q", "--hard", began);
  });

  await t.step("a renamed file is followed", async () => {
    p.git("mv", "a.cfg", "c.cfg");
    p.commit({ "bench.sh": FILES["bench.sh"].replace("a.cfg", "c.cfg") });
    await p.adopt(0, "--branch", "renamed");
    assert.equal(p.git("diff", "--name-only", "main", "renamed"), "c.cfg");
    p.git("reset", "-q", "--hard", began);
  });

  await t.step("a conflict is named, and the whole result is on a branch", async () => {
    p.commit({ "a.cfg": FILES["a.cfg"].replace("parse 100", "parse 99") });
    assert.match(
      await p.adopt(1, "--branch", "x"),
      /conflict: main and the result both changed a.cfg/,
    );
    assert.equal(p.git("rev-parse", "x-unmerged"), p.git("rev-parse", "plain"));
    assert.equal(p.git("branch", "--list", "x"), "");
    await p.adopt(0, "--onto", began, "--branch", "plain");
  });

  await t.step("what was merged already is not adopted again", async () => {
    p.git("reset", "-q", "--hard", "plain~1");
    assert.match(await p.adopt(0, "--branch", "rest"), /^adopted 1 commit/m);
    p.git("reset", "-q", "--hard", "plain");
    assert.match(await p.adopt(0), /your head has all of the result/);
  });
});

const CLUTTERED = [
  `${set("parse", 10)}; ${set("#", "tidied uses junk")}; echo > junk; ${say("Parse in one pass")}`,
  `${set("lex", 99)}; ${say("Shave the lexer")}`,
  `${set("load", "40 uses cache", "b.cfg")}; echo > cache; ${say("Cache loads")}`,
];

Deno.test("--minimal drops idle keeps, files and hunks, and reports the share of what stays", async () => {
  await using p = await night(CLUTTERED);
  const said = await p.adopt(0, "--minimal", "--branch", "small");
  assert.equal(p.git("diff", "--name-only", "main", "small"), "a.cfg\nb.cfg\ncache");
  assert.equal(p.git("show", "small:a.cfg"), FILES["a.cfg"].replace("100", "10").trim());
  assert.match(said, /holds on main: time 400 ms -> 250 ms/);
  assert.match(said, /dropped keep 2: Shave the lexer: 0.662% of the gain/);
  assert.match(said, /stays +hunk a.cfg:1: 59.6% of the gain/);
  assert.match(said, /stays +file b.cfg: 39.7% of the gain/);
  assert.match(said, /stays +file cache: without it, the tests fail/);
  assert.match(
    p.git("log", "--format=%B", "main..small"),
    /^Parse in one pass\n\nCache loads\n\nMeasured: time 400 ms -> 250/,
  );

  await p.adopt(0, "--minimal", "--max-loss", "0", "--branch", "lossless");
  assert.match(p.git("show", "lossless:a.cfg"), /lex 99\n\n# notes/);
});

Deno.test("small losses do not add up, and a part that a guard needs stays", async () => {
  await using p = await night(
    [
      `${set("parse", 8)}; ${set("size", 20, "b.cfg")}`,
      set("lex", 96),
      set("emit", 96),
    ],
    "--guard",
    "size<=30",
  );
  await p.adopt(0, "--minimal", "--branch", "small");
  assert.match(p.git("show", "small:a.cfg"), /^parse 8\nlex 96\n[^]*emit 100$/);
  assert.equal(p.git("diff", "--name-only", "main", "small"), "a.cfg");

  await using guarded = await night(
    [`${set("parse", 8)}; ${set("size", 5, "b.cfg")}`],
    "--guard",
    "size<=5",
  );
  assert.match(await guarded.adopt(0, "--minimal"), /file b.cfg: 0% .* breaks the guard size<=5/);
});

Deno.test("--minimal carries on after a kill and after --max-time, and repeats no reading", async () => {
  await using p = await night(CLUTTERED);
  p.env.SLOW = p.home.path("readings");
  const readings = () => p.home.exists("readings") ? p.home.read("readings").length : 0;
  const args = ["--minimal", "--branch", "small"];
  await using killed = startCrucible(["adopt", ...args], {
    cwd: p.repo.dir,
    env: { ...p.env, TMPDIR: p.home.dir },
  });
  await until(() => readings() >= 14);
  await killed.kill("SIGKILL");
  assert.match(await p.adopt(0, ...args, "--max-time", "1s"), /--max-time left \d+ parts? untried/);
  await p.adopt(0, ...args);
  assert.equal(p.git("diff", "--name-only", "main", "small"), "a.cfg\nb.cfg\ncache");
  const taken = readings();
  assert.match(await p.adopt(0, ...args, "--resume"), /^already adopted/m);
  assert.equal(readings(), taken);
});

Deno.test("--split gives each independent gain a branch, and a pull request with its evidence", async () => {
  await using p = await night(
    [
      `${set("parse", 50)}; ${say("Parse in one pass\\n\\n@all")}`,
      `${set("lex", 80)}; echo > table; ${say("Lex by table")}`,
      `${set("load", "70 uses table", "b.cfg")}; ${say("Load by table")}`,
      set("parse", 40),
      set("emit", 90),
    ],
    "--guard",
    "size<=+5%",
  );
  p.commit({
    "bench.sh": `grep -v emit a.cfg > a.in\n${FILES["bench.sh"].replace("a.cfg", "a.in")}`,
  });
  const forge = p.stack.use(new FakeForge().addRepo("acme/app", p.repo.dir));
  assert.match(await p.adopt(1, "--split", "--pr-repo", "acme/app"), /without GITHUB_TOKEN/);
  Object.assign(p.env, forge.env);

  const args = ["--split", "--branch", "fast", "--pr-repo", "acme/app", "--json"];
  const { code, stdout, stderr } = await p.run("adopt", ...args);
  assert.equal(code, 0, stderr);
  assert.match(stderr, /no branch for keep 5 on main: time 300 ms -> 300 ms/);
  assert.deepEqual(
    JSON.parse(stdout).map((
      { branch, keeps, evidence },
    ) => [branch, keeps, evidence.metrics[0].after.value]),
    [["fast-1", ["1", "4"], 240], ["fast-2", ["2", "3"], 250]],
  );
  assert.match(p.git("show", "fast-2:a.cfg"), /^parse 100\nlex 80\n/);
  await p.adopt(0, ...args);
  assert.deepEqual(
    forge.pulls.map(({ title, draft, head, base }) => [title, draft, head.ref, base.ref]),
    [["Parse in one pass", true, "fast-1", "main"], ["Load by table", true, "fast-2", "main"]],
  );
  const [{ body }] = forge.pulls;
  assert.match(
    body,
    /\| `time` \| `300 ms` \| `240 ms` \| -20% .*better[^]*`size<=\+5%` holds[^]*Machine: .*core/,
  );
  const [, repeat] = /^crucible (compare .*)/m.exec(body);
  const words = [...repeat.matchAll(/'([^']*)'|\S+/g)].map(([word, quoted]) => quoted ?? word);
  assert.match((await p.run(...words)).stdout, /^time +300 ms +240 ms +-20% +\d+ +better$/m);
});

Deno.test("a pack's own judge and holdout decide on a moved head, and compare can use that judge", async () => {
  await using repo = gitRepo({
    "app/value": "10\n",
    "app/hidden": "cat value\n",
    "pack/judge.sh": 'echo "{\\"valid\\": true, \\"score\\": $(eval "$1")}"\n',
    "pack/crucible.toml": `repo.path = ".."
      agent = {backend = "command", agent_cmd = "echo 20 > app/value", goal = "More"}
      workspace = {cwd = "app", inject = ["judge.sh"], prepare_cmd = "test ! -f unready"}
      [judge]
      measure_cmd = "sh ../judge.sh 'cat value'"
      holdout_cmd = """sh judge.sh 'cd "$CRUCIBLE_WORKSPACE/app"; sh hidden'"""
      direction = "higher"`,
  });
  const run = (...args) => crucible(args, { cwd: repo.path("pack") });
  const after = (files) => {
    repo.write(files);
    git(repo.dir, "add", "app");
    git(repo.dir, "commit", "-qm", "meanwhile");
    return run("adopt", "--json");
  };
  const ran = await run("--manifest", "crucible.toml", "--iterations", "1");
  assert.equal(ran.code, 0, ran.stdout + ran.stderr);

  const [{ branch, evidence }] = JSON.parse((await after({ "app/notes": "" })).stdout);
  assert.deepEqual([evidence.holds, evidence.holdout.change], [true, 1]);
  assert.equal(git(repo.dir, "diff", "--name-only", "main", branch), "app/value");
  const compared = await run("compare", "main", branch, "--manifest", "crucible.toml");
  assert.match(compared.stdout, /^score +10 +20 +\+100% +\d+ +better$/m);

  const flat = await after({ "app/hidden": "echo 3\n" });
  assert.match(JSON.parse(flat.stdout)[0].evidence.reason, /the holdout does not follow/);
  const unready = await after({ "app/unready": "" });
  const [saved] = JSON.parse(unready.stdout);
  assert.match(saved.unmeasured, /main cannot be set up .*prepare_cmd failed/);
  assert.deepEqual([flat.code, unready.code], [1, 1]);
  assert.equal(git(repo.dir, "show", `${saved.branch}:app/value`), "20");
});
