import assert from "node:assert/strict";
import { chooseModel } from "../../../engine/journal/model_choice.ts";

/** Each model is `{usd, gain(turn, n)}`, for the run's `turn` and its own `n`th. Gives the choices. */
function play(models, turns) {
  const rows = [{ decision: "baseline", commit: "c", score: 0 }];
  const chosen = [];
  let score = 0;
  for (let turn = 0; turn < turns; turn++) {
    const model = chooseModel(Object.keys(models), rows);
    chosen.push(model);
    const gain = models[model].gain?.(turn, count(chosen, model)) ?? 0;
    score += gain;
    const kept = gain > 0 && { decision: "keep", commit: "c" };
    rows.push({ decision: "discard", model, cost_usd: models[model].usd, score, ...kept });
  }
  return chosen;
}

const count = (chosen, model) => chosen.filter((it) => it === model).length;
const every = (period, size = 1) => (_, n) => n % period === 0 ? size : 0;

Deno.test("each model is tried, and while none gains each gets the same money", () => {
  const chosen = play({ dear: { usd: 4 }, cheap: { usd: 1 } }, 100);
  assert.deepEqual(chosen.slice(0, 2), ["dear", "cheap"]);
  assert.ok(Math.abs(count(chosen, "dear") - 20) <= 2, chosen.join());
});

Deno.test("most of the money goes to the model that gains most for it", () => {
  const cases = [
    [{ a: { usd: 1 }, b: { usd: 5, gain: every(2) } }, "b"],
    [{ a: { usd: 1, gain: every(4) }, b: { usd: 10, gain: every(2) } }, "a"],
    [{ a: { usd: 1, gain: every(2, 0.01) }, b: { usd: 1, gain: every(2, 1) } }, "b"],
    [{ a: { usd: 0 }, b: { usd: 0, gain: every(3) } }, "b"],
  ];
  for (const [models, winner] of cases) {
    const chosen = play(models, 200);
    const [won, all] = [[winner], ["a", "b"]].map((names) =>
      names.reduce((sum, name) => sum + count(chosen, name) * (models[name].usd || 1), 0)
    );
    assert.ok(won / all > 0.75, `${winner} got ${won} of ${all}`);
  }
});

Deno.test("the choice follows when the cheap model stops gaining", () => {
  const chosen = play({
    cheap: { usd: 1, gain: (turn, n) => turn < 50 ? every(2, 100)(turn, n) : 0 },
    dear: { usd: 3, gain: every(3, 0.1) },
  }, 300);
  assert.ok(count(chosen.slice(0, 50), "cheap") > 40);
  assert.ok(count(chosen.slice(200), "dear") > 70, chosen.join());
});

Deno.test("a free model that gains nothing does not take every turn", () => {
  assert.ok(count(play({ free: { usd: 0 }, paid: { usd: 1, gain: every(1) } }, 100), "paid") > 50);
});

Deno.test("turns at once are spread out, and a model that just died is passed over", () => {
  assert.equal(chooseModel(["a", "b", "c"], [], ["a", "b"]), "c");
  const rows = [{ model: "b", cost_usd: 9 }, { model: "a", phase: "infra" }];
  assert.equal(chooseModel(["a", "b"], rows), "b");
});
