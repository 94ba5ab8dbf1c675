// The tasks of the search benchmark. A program is a few numbers that start at 0, and its true score
// is one expression that Python and JavaScript both read.

const sum = (count, term) => Array.from({ length: count }, (_, i) => term(`p${i}`, i)).join(" + ");
const PEAK = [3, -2, 2.5, -3];
const BOWL = `1 - (${sum(4, (p, i) => `(${p} - ${PEAK[i]}) ** 2`)}) / 28.25`;

export const TASKS = {
  smooth: { size: 4, score: BOWL, target: 0.95 },
  // p0 starts on a peak. It is lower than that until 2, and no step is longer than 1.
  valley: {
    size: 2,
    score: "max(0.5 - 0.05 * abs(p0), 1 - 0.25 * abs(p0 - 4)) - 0.05 * (p1 - 1) ** 2",
    target: 0.9,
    trap: 0.5,
  },
  combine: { size: 8, score: `(${sum(8, (p) => `min(1, 2 * ${p})`)}) / 8`, target: 0.95 },
  noisy: { size: 4, score: BOWL, target: 0.9, noise: 0.03 },
};

/** It has no top, and about one change in forty gains. */
export const ENDLESS = {
  size: 20,
  score: `2 * p0 - (${sum(20, (p) => `abs(${p})`)})`,
  target: Infinity,
};

export function trueScore({ size, score }, values) {
  const names = Array.from({ length: size }, (_, i) => `p${i}`);
  return new Function("abs", "min", "max", ...names, `return ${score}`)(
    ...[Math.abs, Math.min, Math.max, ...values],
  );
}

export const line = (index, value) => `p${index} = ${value.toFixed(2)}`;

/** The numbers that a program, or the new side of a diff, sets. */
export function valuesIn(text) {
  const found = text.matchAll(/^[+ ]?p(\d+) = (-?\d+\.\d+)$/gm);
  return new Map(found.map(([, index, value]) => [Number(index), Number(value)]));
}

/** The same three files for every engine. All else in the config is the engine's default. */
export function taskFiles({ size, score, noise = 0 }, { url, calls, seed }) {
  const lines = Array.from({ length: size }, (_, index) => line(index, 0));
  return {
    "initial_program.py": ["# EVOLVE-BLOCK-START", ...lines, "# EVOLVE-BLOCK-END\n"].join("\n"),
    "evaluator.py": `${noise ? "import random\n" : ""}
def evaluate(path):
    values = {}
    with open(path) as file:
        exec(file.read(), values)
    score = eval("${score}", values)
    return {"combined_score": score${noise ? ` + random.SystemRandom().gauss(0, ${noise})` : ""}}
`,
    "config.yaml": `max_iterations: ${calls}
random_seed: ${seed}
llm: { primary_model: scripted, api_base: "${url}/v1", api_key: none }
prompt: { system_message: Raise the score by changing the numbers. }
database: { random_seed: ${seed} }
evaluator: { cascade_evaluation: false }
`,
  };
}
