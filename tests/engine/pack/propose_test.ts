import assert from "node:assert/strict";
import { anyCovers } from "../../../engine/pack/globs.ts";
import { propose, readProject, requireOpenFile } from "../../../engine/pack/scaffold/mod.ts";
import { BASE_ENV, gitRepo } from "../../support/mod.ts";

async function choicesFor(files, wishes = {}, { folder = "", programs = [], later = {} } = {}) {
  await using repo = gitRepo(files);
  repo.write(later);
  const found = await readProject(repo.path(folder), BASE_ENV);
  const project = { ...found, canRun: (program) => programs.includes(program) };
  const choices = await propose(project, wishes);
  requireOpenFile(project, choices);
  return { ...choices, locks: (path) => anyCovers(choices.protect, path) };
}

const PROJECTS = {
  node: {
    files: {
      "package.json": "\ufeff" +
        JSON.stringify({
          scripts: { test: "tape", bench: "x", build: "tsc" },
          devDependencies: { a: "1" },
        }),
      "package-lock.json": "",
      "lib/a.js": "",
      "lib/a.test.js": "",
      "test/parse.js": "",
      "vitest.config.ts": "",
    },
    commands: ["npm ci --no-audit --no-fund", "npm run build", "npm test", "npm run bench"],
    locked: ["package.json", ".npmrc", "lib/a.test.js", "test/new.js", "vitest.config.ts"],
    open: ["lib/a.js", "lib/new.js"],
  },
  go: {
    files: { "go.mod": "", "a.go": "", "a_test.go": "func BenchmarkA(", "testdata/in": "" },
    commands: [undefined, undefined, "go test ./...", "go test -run '^$' -bench . -benchmem ./..."],
    locked: ["a_test.go", "sub/main_test.go", "testdata/in"],
    open: ["a.go", "go.mod"],
  },
  rust: {
    files: { "Cargo.toml": "", "src/lib.rs": "", "benches/b.rs": "", "tests/t.rs": "" },
    commands: ["cargo fetch", undefined, "cargo test", "cargo bench"],
    locked: ["Cargo.toml", ".cargo/config.toml", "benches/b.rs", "tests/t.rs"],
    open: ["src/lib.rs"],
  },
  python: {
    files: { "pyproject.toml": "", "src/p/a.py": "", "tests/test_a.py": "def test_a(benchmark):" },
    commands: [
      undefined,
      undefined,
      "PYTHONPATH=src:. pytest -q --benchmark-disable",
      "PYTHONPATH=src:. pytest -q --benchmark-only",
    ],
    locked: [
      "tests/test_a.py",
      "conftest.py",
      "pytest.ini",
      "pyproject.toml",
      "src/sitecustomize.py",
    ],
    open: ["src/p/a.py"],
  },
  make: {
    files: {
      Makefile:
        "prog: a.c\r\n\tcc -o $@ a.c\r\ncheck: prog\r\n\t./t.sh\r\nbench: prog\r\n\t./prog\r\n",
      "a.c": "",
      "t.sh": "./prog | diff - expected",
      expected: "",
    },
    commands: [undefined, "make", "make check", "make bench"],
    locked: ["Makefile", "t.sh"],
    open: ["a.c"],
  },
};

for (const [name, { files, commands, locked, open }] of Object.entries(PROJECTS)) {
  Deno.test(`a ${name} project gets its usual commands, and its judge is protected`, async () => {
    for (const folder of ["", "tests/mes [paquets]"]) {
      const at = (path) => folder ? `${folder}/${path}` : path;
      const moved = Object.fromEntries(
        Object.entries(files).map(([path, text]) => [at(path), text]),
      );
      const { setup, build, test, bench, locks } = await choicesFor(moved, {}, {
        folder,
        programs: ["pytest", "npm"],
      });
      assert.deepEqual([setup, build, test, bench], commands);
      assert.deepEqual([...locked, ...open].filter((path) => locks(at(path))), locked);
    }
  });
}

Deno.test("flags beat proposals, and an empty one asks for none", async () => {
  const wishes = { bench: "node b.js", build: "", edit: ["package.json"], protect: ["lib/a.js"] };
  const { bench, build, locks, harness } = await choicesFor(PROJECTS.node.files, wishes, {
    programs: ["pi"],
  });
  assert.deepEqual([bench, build, harness], ["node b.js", undefined, "pi"]);
  assert.deepEqual(["package.json", "lib/a.js"].map(locks), [false, true]);
  await assert.rejects(choicesFor(PROJECTS.go.files, { edit: ["scr/**"] }), /matches no file/);
  await assert.rejects(choicesFor({ "tests/a.sh": "" }), /every file is protected/);
});

Deno.test("several benchmarks are left to choose from, and a target that only builds is none", async () => {
  const scripts = { "bench:a": "x", "bench:b": "y" };
  const several = await choicesFor({ "package.json": JSON.stringify({ scripts }), "a.js": "" });
  assert.deepEqual([several.bench, several.candidates], [undefined, [
    "npm run bench:a",
    "npm run bench:b",
  ]]);
  const built = await choicesFor({ Makefile: "bench: a.c\n\tcc -o bench a.c\n", "a.c": "" });
  assert.deepEqual([built.bench, built.build], [undefined, "make"]);
});

Deno.test("a benchmark that is not committed yet is copied in, and a built program is not", async () => {
  const later = { "b_test.go": "func BenchmarkB(", "bench": "\x7fELF", "notes.go": "" };
  const { inject } = await choicesFor(PROJECTS.go.files, { bench: "./bench" }, { later });
  assert.deepEqual(inject, ["b_test.go"]);
});
