import assert from "node:assert/strict";
import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { read, recorded, scored } from "./support.ts";

function withReport(fixture, name, check) {
  const cwd = Deno.makeTempDirSync();
  try {
    const [path, startedAt] = [join(cwd, name), Date.now()];
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `\uFEFF${recorded(fixture)}`);
    check({ cwd, startedAt }, path);
  } finally {
    Deno.removeSync(cwd, { recursive: true });
  }
}

Deno.test("a file that the command names is preferred to the text", () => {
  for (
    const [tool, name, command] of [
      ["hyperfine", "my résults.json", "hyperfine --export-json 'my résults.json' true"],
      ["hyperfine", "a b", "hyperfine --export-json a\\ b true"],
      ["google", "out/b 1", './b --benchmark_out="out/b 1"'],
      ["google", "sub/r.json", "cd sub && ./b --benchmark_format=json >r.json"],
      ["pytest", "r.json", "pytest --benchmark-json=r.json; echo done"],
      ["jmh", "r", "java -jar b.jar -rf json -rff r"],
      ["vitest", "r.json", "vitest bench --outputJson r.json"],
    ]
  ) {
    withReport(`${tool}.json`, name, (place) => {
      const found = scored(recorded(`${tool}.stdout`), {}, { ...place, command });
      assert.deepEqual(found, scored(recorded(`${tool}.json`)), command);
    });
  }
});

Deno.test("a file that only the output names is found", () => {
  for (const tool of ["pytest", "jmh", "vitest"]) {
    withReport(`${tool}.json`, "out.json", (place) => {
      const stderr = recorded(`${tool}.stderr`);
      const { scale } = scored(recorded(`${tool}.stdout`), {}, { ...place, stderr });
      assert.match(scale.format, /-json$/);
    });
  }
});

Deno.test("a report that is saved and printed counts once", () => {
  withReport("hyperfine.json", "r.json", (place) => {
    const output = { ...place, command: "./bench | tee r.json" };
    assert.deepEqual(scored(recorded("hyperfine.json"), {}, output).scale.scored, [
      "quick",
      "true",
    ]);
  });
});

Deno.test("a file from before the reading is never taken, whatever its date says", () => {
  withReport("hyperfine.json", "r.json", (place, path) => {
    const fresh = { ...place, command: "hyperfine --export-json r.json true" };
    const { scale } = scored("", {}, fresh);
    const later = { ...fresh, startedAt: Date.now() + 1000 };
    utimesSync(path, new Date(2100, 0), new Date(2100, 0));
    assert.match(read(recorded("hyperfine.stdout"), { scale }, later).problem, /lacks "quick"/);
    assert.equal(scored(recorded("hyperfine.stdout"), {}, later).scale.format, "hyperfine");
    assert.match(read("", {}, later).problem, /no result/);
  });
});
