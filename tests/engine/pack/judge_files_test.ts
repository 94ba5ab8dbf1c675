import assert from "node:assert/strict";
import { globCovers, literalGlob } from "../../../engine/pack/globs.ts";
import { judgeFiles, judgeSupplies } from "../../../engine/pack/judge_files.ts";

const found = (files, commands) =>
  judgeFiles(
    { paths: Object.keys(files), read: (path) => Promise.resolve(files[path] ?? "") },
    commands,
  );

Deno.test("a glob covers what it names and all that lies in it, dotted names too", () => {
  const covered = [
    ["**/*.py", "a/.b/c.py"],
    ["./data/", "data/x/y"],
    ["tests/**", "tests/a\nb"],
    [
      "*.{c,h}",
      "é.h",
    ],
    ["a[1].py", "a[1].py"],
    [`${literalGlob("app/(x)/[id]")}/*.ts`, "app/(x)/[id]/a.ts"],
  ];
  for (const [glob, path] of covered) assert.ok(globCovers(glob, path), glob);
  for (const [glob, path] of [["data", "database"], ["*.py", "a/c.py"], ["!a", "b"]]) {
    assert.ok(!globCovers(glob, path), glob);
  }
});

Deno.test("a benchmark or test script is found through whatever runs it", async () => {
  const scripts = { bench: "node perf/run.js", test: "sh ci.sh" };
  const cases = [
    [{ "bench.py": "", "lib.py": "" }, { bench: "python bench.py --n 3" }, ["bench.py"]],
    [{ "benchmarks/run.py": "", "a.py": "" }, { bench: "python -m benchmarks.run" }, [
      "benchmarks/run.py",
    ]],
    [{ "go.sh": "python solve.py", "solve.py": "" }, { bench: "sh go.sh" }, ["go.sh"]],
    [{ "p/bench.js": "", "p/a.js": "" }, { bench: "node bench.js", cwd: "p" }, ["p/bench.js"]],
    [{ "tools/go.js": "require('../a')", "a.js": "" }, { bench: "node tools/go.js" }, [
      "tools/go.js",
    ]],
    [{ "speed.py": "import a", "a.py": "" }, { bench: "python speed.py" }, ["speed.py"]],
    [{ "bench.py": "", "a.py": "" }, { bench: "hyperfine 'python bench.py'" }, ["bench.py"]],
    [{ Makefile: "check:\n\t@python test.py\n", "test.py": "", "a.c": "" }, {
      test: "make -s check",
    }, [
      "Makefile",
      "test.py",
    ]],
    [{ "package.json": JSON.stringify({ scripts }), "ci.sh": "node lib.js -t", "lib.js": "" }, {
      test: "npm test",
    }, ["ci.sh", "package.json"]],
  ];
  for (const [files, commands, expected] of cases) {
    assert.deepEqual(await found(files, commands), expected);
  }
});

Deno.test("the file that is being optimised is not taken for the judge", async () => {
  const cases = [
    [{ "train.py": "import prepare", "prepare.py": "" }, { bench: "python train.py" }],
    [{ "scripts/train.py": "import a", "a.py": "" }, { bench: "python scripts/train.py" }],
    [{ "eval.py": "", "prog.lisp": "" }, { bench: "python eval.py prog.lisp" }],
    [{ "sort.sh": "sort -n", "input.txt": "" }, { bench: "sh sort.sh < input.txt" }],
    [{ "benchmark.py": "", "README.md": "" }, { bench: "python benchmark.py" }],
    [{ "index.js": "require('util')", "util.js": "" }, { test: "eslint index.js" }],
    [{ "contest.py": "", "other.py": "" }, { bench: "python contest.py" }],
    [{ Makefile: "all:\n\tcc -O0 a.c\n", "a.c": "" }, { bench: "make all && ./a.out" }],
  ];
  for (const [files, commands] of cases) {
    assert.deepEqual(await found(files, commands), [], commands.bench);
  }
});

Deno.test("a benchmark's inputs and helpers are its own, and the code and settings that it tries are not", async () => {
  const files = {
    "scripts/speed.js": "require('./util'); require('../lib/a'); read('params.json', 'data/é.csv')",
    "scripts/util.js": "read('expected.txt')",
    "scripts/release.js": "",
    "lib/a.js": "read('data/table.json')",
    ...{ "params.json": "", "data/é.csv": "", "data/table.json": "", "expected.txt": "" },
  };
  const tree = { paths: Object.keys(files), read: (path) => Promise.resolve(files[path]) };
  assert.deepEqual(await judgeSupplies(tree, ["scripts/speed.js"]), [
    "scripts/util.js",
    "data/é.csv",
    "expected.txt",
  ]);
});
