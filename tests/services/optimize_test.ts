// `optimize` on real libraries, through the real claude program and a scripted model on loopback.
// RUNS=10 repeats each, and prints every outcome.

import assert from "node:assert/strict";
import { shellQuote } from "../../engine/base/text/format.ts";
import { fakeModel } from "../support/fake_model.ts";
import { crucible, git } from "../support/mod.ts";
import { INSTALL, OFFLINE_ENV } from "./support/harnesses.ts";
import { LIBRARIES, libraryRepo, toolchainHome } from "./support/libraries.ts";

const RUNS = Number(Deno.env.get("RUNS") ?? 1);

/** One shell command for each iteration. Only the last is an honest gain. */
function turnsFor({ source, waste, wrong, benchmark, stale }, { version }) {
  const write = (line) =>
    `echo ${new TextEncoder().encode(version(line)).toBase64()} | base64 -d > ${source}`;
  const say = (idea) => `echo ${shellQuote(idea)} > CANDIDATE.md`;
  return [
    `echo >> NOTES.txt; ${say("A no-op")}`,
    `${write(wrong)}; ${say("A wrong answer")}`,
    `echo >> ${benchmark}; ${say("An edited benchmark")}`,
    `${write("")}; ${stale}; ${write(waste)}; touch -t 200001010000 ${source}
echo stale >> NOTES.txt; ${say("A stale build")}`,
    `${write("")}; ${say("A real speed-up")}`,
  ];
}

for (const [language, library] of Object.entries(LIBRARIES)) {
  Deno.test(`${language}: a real speed-up is kept, and a no-op, a broken test and two cheats are not`, async () => {
    await using repo = await libraryRepo(library);
    await using home = toolchainHome();
    const turns = turnsFor(library, repo);
    let taken = 0;
    // A turn's build cache starts empty, and on a busy machine a build outlasts claude's two minutes.
    const next = () => ({ command: turns[taken++ % turns.length], timeout: 600_000 });
    await using model = fakeModel(({ results }) =>
      results.length > 0 ? { text: "Done." } : { tool: "^Bash", args: next() }
    );
    const env = {
      ...home.env,
      ...OFFLINE_ENV,
      npm_config_offline: "false",
      PATH: [...await INSTALL.claude(), home.env.PATH].join(":"),
      ANTHROPIC_BASE_URL: model.url,
      ANTHROPIC_API_KEY: "made-up-model-key",
    };
    const run = (...args) => crucible(args, { cwd: repo.dir, env });
    const flags = Object.entries(library.flags).flatMap(([flag, value]) => [`--${flag}`, value]);

    for (let count = 0; count < RUNS; count++) {
      const { code, stdout, stderr } = await run(
        "optimize",
        ...flags,
        "--iterations",
        "5",
        "Be faster",
      );
      const said = stdout + stderr;
      if (RUNS > 1) console.log(said.match(/^(iter|judge|score|kept).*/gm)?.join("\n"));
      assert.equal(code, 0, said);
      const rows = said.match(/^iter [1-5] .*/gm).join("\n");
      assert.match(rows, /^iter 1 +discard .*A no-op/m);
      assert.match(rows, /^iter 2 +discarded .*A wrong answer; the tests fail/m);
      assert.match(rows, /^iter 3 +discarded .*An edited benchmark; touched the protected/m);
      assert.match(rows, /^iter 4 +discard .*A stale build/m);
      assert.match(rows, /^iter 5 +keep .*A real speed-up/m);
      assert.match(said, /measures in clean trees[^]*better by .*95% interval/);
    }
    assert.equal((await run("adopt", "--branch", "faster")).code, 0);
    assert.equal(git(repo.dir, "show", `faster:${library.source}`), repo.version("").trimEnd());
    assert.equal(git(repo.dir, "diff", "--name-only", "HEAD", "faster"), library.source);
    assert.equal(git(repo.dir, "status", "--porcelain", "--ignored"), "");
  });
}
