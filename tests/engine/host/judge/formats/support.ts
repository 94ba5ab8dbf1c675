import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { readBench } from "../../../../../engine/host/judge/formats/mod.ts";

/** A file of tests/fixtures/bench_output, which holds what the real tools printed. */
export function recorded(name) {
  const url = new URL(`../../../../fixtures/bench_output/${name}`, import.meta.url);
  return name.endsWith(".stderr") && !existsSync(url) ? "" : readFileSync(url, "utf8");
}

export function read(stdout, wanted = {}, output = {}) {
  const run = { command: "./bench", cwd: "/repo", stderr: "", startedAt: Date.now(), secs: 1.5 };
  return readBench({ ...run, stdout, ...output }, wanted);
}

export function scored(...args) {
  const found = read(...args);
  assert.equal(found.problem, undefined);
  return found;
}

export function assertNear(actual, expected) {
  assert.ok(Math.abs(actual / expected - 1) < 1e-5, `${actual} is not ${expected}`);
}
