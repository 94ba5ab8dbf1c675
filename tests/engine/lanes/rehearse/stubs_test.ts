import assert from "node:assert/strict";
import { UserError } from "../../../../engine/mod.ts";
import { answers, rehearsed } from "./support.ts";

const PACK = `
    scan = cmd("scan", emits = {"ids": "list", "q": "object", "count": "integer"})
    each = {"over": scan.ids, "max_fanout": 3}
    g = gate("g", scan, source = scan, **each)
    ask("a", scan, g, when = g.q, answers = "a", **each)
    ask("b", scan, g, when = g.q, answers = "b", **each)
    gate("model", scan)
    author = ask("author")
    cmd("review", author, revise = author, max_rounds = 3)`;
const FIXED = { model: { q: "a" }, review: {} };
const stubbed = (stubs) => rehearsed(PACK, { stubs: { ...FIXED, ...stubs } });

Deno.test("a route follows its source's stub, and what that leaves out is not called unreachable", async () => {
  const rehearsal = await stubbed({ scan: { ids: ["x", 7], q: { x: "a", 7: "uncertain" } } });
  assert.deepEqual(rehearsal.paths.map(({ answers }) => answers), [
    { "g[x].q": "a", "g[7].q": "uncertain", "model.q": "a" },
  ]);
  assert.deepEqual([rehearsal.unreachable, rehearsal.notReached], [[], ["b"]]);
  assert.equal(rehearsal.paidTurns.most, 18);
});

Deno.test("fields that a stub leaves out are made up for its items, and walked", async () => {
  const rehearsal = await stubbed({ scan: { ids: ["x", "y"] }, "b[y]": { status: "fail" } });
  assert.deepEqual(answers(rehearsal), ["a,a", "b", "uncertain,a"]);
  assert.deepEqual(rehearsal.paths.map(({ valid }) => valid), [true, false, true]);
});

Deno.test("stubs can reject a round, end the run early, and die on transport", async () => {
  const first = async (stubs) => (await stubbed(stubs)).paths[0];
  const rejected = await first({ "review[round-1]": { status: "fail" } });
  assert.deepEqual(rejected.reviews, { review: { accepted: true, round: 2 } });
  assert.equal((await first({ start: { complete: true } })).reason, "completed early by start");

  let starts = 0;
  const { paths, paidTurns } = await rehearsed(`ask("a")`, {
    stubs: { a: { status: "transport" } },
    onEvent: ({ kind, paid }) => starts += Number(kind === "task_started" && paid === true),
  });
  assert.deepEqual([paths[0].statuses.a, starts], ["transport", paidTurns.most]);
});

Deno.test("a stub that the graph cannot use fails the path as it would a run", async () => {
  const { paths } = await stubbed({ scan: { ids: [1, 2, 3, 4], q: {} } });
  assert.match(paths[0].note, /scan\.ids has 4 items, over its max of 3/);
});

Deno.test("stubs are held to the declarations", async () => {
  for (
    const [stubs, message] of [
      [{ scna: {} }, /"scna": there is no such task; did you mean "scan"/],
      [{ scan: [] }, /must be an object/],
      [{ scan: { count: "2" } }, /"count" must be an integer, not "2"/],
      [{ scan: { cuont: 2 } }, /"cuont" is not declared; did you mean "count"/],
      [{ "scan[1]": {} }, /neither items nor rounds/],
      [{ "review[round-4]": {} }, /round-1 to round-3/],
      [{ "a[x]": {} }, /an item that scan\.ids does not hold/],
      [{ g: { q: "a" } }, /answers come from scan/],
      [{ model: { q: "c" } }, /must be one of "a", "b", "uncertain", not "c"/],
      [{ model: { why: "a" } }, /no question "why"/],
    ]
  ) {
    await assert.rejects(stubbed(stubs), { name: UserError.name, message });
  }
});
