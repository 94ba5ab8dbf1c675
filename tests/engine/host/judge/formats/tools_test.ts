import assert from "node:assert/strict";
import { assertNear, read, recorded, scored } from "./support.ts";

/** File, format, direction, every scored benchmark in order, and some other metrics. */
// deno-fmt-ignore
const RECORDINGS = [
  ["go.stdout", "go", "lower", {
    "example.com/demo/a.BenchmarkParse-2": "74.59 ns/op", "BenchmarkJoin/size-1-2": "10.42 ns/op",
    "BenchmarkJoin/size-100-2": "905 ns/op", "BenchmarkChatty-2": "256.8 ns/op",
    "example.com/demo/b.BenchmarkParse-2": "45.53 ns/op",
  }, { "BenchmarkChatty-2:B/op": "8 B/op", "BenchmarkJoin/size-1-2:hits/op": "3.5 hits/op" }],
  ["go_verbose.stdout", "go", "lower", {
    "BenchmarkParse-2": "166.9 ns/op", "BenchmarkJoin/size-1-2": "7.26 ns/op",
    "BenchmarkJoin/size-100-2": "859.5 ns/op", "BenchmarkChatty-2": "224 ns/op",
  }, { "BenchmarkParse-2:MB/s": "383.43 MB/s" }],
  ["go_json.stdout", "go", "lower", {
    "BenchmarkParse-2": "251.2 ns/op", "BenchmarkJoin/size-1-2": "6.61 ns/op",
    "BenchmarkJoin/size-100-2": "877.2 ns/op", "BenchmarkChatty-2": "22840 ns/op",
  }],
  ["libtest.stdout", "libtest", "lower",
    { "tests::add": "2.5 ns/iter", "tests::sum": "7505.73 ns/iter" },
    { "tests::sum:MB/s": "1065 MB/s" }],
  ["libtest_pty.stdout", "libtest", "lower",
    { "tests::add": "2.49 ns/iter", "tests::sum": "7507.21 ns/iter" }],
  ["criterion.stdout", "criterion", "lower", {
    "fib 20": "45.28 µs", "a very long benchmark name that wraps": "26.791 ns",
    "sum/1024": "7.6916 µs",
  }],
  ["criterion_pty.stdout", "criterion", "lower", {
    "fib 20": "46.902 µs", "a very long benchmark name that wraps": "51.31 ns",
    "sum/1024": "7.7076 µs",
  }, { "sum/1024:thrpt": "126.7 MiB/s" }],
  ["criterion_bencher.stdout", "libtest", "lower", {
    "fib 20": "45359 ns/iter", "a very long benchmark name that wraps": "26 ns/iter",
    "sum/1024": "7697 ns/iter",
  }],
  ["pytest.stdout", "pytest-benchmark", "lower", {
    "test_split[x]": "88.87 ns", "test_split[a b]": "100.49 ns", "test_sort": "1290 ns",
    "test_sort #2": "113362 ns", "test_sum": "3.2493 ms",
  }, { "test_sum:mean": "5.9817 ms", "test_split[x]:ops": "11032.2328 Kops/s" }],
  ["pytest_pty.stdout", "pytest-benchmark", "lower", {
    "test_split[x]": "90.16 ns", "test_split[a b]": "102.19 ns", "test_sort": "107531 ns",
    "test_sum": "3.842 ms",
  }],
  ["pytest_columns.stdout", "pytest-benchmark", "lower", { test_sort: "1.29 us" }],
  ["pytest_compare.stdout", "pytest-benchmark", "lower", { test_sort: "1.2924 us" }],
  ["pytest.json", "pytest-benchmark-json", "lower", {
    "test_other.py::test_sort": "1.29e-6 s", "test_speed.py::test_sort": "113.362e-6 s",
    "test_split[a b]": "100.49e-9 s", "test_split[x]": "88.87e-9 s", "test_sum": "3.249275e-3 s",
  }],
  ["google.stdout", "google-benchmark", "lower",
    { "BM_Copy/64": "7.81 ns", "BM_Copy/8192": "98 ns", "BM_Loop": "6.64 us" },
    { "BM_Copy/8192:bytes_per_second": "83567021185 B/s", "BM_Loop:rows": "12500 " }],
  ["google_pty.stdout", "google-benchmark", "lower",
    { "BM_Copy/64": "7.87 ns", "BM_Copy/8192": "99.4 ns", "BM_Loop": "6.59 us" },
    { "BM_Loop:cpu": "6.58 us" }],
  ["google_aggregates.stdout", "google-benchmark", "lower",
    { "BM_Copy/64": "7.82 ns", "BM_Copy/8192": "99.1 ns", "BM_Loop": "6.56 us" },
    { "BM_Loop:items_per_second": "152499 items/s" }],
  ["google.json", "google-benchmark-json", "lower",
    { "BM_Copy/64": "7.8075 ns", "BM_Copy/8192": "98.02986 ns", "BM_Loop": "6.63645 us" },
    { "BM_Copy/8192:bytes_per_second": "83567021185 B/s" }],
  ["google_aggregates.json", "google-benchmark-json", "lower",
    { "BM_Copy/64": "7.81721 ns", "BM_Copy/8192": "99.1177 ns", "BM_Loop": "6.55749 us" }],
  ["jmh.stdout", "jmh", "higher", {
    "Text.Plain.number": "38436606.23 ops/s", "Text.repeat(size=10)": "19094538.988 ops/s",
    "Text.repeat(size=1000)": "1289421.754 ops/s",
  }],
  ["jmh.json", "jmh-json", "higher", {
    "demo.Text.Plain.number": "38436606.23 ops/s",
    "demo.Text.repeat(size=10)": "19094538.988 ops/s",
    "demo.Text.repeat(size=1000)": "1289421.754 ops/s",
  }],
  ["jmh_german_pty.stdout", "jmh", "lower", {
    "Text.Plain.number": "160.949 ns/op", "Text.repeat(size=10)": "68.076 ns/op",
    "Text.repeat(size=1000)": "790.262 ns/op",
  }],
  ["jmh_modes.stdout", "jmh", "lower", {
    "thrpt.Text.repeat(size=10)": "29.278 ops/us", "avgt.Text.repeat(size=10)": "0.052 us/op",
    "sample.Text.repeat(size=10)": "0.222 us/op",
  }, { "avgt.Text.repeat(size=10):gc.alloc.rate.norm": "56.017 B/op" }],
  ["jmh_modes.json", "jmh-json", "lower", {
    "thrpt.demo.Text.repeat(size=10)": "29.278 ops/us",
    "avgt.demo.Text.repeat(size=10)": "0.0520243 us/op",
    "sample.demo.Text.repeat(size=10)": "0.222357 us/op",
  }, { "sample.demo.Text.repeat(size=10):p0.99": "2.93452 us/op" }],
  ["hyperfine.stdout", "hyperfine", "lower", { quick: "12.3 ms", true: "0.8 ms" },
    { "quick:user": "0.9 ms", "quick:min": "11 ms", "quick:max": "13.2 ms" }],
  // `true` took 0.0 ms there, which leaves it out of the score.
  ["hyperfine_pty.stdout", "hyperfine", "lower", { "sleep 0.01": "10.9 ms" }],
  ["hyperfine_once.stdout", "hyperfine", "lower", { "sleep 0.01": "11 ms" }],
  ["hyperfine.json", "hyperfine-json", "lower", { quick: "0.01226816 s", true: "0.000817958 s" }],
  ["deno.stdout", "deno-bench", "lower",
    { "parse url": "237.6 ns", "sort": "3.4 ms", "reverse": "350.9 ns" },
    { "reverse:max": "1.2 µs", "reverse:p75": "313.2 ns" }],
  ["deno_pty.stdout", "deno-bench", "lower",
    { "parse url": "334.1 ns", "sort": "3.1 ms", "reverse": "226.7 ns" }],
  ["deno_json.stdout", "deno-bench-json", "lower",
    { "parse url": "438.66 ns", "sort": "4699403 ns", "reverse": "265.032 ns" }],
  ...[
    ["vitest.stdout", "vitest", 3417376.42, 796.12, 4735994.32],
    ["vitest.json", "vitest-json", 3417376.42, 796.1175, 4735994.32],
    ["vitest_pty.stdout", "vitest", 447090.66, 2038.57, 5880575.3],
    ["vitest4.stdout", "vitest", 3538681.6, 844.16, 5221215.94],
  ].map(([file, format, first, second, third]) => [file, format, "higher", {
    "sort.bench.js > sorting > numbers": `${first} hz`, "long list": `${second} hz`,
    "sort.bench.js > text > inner > numbers": `${third} hz`,
  }]),
  ...[
    ["vitest5.stdout", "vitest", 5248773.88, 1765.85, 11794429.43],
    ["vitest5.json", "vitest-json", 5248773.88, 1765.85, 11794429.43],
    ["vitest5_pty.stdout", "vitest", 4833342.91, 1996.64, 12266254.65],
  ].map(([file, format, first, second, third]) => [file, format, "higher", {
    "sort.bench.js > sorting > lists > numbers": `${first} hz`, "long list": `${second} hz`,
    "sort.bench.js > text > numbers": `${third} hz`,
  }]),
  ["benchmark_js.stdout", "benchmark.js", "higher", {
    "RegExp#test": "12538205 ops/sec", "sort x 5000": "86.15 ops/sec", "throws": "2141735 ops/sec",
  }],
];

for (const [file, format, direction, main, others] of RECORDINGS) {
  Deno.test(`${file} is read as ${format}, with CRLF and a BOM too`, () => {
    const [stdout, stderr] = [recorded(file), recorded(file.replace(/\.\w+$/, ".stderr"))];
    const found = scored(stdout, {}, { stderr });
    const { scale, metrics } = found;
    assert.deepEqual([scale.format, scale.direction], [format, direction]);
    assert.deepEqual(scale.scored, Object.keys(main));
    for (const [name, expected] of Object.entries({ ...main, ...others })) {
      const [value, unit] = expected.split(" ");
      assertNear(metrics[name].value, Number(value));
      assert.equal(metrics[name].unit, unit);
    }
    const saved = `\uFEFF${stdout.replaceAll("\n", "\r\n")}`;
    assert.deepEqual(read(saved, { scale: JSON.parse(JSON.stringify(scale)) }), found);
  });
}

Deno.test("a benchmark that is skipped, fails or throws is named", () => {
  for (
    const [baseline, candidate, problem] of [
      ["go_verbose.stdout", "go_skipped.stdout", /lacks "BenchmarkChatty-2"/],
      ["go_verbose.stdout", "go_failed.stdout", /lacks "BenchmarkChatty-2"/],
      ["google.stdout", "google_failed.stdout", /"BM_Loop" has no result: no data/],
      ["google.json", "google_failed.json", /"BM_Loop" has no result: no data/],
      ["benchmark_js.stdout", "benchmark_js_failed.stdout", /lacks "throws"/],
    ]
  ) {
    const { scale } = scored(recorded(baseline));
    assert.match(read(recorded(candidate), { scale }).problem, problem);
  }
});

Deno.test("a baseline may skip a benchmark, but one that fails must be left out by name", () => {
  assert.equal(scored(recorded("go_skipped.stdout")).scale.scored.length, 3);
  const failing = recorded("google_failed.stdout");
  assert.match(read(failing).problem, /"BM_Loop" has no result: no data; .*--metric/);
  assert.deepEqual(scored(failing, { metric: "Copy" }).scale.scored, [
    "BM_Copy/64",
    "BM_Copy/8192",
  ]);
});

Deno.test("one command may run two tools, and METRIC lines beside them are not scored", () => {
  const both = recorded("libtest.stdout") + recorded("criterion.stdout") + "METRIC size=12 KB\n";
  const { score, scale, metrics } = scored(both);
  assert.equal(scale.format, "libtest+criterion+metric");
  assertNear(score, (2.5 * 7505.73 * 45280 * 26.791 * 7691.6) ** (1 / 5));
  assert.deepEqual(metrics.size, { value: 12, unit: "KB", better: "lower" });
});

Deno.test("a rate among times enters the mean as its reciprocal", () => {
  assertNear(scored(recorded("jmh_modes.stdout")).score, (0.052 * 0.222 / 29.278) ** (1 / 3));
});

Deno.test("--metric picks by the name that a person would type", () => {
  const picked = (file, metric) => scored(recorded(file), { metric }).scale.scored;
  const joins = ["BenchmarkJoin/size-1-2", "BenchmarkJoin/size-100-2"];
  for (const name of ["Chatty", "BenchmarkChatty", "BenchmarkChatty-2", "Ch*"]) {
    assert.deepEqual(picked("go.stdout", name), ["BenchmarkChatty-2"]);
  }
  assert.deepEqual(picked("go.stdout", "Join"), joins);
  assert.deepEqual(picked("go.stdout", "BenchmarkJoin/size-1"), [joins[0]]);
  assert.deepEqual(picked("go.stdout", "Chatty:B/op"), ["BenchmarkChatty-2:B/op"]);
  assert.deepEqual(picked("go.stdout", "b.BenchmarkParse"), [
    "example.com/demo/b.BenchmarkParse-2",
  ]);
  assert.equal(picked("go.stdout", "Parse").length, 2);
  assert.equal(picked("go.stdout", "ns/op").length, 5);
  assert.equal(picked("go.stdout", "allocs/op").filter((n) => n.endsWith(":allocs/op")).length, 5);
  assert.deepEqual(picked("libtest.stdout", "sum"), ["tests::sum"]);
  assert.deepEqual(picked("pytest.stdout", "test_split"), ["test_split[x]", "test_split[a b]"]);
  assert.deepEqual(picked("jmh.json", "repeat(size=10)"), ["demo.Text.repeat(size=10)"]);
  assert.deepEqual(picked("hyperfine.stdout", "user"), ["quick:user", "true:user"]);
  const { problem } = read(recorded("criterion.stdout"), { metric: "fib 21" });
  assert.match(problem, /it has "fib 20", .*did you mean "fib 20"/);
});

Deno.test("a command that is another's name with a colon after it is scored too", () => {
  const stdout = recorded("hyperfine.stdout").replace("2: true", "2: quick:more");
  assert.deepEqual(scored(stdout).scale.scored, ["quick", "quick:more"]);
});

Deno.test("a name with the repository's path in it is the same in every copy", () => {
  const inFolder = (cwd) => recorded("hyperfine_once.stdout").replace("sleep", `${cwd}/run`);
  const { scale } = scored(inFolder("/a"), {}, { cwd: "/a" });
  assert.equal(scored(inFolder("/b"), { scale }, { cwd: "/b" }).score, 11);
});

Deno.test("a Google benchmark may have a name that ends like a statistic", () => {
  const stdout = recorded("google.stdout").replace("BM_Loop", "BM_running_mean");
  assert.equal(scored(stdout).scale.scored.at(-1), "BM_running_mean");
});

Deno.test("JMH's table is read without its ± sign, and refused where it has no digits", () => {
  assert.deepEqual(
    read(recorded("jmh.stdout").replaceAll("±", "?")),
    scored(recorded("jmh.stdout")),
  );
  const coarse = recorded("jmh_german_pty.stdout").replace(/68,076( {5,})/, "≈ 10⁻⁷$1");
  assert.match(read(coarse).problem, /size=10.*-tu ns/);
});
