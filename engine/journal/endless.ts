// A cost ceiling lifts the limit on iterations, so a run whose spend never grows would not end. Pure.

import type { RunState } from "./state.ts";

const UNPRICED_ITERATIONS = 3;
const FAILED_ITERATIONS = 20;

/** Why the cost ceiling will never end this run, if nothing else would either. */
export function whyEndless({ loop, maxCost, maxSecs, costUnknown }: RunState): string | undefined {
  const { iterations, patience, parallel } = loop.settings!;
  if (maxCost === undefined || (iterations ?? maxSecs ?? patience) !== undefined) return;
  const count = costUnknown ? UNPRICED_ITERATIONS : FAILED_ITERATIONS;
  if (loop.iterations < count) return;
  const recent = loop.rows.slice(-count * parallel);
  if (recent.some(({ cost_usd }) => cost_usd)) return;
  if (costUnknown) {
    return "the turns' cost is unknown, so --max-cost cannot end this run; state the model's " +
      "price, or give --iterations or --max-time";
  }
  if (recent.every(({ decision }) => decision === "discarded")) {
    return `${count} iterations in a row failed at no cost, so --max-cost would never end this run`;
  }
}
