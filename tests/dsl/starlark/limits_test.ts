import assert from "node:assert/strict";
import { SourceError } from "../../../dsl/errors.ts";
import { RUNAWAYS, sourceOf } from "./runaways.ts";
import { run, thrownBy } from "./support.ts";

// Smaller than the defaults, to be quick. The benchmark runs the same programs at full size.
const limits = { steps: 500_000, memoryBytes: 32 * 1024 * 1024 };

for (const [name, [reason]] of Object.entries(RUNAWAYS)) {
  Deno.test(`${name} is refused with a located error`, () => {
    const error = thrownBy(() => run(sourceOf(name), { limits }));
    assert.ok(error instanceof SourceError, String(error));
    assert.match(error.reason, reason);
  });
}

Deno.test("calls nest 64 deep and no deeper", () => {
  const program = (depth) => `def f(n): return 1 if n == 1 else f(n - 1) + 1\nf(${depth})`;
  assert.equal(run(program(64)).result.value, 64n);
  assert.throws(() => run(program(65)), /the limit is 64[^]*\.\.\. 54 more calls/);
});

Deno.test("10,000 items fit the default limits even when each is added by copying", () => {
  const { result } = run(`
def build():
    items, names = [], ""
    for i in range(10000):
        items = items + [{"name": "task-%d" % i, "after": items[-1:]}]
        names += "t%d " % i
    return items
len(build())`);
  assert.equal(result.value, 10_000n);
});

Deno.test("loaded files draw on the same steps, source and file count", () => {
  const work = "x = [i for i in range(400)]";
  const [files, main] = [{ a: work, b: work }, 'load("a", "x")\nload("b", y = "x")'];
  run('load("a", "x")', { files, limits: { steps: 1000 } });
  assert.throws(() => run(main, { files, limits: { steps: 1000 } }), /b:1:\d+: too much work/);
  assert.throws(() => run(main, { files, limits: { sourceBytes: 70 } }), /:2:6: too much source/);
  assert.throws(() => run(main, { files, limits: { modules: 1 } }), /too many loaded files/);
});
