import assert from "node:assert/strict";
import { inertInCommit } from "../../../../engine/base/text/markdown.ts";
import { publishedRunId } from "../../../../engine/lanes/publish/names.ts";

Deno.test("runs of one goal that start together have different ids, on a controller too", () => {
  const ts = Date.parse("2026-01-31T09:00:00.250Z");
  const idOf = (run_id) =>
    publishedRunId({ start: { run_id, ts }, loop: { start: { goal: "Go faster" } } });
  const runs = [
    "20260131T090000250Z-a1b2",
    "20260131T090000250Z-c3d4",
    "019c1349-7a7a-7000-8000-000000000001",
    "019c1349-7a7a-7000-8000-000000000002",
  ];
  const ids = runs.map(idOf);
  for (const id of ids) assert.match(id, /^20260131T090000Z-go-faster-[0-9a-f]{8}$/);
  assert.equal(new Set(ids).size, runs.length);
  assert.deepEqual(runs.map(idOf), ids);
});

Deno.test("T2: a note in a commit message mentions nobody, closes nothing and skips no check", () => {
  const cases = {
    "Fixes #1, closes acme/app#2 and gh-3": "Fixes # 1, closes acme/app# 2 and gh- 3",
    "resolves https://example.com/acme/app/issues/4":
      "resolves https://example.com/acme/app/issues/ 4",
    "@ann (@acme/team) `@bob`": "@ ann (@ acme/team) `@ bob`",
    "[skip ci] [CI SKIP] [no ci] [skip actions]": "(skip ci) (CI SKIP) (no ci) (skip actions)",
  };
  for (const [note, inert] of Object.entries(cases)) assert.equal(inertInCommit(note), inert);
  const harmless = "recall@10 = 0.9 in C#, high-5, a[i]";
  assert.equal(inertInCommit(harmless), harmless);
});
