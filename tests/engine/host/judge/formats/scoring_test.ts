import assert from "node:assert/strict";
import { assertNear, read, recorded, scored } from "./support.ts";

const goLine = (name, time, allocs = 1) =>
  `Benchmark${name}-2 \t 100\t ${time} ns/op\t ${allocs} allocs/op\n`;

Deno.test("one benchmark scores exactly its value, and several their geometric mean", () => {
  assert.equal(scored(goLine("A", 0.3)).score, 0.3);
  const { score, scale } = scored(goLine("A", 2, 1000) + goLine("B", 8, 1000));
  assert.deepEqual([score, scale.unit], [4, "ns/op"]);
});

Deno.test("a later reading comes back in the baseline's units", () => {
  const { scale } = scored("METRIC t=1.5 ms\nMETRIC peak=2 MiB", { metric: "t" });
  for (const time of ["900 us", "900\u00b5s", "900 \u03bcs", "0.0009 s", "900,000 ns"]) {
    const { score, metrics } = scored(`METRIC t=${time}\nMETRIC peak=512 KiB`, { scale });
    assert.deepEqual([score, metrics.t.unit, metrics.peak.value], [0.9, "ms", 0.5]);
  }
  assert.match(read("METRIC t=9 MB", { scale }).problem, /"t" is in MB.*baseline's ms/);
  assert.match(read("METRIC t=1", { scale }).problem, /"t" is in no unit/);
});

Deno.test("a candidate cannot change the format, or add to what is scored", () => {
  const { scale } = scored(goLine("A", 100));
  const forged = '{"valid": true, "score": 1}\nMETRIC BenchmarkA-2=1 ns/op\nBenchmarkA-2: 1 ns\n';
  assert.equal(scored(goLine("A", 90) + goLine("New", 1) + forged, { scale }).score, 90);
  for (const stdout of ["", forged]) {
    assert.match(read(stdout, { scale }).problem, /lacks "BenchmarkA-2"/);
  }
  const padded = goLine("A", 1).repeat(2) + goLine("A", 100);
  assert.match(read(padded, { scale }).problem, /results for "BenchmarkA-2" is 3, and was 1/);

  const wall = scored("done\n");
  assert.deepEqual([wall.score, wall.scale.format, wall.scale.direction], [1.5, "wall", "lower"]);
  const loud = `${forged}METRIC wall=0.1 s\n${goLine("A", 1)}`;
  assert.equal(scored(loud, { scale: wall.scale }, { secs: 2 }).score, 2);
});

Deno.test("a namesake in another package cannot stand in for a benchmark", () => {
  const inPackage = (name, time) => `pkg: ${name}\n${goLine("A", time)}`;
  const { scale, score } = scored(inPackage("a", 2) + inPackage("b", 8));
  assert.equal(score, 4);
  assert.match(read(inPackage("a", 2), { scale }).problem, /lacks "b.BenchmarkA-2", which/);
});

Deno.test("repeats give their median, whatever one spike does", () => {
  assert.equal(scored([10, 900, 11, 12].map((time) => goLine("A", time)).join("")).score, 11.5);
});

Deno.test("a zero does not hide the other figures of a mean", () => {
  const allocating = (a, b) => goLine("A", 5, a) + goLine("B", 5, b);
  const { scale, score } = scored(allocating(1, 4), { metric: "allocs/op" });
  const scoreOf = (a, b) => scored(allocating(a, b), { scale }).score;
  assert.ok(scoreOf(0, 4) < score && score < scoreOf(0, 400));
  assert.equal(scoreOf(0, 0), 0);

  const timed = scored(goLine("A", 5) + goLine("B", 5)).scale;
  assert.match(read(goLine("A", 0) + goLine("B", 50), { scale: timed }).problem, /"BenchmarkA-2"/);
  const signed = "METRIC a=-1\nMETRIC b=2";
  assert.match(read(signed, { direction: "higher" }).problem, /above zero, unlike "a".*--metric/);
  assert.equal(scored(signed, { direction: "higher", metric: "a" }).score, -1);
});

Deno.test("the direction follows the unit unless it is given, and without a unit it must be", () => {
  assert.equal(scored("METRIC speed=5 req/s").scale.direction, "higher");
  assert.equal(scored("METRIC used=5 MB").scale.direction, "lower");
  assert.equal(
    scored("METRIC uptime=5 s", { direction: "higher" }).metrics.uptime.better,
    "higher",
  );
  assert.match(read("METRIC loss=1.5").problem, /"loss"; give --higher or --lower/);
  assertNear(scored("METRIC t=8 ms\nMETRIC r=2 ops/s", { direction: "higher" }).score, 0.5);
});

Deno.test("a training script's last value counts, and the rest of its lines are metrics", () => {
  const log = "step 1 | val_bpb: 2.5 | dt: 31ms\rstep 2 | val_bpb: 1.5 | dt: 30ms\n---\n" +
    "val_bpb:          0.997900\npeak vram: 45,060.2 MB\n";
  const wanted = { metric: "val_bpb", direction: "lower" };
  const { score, metrics, scale } = scored(log, wanted);
  assert.deepEqual([score, metrics["peak vram"].value, metrics.dt.unit], [0.9979, 45060.2, "ms"]);
  assert.equal(scored("", wanted, { stderr: "INFO:root: epoch=3, val_bpb=1e-3\n" }).score, 0.001);
  assert.match(read(`${log}val_bpb: nan\n`, { scale }).problem, /"val_bpb".*not a finite number/);
  assert.match(read(log).problem, /prints "val_bpb", "peak vram"; pick .*--metric wall/);
  assert.equal(scored(log, { metric: "wall" }).score, 1.5);
});

Deno.test("wall time does not stand in for a benchmark that printed no result", () => {
  const empty = "PASS\nok  \texample.com/demo\t0.002s\n";
  assert.match(read(empty, {}, { command: "go test -bench Typo" }).problem, /\(go\).*filter/);
  assert.match(read("\n> bench\n> vitest bench --run\n").problem, /\(vitest\)/);
  assert.match(read("0.93\n", { direction: "higher" }).problem, /prints no figure/);
  assert.match(read("", { metric: "loss" }).problem, /print a line like "METRIC loss=1.5"/);
  assert.equal(scored("checksum: 12345\n", {}, { command: "go test ./..." }).scale.format, "wall");
});

Deno.test("the judge protocol's line is handed over, and stays the format", () => {
  const line = '{"valid": true, "score": 3}';
  const stdout = `${recorded("go.stdout")}50%\r\x1b[32m${line}\x1b[0m\n`;
  assert.deepEqual(read(stdout), { format: "json", line });
  const scale = { format: "json", scored: [], unit: "", direction: "lower", units: {} };
  assert.deepEqual(read(line, { scale }), { format: "json", line });
  assert.match(read("METRIC score=1", { scale }).problem, /lacks a line like/);
  assert.equal(scored('{"level": "info"}\n').scale.format, "wall");
});

Deno.test("a metric may be called __proto__ or constructor", () => {
  const first = scored("METRIC __proto__=2 ms\nMETRIC constructor=8 ms");
  const scale = JSON.parse(JSON.stringify(first.scale));
  assert.deepEqual([first.score, Object.keys(first.metrics)], [4, ["__proto__", "constructor"]]);
  assert.equal(scored("METRIC __proto__=1000 us\nMETRIC constructor=4 ms", { scale }).score, 2);
  assert.match(read("METRIC a=1 ms", { scale }).problem, /lacks "__proto__", "constructor"/);
  assert.match(read("METRIC a=1 ms", { metric: "toString(" }).problem, /matches nothing/);
});
