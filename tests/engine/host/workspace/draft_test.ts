import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { Plumbing } from "../../../../engine/host/workspace/git/plumbing.ts";
import { Repository } from "../../../../engine/host/workspace/git/repository.ts";
import { Blobs } from "../../../../engine/host/workspace/result/blobs.ts";
import { rebase } from "../../../../engine/host/workspace/result/draft.ts";
import { project } from "./support.ts";

function merger() {
  const p = project();
  const repository = Repository.at(p.path("repo"));
  const plumbing = new Plumbing(p.path("git"), p.path("repo"), repository, p.processes);
  const blobs = new Blobs(plumbing, repository.objects);
  const file = (text, mode = "100644") =>
    text === undefined
      ? undefined
      : { path: "f", mode, id: blobs.store.write("blob", Buffer.from(text, "latin1")) };
  /** The merged text and mode, or "conflict". Each version is a text, or a text and a mode. */
  async function merge(base, ours, theirs, options) {
    const [from, mine, to] = [base, ours, theirs].map((it) => file(...[it].flat()));
    const step = { commits: [], edits: new Map([["f", { from, to }]]) };
    const draft = await rebase([step], new Map(mine && [["f", mine]]), { blobs, ...options });
    if (draft.paths) return "conflict";
    const merged = draft.edits.size > 0 ? draft.edits.get("f").to : mine;
    return merged && [(await blobs.read(merged)).toString("latin1"), merged.mode];
  }
  return { ...p, merge };
}

Deno.test("a merge is what git merge-file gives, for any line ends and bytes", async () => {
  await using p = merger();
  const edits = fc.array(fc.constantFrom(..."kkkkkkkdci"), { minLength: 8, maxLength: 8 });
  const property = fc.asyncProperty(
    edits,
    edits,
    fc.constantFrom("\n", "\r\n"),
    fc.boolean(),
    async (a, b, end, closed) => {
      const version = (kinds, who) =>
        kinds.flatMap((kind, at) => {
          const [line, other] = [`@@ -${at} +1 @@ \xe9`, `${who}${at}`];
          return { k: [line], d: [], c: [other], i: [line, other] }[kind];
        }).join(end) + (closed ? end : "");
      const [base, ours, theirs] = [version([..."kkkkkkkk"]), version(a, "a"), version(b, "b")];
      for (const [name, text] of Object.entries({ base, ours, theirs })) {
        Deno.writeFileSync(p.path(name), Buffer.from(text, "latin1"));
      }
      const { code, stdout } = await p.processes.capture([
        "git",
        "merge-file",
        "-p",
        "ours",
        "base",
        "theirs",
      ], { cwd: p.dir });
      const expected = code === 0 ? [Buffer.from(stdout).toString("latin1"), "100644"] : "conflict";
      assert.deepEqual(await p.merge(base, ours, theirs), expected);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

Deno.test("neighbouring lines, modes, deletions and files that have no lines", async () => {
  await using p = merger();
  const neighbours = { neighbours: true };
  const pointer = (id, size) =>
    `version https://git-lfs.github.com/spec/v1\noid ${id}\nsize ${size}\n`;
  const cases = [
    [["a\nb\n", "A\nb\n", "a\nB\n"], "conflict"],
    [["a\nb\n", "A\nb\n", "a\nB\n", neighbours], ["A\nB\n", "100644"]],
    [["a\nb\n", "a\n", "a\nb\nc\n", neighbours], ["a\nc\n", "100644"]],
    [["a\n", "a\nb\n", "a\nc\n", neighbours], "conflict"],
    [["a\n", ["a\n", "100755"], "b\n"], ["b\n", "100755"]],
    [["a\n", ["a\n", "120000"], "b\n"], "conflict"],
    [["a\n", undefined, "b\n"], "conflict"],
    [["a\n", "b\n", undefined], "conflict"],
    [[undefined, "a\n", "b\n"], "conflict"],
    [["\0\n\n\n1\n", "\0\0\n\n\n1\n", "\0\n\n\n2\n"], "conflict"],
    [[pointer(1, 1), pointer(2, 1), pointer(1, 2), neighbours], "conflict"],
  ];
  for (const [args, expected] of cases) {
    assert.deepEqual(await p.merge(...args), expected, JSON.stringify(args));
  }
});
