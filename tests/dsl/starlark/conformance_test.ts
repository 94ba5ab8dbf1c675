import assert from "node:assert/strict";
import { join } from "node:path";
import { SourceError } from "../../../dsl/errors.ts";
import { Builtin } from "../../../dsl/starlark/mod.ts";
import { programsIn, run, thrownBy } from "./support.ts";

const folder = Deno.env.get("STARLARK_TESTS");
// Two programs mention `print`; without it they would fail, but not for the reason under test.
const names = { print: new Builtin("print", () => null) };

/** `###` marks a failure, unless it names only some of the three implementations. */
function mustFail(text) {
  const marks = [...text.matchAll(/^(?: *|[^#\n].*?)### *(?:(go|java|rust):)?/gm)].map((m) => m[1]);
  return marks.includes(undefined) || new Set(marks).size === 3;
}

function problemWith(text) {
  const error = thrownBy(() => run(text, { names }));
  if (!mustFail(text)) return error?.message;
  return error instanceof SourceError ? undefined : error?.message ?? "did not fail";
}

Deno.test("the public conformance programs pass", { ignore: !folder }, () => {
  const files = [...Deno.readDirSync(folder)].filter(({ name }) => name.endsWith(".star"));
  const programs = files.flatMap(({ name }) =>
    programsIn(join(folder, name)).map(({ line, text }) => ({ at: `${name}:${line}`, text }))
  );
  const failures = programs.map(({ at, text }) => ({ at, problem: problemWith(text) }))
    .filter(({ problem }) => problem);
  console.log(`${programs.length - failures.length} of ${programs.length} programs pass`);
  assert.ok(programs.length > 0, `no programs in ${folder}`);
  assert.deepEqual(failures, []);
});
