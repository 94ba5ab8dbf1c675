// A scripted model that knows no task and no engine's instructions. It moves one number of the
// program that it is to change, by up to 1. If the prompt shows other programs or diffs that set
// numbers which this one has left at 0, it may take those from one of them instead.

import { createHash } from "node:crypto";
import { fakeModel } from "../../support/fake_model.ts";
import { line, trueScore, valuesIn } from "./tasks.ts";

/** `calls` gets each reply's true score. */
export function scriptedModel(task, { seed, borrow, onCall }) {
  const calls = [];
  const model = fakeModel(({ prompts: [prompt] }) => {
    const draws = drawsAt(seed, calls.length);
    const { current, changes } = propose(prompt, task.size, borrow, draws);
    const score = trueScore(task, [...new Map([...current, ...changes]).values()]);
    calls.push({ score });
    model.requests.length = 0;
    onCall(calls);
    const edits = changes.map(([index, value]) =>
      `<<<<<<< SEARCH\n${line(index, current.get(index))}\n=======\n${line(index, value)}\n` +
      ">>>>>>> REPLACE\n"
    );
    const summary = changes.map(([index, value]) => `p${index} to ${value.toFixed(2)}`).join(", ");
    return { text: `Set ${summary}\n\n${edits.join("\n")}` };
  }, { toolless: true });
  return { ...model, calls };
}

/** The same seed gives each engine the same draws at its nth call. */
export function drawsAt(seed, call) {
  const bytes = createHash("sha256").update(`${seed} ${call}`).digest();
  return [0, 4, 8, 12].map((at) => bytes.readUInt32BE(at) / 2 ** 32);
}

/** The index of the number to move, and its new value. */
export function nudge(values, [, , which, step]) {
  const index = Math.floor(which * values.length);
  const hundredths = Math.floor(step * 200) - 100;
  return [index, Math.round(values[index] * 100 + hundredths + (hundredths >= 0)) / 100 + 0];
}

function propose(prompt, size, borrow, draws) {
  const [whether, source] = draws;
  const blocks = [...prompt.matchAll(/^(`{3,}).*\n([^]*?)^\1$/gm)].map((it) => valuesIn(it[2]));
  // Both engines put the program to change after any others.
  const current = blocks.findLast((values) => values.size === size);
  const offers = blocks
    .map((values) => [...values].filter(([index, value]) => value && !current.get(index)))
    .filter((changes) => changes.length > 0);
  if (offers.length > 0 && whether < borrow) {
    return { current, changes: offers[Math.floor(source * offers.length)] };
  }
  return { current, changes: [nudge([...current.values()], draws)] };
}
