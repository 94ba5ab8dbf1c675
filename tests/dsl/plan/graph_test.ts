import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Graph } from "../../../dsl/plan/graph.ts";
import {
  dependencyOrder,
  taskDefaults,
  truncation,
  validateWorkflow,
} from "../../../dsl/plan/mod.ts";

const task = (name, dependsOn = [], more = {}) => ({
  ...taskDefaults(name),
  kind: "command",
  command: "x",
  dependsOn,
  ...more,
});
const names = (tasks) => tasks.map(({ name }) => name);

const graphs = fc.array(fc.tuple(fc.array(fc.nat(), { maxLength: 3 }), fc.nat()), {
  maxLength: 70,
  size: "max",
})
  .map((rows) =>
    rows.map(([picks, rank], i) =>
      task(`t${i}`, i ? [...new Set(picks.map((n) => `t${n % i}`))] : [], { rank })
    )
      .sort((a, b) => a.rank - b.rank)
  );

Deno.test("Order and ancestry agree with the naive definitions on any graph", () => {
  fc.assert(
    fc.property(graphs, (tasks) => {
      const ancestors = new Map();
      while (ancestors.size < tasks.length) {
        const { name, dependsOn } = tasks.find((t) =>
          !ancestors.has(t.name) && t.dependsOn.every((d) => ancestors.has(d))
        );
        ancestors.set(name, new Set(dependsOn.flatMap((d) => [d, ...ancestors.get(d)])));
      }
      assert.deepEqual(names(dependencyOrder(tasks)), [...ancestors.keys()]);
      const graph = new Graph(tasks);
      for (const [name, expected] of ancestors) {
        assert.deepEqual(
          new Set(names(tasks).filter((other) => graph.isAncestor(other, name))),
          expected,
        );
      }
    }),
    { seed: 1, numRuns: 40 },
  );
});

Deno.test("A cycle through 10,000 tasks prints a shortened path", () => {
  const tasks = Array.from({ length: 10_000 }, (_, i) => task(`t${i}`, [`t${(i + 1) % 10_000}`]));
  assert.throws(
    () => validateWorkflow({ type: "playbook", tasks, params: {} }),
    /cycle: t0 -> t1 -> .* -> \(9980 more\) -> .* -> t9999 -> t0$/,
  );
});

Deno.test("Truncation follows each join, and only a required main task truncates", () => {
  const tasks = [
    task("gpu", [], { needs: "gpu", required: false }),
    task("cpu"),
    task("any", ["gpu", "cpu"], { join: "passed" }),
    task("settled", ["gpu"], { join: "settled" }),
    task("all", ["gpu", "cpu"], { required: false }),
    task("after", [], { needs: "gpu", stage: "epilogue" }),
  ];
  assert.deepEqual(truncation(tasks, new Set()), { unrunnable: new Set(["gpu", "all", "after"]) });
  assert.equal(
    truncation([...tasks, task("x", ["all"], { join: "passed" })], new Set()).truncatedAt,
    "x",
  );
  assert.equal(truncation(tasks, new Set(["gpu"])).unrunnable.size, 0);
});

Deno.test("A revise body is its targets and the reviewer in dependency order", () => {
  const review = task("review", ["b"], { revise: { tasks: ["b", "a"], maxRounds: 2 } });
  const tasks = [review, task("b", ["a"]), task("a", ["setup"]), task("setup")];
  assert.deepEqual(names(new Graph(tasks).bodyOf(review)), ["a", "b", "review"]);
});
