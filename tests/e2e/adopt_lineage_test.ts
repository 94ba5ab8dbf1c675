import assert from "node:assert/strict";
import { crucible, git, gitRepo } from "../support/mod.ts";
import { nightOf, say, set } from "../support/night.ts";

const END = `echo '{"reason": "done"}' > ESCALATION.json`;
const FIRST = ["1:*", `${set("parse", 50)}; ${say("Parse in one pass")}`];
const STONE = ["*parse 100 lex 100*", `${set("lex", 150)}; echo > junk; ${say("Build a table")}`];

/** Each turn takes the first of `steps` whose pattern fits its files. Any other breaks the tests. */
async function search(steps, ...flags) {
  const cases = steps.map(([pattern, edit]) => `${pattern.replaceAll(" ", "\\ ")}) ${edit} ;;`);
  const agent = `case $CRUCIBLE_ITERATION:$(cat a.cfg b.cfg | tr '\\n' ' ') in
    ${cases.join("\n")}
    *) echo broken $CRUCIBLE_ITERATION >> a.cfg ;; esac`;
  const p = await nightOf(agent, 60, ...flags);
  return {
    ...p,
    idOf: (note) => new RegExp(`^iter (\\d+) .* ${note}`, "m").exec(p.said)[1],
    messages: (branch) => p.git("log", "--reverse", "--format=%B", `main..${branch}`).split(/\n+/),
    changes: (range) => p.git("diff", "-U0", range).match(/^\+(?!\+).*/gm),
  };
}

Deno.test("a best that came by a stepping stone is adopted without the keep that it overtook", async () => {
  await using p = await search([
    FIRST,
    STONE,
    ["*lex 150*", `${set("lex", 10)}; ${say("Lex by table")}`],
    ["*lex 10 *emit 100*", `${set("emit", 70)}; ${say("Buffer the output")}`],
    ["*emit 70*", END],
  ]);
  await p.adopt(0, "--branch", "all");
  assert.deepEqual(p.messages("all"), [
    ...["Lex by table", "Build a table", "Measured: time 400 ms -> 310 ms, -22.5%"],
    ...["Buffer the output", "Measured: time 310 ms -> 280 ms, -9.68%"],
  ]);
  assert.deepEqual(p.changes("main..all~1"), ["+lex 10", "+"]);

  await p.adopt(0, "--pick", p.idOf("Lex by table"), "--branch", "one");
  assert.equal(p.git("rev-parse", "one"), p.git("rev-parse", "all~1"));
  assert.match(await p.adopt(1, "--pick", "1"), /keep 1 is on another line; --candidate 1/);
  assert.match(
    await p.adopt(0, "--candidate", "1", "--branch", "first"),
    /holds on main: time 400 ms -> 350 ms/,
  );
  assert.deepEqual(p.changes("main..first"), ["+parse 50"]);

  await p.adopt(0, "--split", "--minimal", "--branch", "part");
  assert.deepEqual(p.changes("main..part-1"), ["+lex 10"]);
  assert.deepEqual(p.changes("main..part-2"), ["+emit 70"]);

  p.commit({ "b.cfg": "load 100\nsize 20\n" });
  assert.match(await p.adopt(0), /^adopted 2 commits[^]*holds on main: time 400 ms -> 280 ms/m);
});

Deno.test("a combination is adopted as its own change, and a stone is measured before it is trusted", async () => {
  await using p = await search([
    FIRST,
    STONE,
    ["*parse 50*load 60*", END],
    ["*lex 150*load 100*", `${set("load", 60, "b.cfg")}; ${say("Cache loads")}`],
  ]);
  assert.match(p.said, /keep +310 +Cache loads \(from/);
  await p.adopt(0, "--split", "--branch", "part");
  assert.deepEqual(p.changes("main..part-2"), ["+load 60"]);
  assert.deepEqual(p.messages("part-2"), ["Cache loads", "Measured: time 400 ms -> 360 ms, -10%"]);

  const stone = ["--candidate", p.idOf("Cache loads;")];
  assert.match(await p.adopt(1, ...stone, "--branch", "s"), /does not hold on main: .* -> 410 ms/);
  assert.deepEqual(p.changes("main..s"), ["+lex 150", "+load 60", "+"]);
  assert.match(await p.adopt(1, "--candidate", "2"), /2 has no score.*the tests fail/);
  assert.match(await p.adopt(1, "--candidate", "99"), /names none[^]*\d: Build a table/);
  assert.match(await p.adopt(1, "--candidate", "baseline"), /nothing to adopt/);
});

Deno.test("a candidate on the front is adopted for its objective, which --minimal and --split keep", async () => {
  const smaller = `${set("size", 4, "b.cfg")}; ${set("emit", 110)}; ${say("Drop the index")}`;
  await using p = await search([FIRST, ["2:*", smaller], ["*", END]], "--objective", "size");
  assert.match(p.said, /adopt --candidate.*\n.*the best\n +2 +score 360, size 4/);
  const said = await p.adopt(0, "--candidate", "2");
  assert.match(said, /holds on main: time 400 ms -> 360 ms, -10%; size 10 KB -> 4 KB, -60%/);
  const [, branch] = /^adopted 2 commits as (\S+)/m.exec(said);
  assert.deepEqual(p.changes(`main..${branch}`), ["+parse 50", "+emit 110", "+size 4"]);
  assert.deepEqual(p.messages(branch).slice(2), [
    "Drop the index",
    "Measured: time 350 ms -> 360 ms, +2.86%",
    "Measured: size 10 KB -> 4 KB, -60%",
  ]);
  assert.match(await p.adopt(0, "--candidate", "2"), /^already adopted/m);

  assert.match(
    await p.adopt(0, "--candidate", "2", "--minimal", "--branch", "small"),
    /stays +file b.cfg: .*the gain in size needs it/,
  );
  assert.deepEqual(p.changes("main..small"), ["+parse 50", "+size 4"]);
  assert.match(
    await p.adopt(0, "--candidate", "2", "--split", "--branch", "part"),
    /part-2[^]*holds on main: size 10 KB[^]*worse: time 400 ms -> 410 ms/,
  );
  assert.equal(p.messages("part-2").at(-1), "Measured: size 10 KB -> 4 KB, -60%");
});

Deno.test("a candidate that holds a secret is not adopted, even where that is not set", async () => {
  await using repo = gitRepo({
    "value": "10\n",
    "pack/crucible.toml": `repo.path = ".."
      secret = [{name = "token"}]
      agent = {backend = "command", agent_cmd = "echo 5 > value; echo canary-5d1e8b > .npmrc", goal = "More"}
      [judge]
      measure_cmd = '''echo "{\\"valid\\": true, \\"score\\": $(cat value)}"'''
      direction = "higher"`,
  });
  const run = (args, env) => crucible(args, { cwd: repo.path("pack"), env });
  await run(["--manifest", "crucible.toml", "--iterations", "1"], { TOKEN: "canary-5d1e8b" });
  assert.match((await run(["adopt", "--candidate", "1"])).stderr, /has a secret in \.npmrc/);
  assert.equal(git(repo.dir, "branch", "--list", "crucible/*"), "");
});
