import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parseItem } from "../../../../engine/remote/github/names.ts";
import { Journal } from "../../../../engine/journal/mod.ts";
import { goalSlug } from "../../../../engine/lanes/publish/names.ts";
import { prBody, prTitle } from "../../../../engine/lanes/publish/pr_text.ts";

function factsOf(text, { keeps = 1, holdout = [1, 2] } = {}) {
  const journal = new Journal();
  const row = (iter, decision, fields) =>
    journal.append({
      kind: "row",
      row: {
        iter,
        decision,
        score: iter + 1,
        commit: `c${iter}`,
        note: text,
        detail: text,
        ...fields,
      },
    });
  journal.append({ kind: "loop_settings", settings: { goal: text } });
  journal.append({ kind: "start", goal: text, gate: text, direction: "higher" });
  row(0, "baseline");
  const evidence = [{ task: text, disposition: "passed" }];
  for (let iter = 1; iter <= keeps; iter++) {
    row(iter, "keep", { candidate: 0, candidate_md: text, evidence });
  }
  row(keeps, "epilogue-fail", { phase: "epilogue", commit: undefined });
  journal.append({ kind: "holdout", of: "baseline", commit: "c0", score: holdout[0] });
  journal.append({
    kind: "holdout",
    of: "best",
    commit: `c${keeps}`,
    score: holdout[1],
    note: text,
  });
  return {
    state: journal.state,
    runId: "run",
    siblings: [],
    unpublished: [],
    embeds: [{ title: text, text }],
    leftOut: [text],
  };
}

/** What Markdown leaves outside code. A table is cut into cells before its spans are read. */
function prose(markdown) {
  return markdown.replace(/^(`{3,})text\n[^]*?\n {0,3}\1`*$/gm, "").split(/\n/)
    .flatMap((line) => line.startsWith("|") ? line.split("|") : line)
    .map((part) => part.replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, "")).join("\n");
}

Deno.test("T2: no mention, keyword or markup from a note, goal or artifact leaves its code", () => {
  const parts = [
    "`",
    "``",
    "```",
    "\n",
    "\r",
    "|",
    "\\",
    " ",
    "@all",
    "fixes #1",
    "<img src=x>",
    "\x1b[2J",
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 12 }), (words) => {
      const facts = factsOf(words.join(""), { holdout: [1, 1] });
      assert.doesNotMatch(prose(prBody(facts)), /@all|fixes|<img/);
      assert.doesNotMatch(prTitle(facts.state, ""), /@all|#1|\p{Cc}/u);
    }),
    { seed: 8, numRuns: 300 },
  );
});

Deno.test("a holdout that does not follow, and a failed epilogue, are called out", () => {
  assert.match(
    prBody(factsOf("x", { holdout: [5, 4] })),
    /worse by 1 \(20%\)[^]*does not follow[^]*\*\*failed\*\*/,
  );
  assert.doesNotMatch(prBody(factsOf("x")), /does not follow/);
});

Deno.test("a long run's body stays within GitHub's limit and keeps its scores", () => {
  const body = prBody(factsOf("@all ".repeat(20_000), { keeps: 200 }));
  assert.ok(body.length <= 65_536);
  assert.match(body, /\| 1 \| 201 \|[^]*the last 40 of 200[^]*iteration 200[^]*left out/);
  assert.doesNotMatch(prose(body), /@all/);
});

Deno.test("any goal gives a slug that is safe in a branch name and a key", () => {
  assert.equal(goalSlug("../Élan: vital.lock?"), "elan-vital-lock");
  assert.match(goalSlug("速く"), /^[0-9a-f]{12}$/);
  assert.equal(goalSlug("abcd ".repeat(20)).length, 39);
});

Deno.test("a URL on another host is never looked up on github.com", () => {
  assert.throws(() => parseItem("https://git.example/a/b/pull/1", {}), /set GITHUB_API_URL/);
  assert.deepEqual(parseItem("https://github.com/a/b.js/pull/7/files", {}), {
    owner: "a",
    repo: "b.js",
    number: 7,
  });
  assert.throws(() => parseItem("a/..#1", {}), /OWNER\/REPO#N/);
});
