// Which of a run's models takes the next turn. Pure, so a resumed run chooses as it would have.
//
// The turn goes to the model with the most gain for each dollar, after each is credited with a
// little gain on trust. So while none gains, all get the same money; one that gains gets most of
// it; and as the past fades, one that did badly is tried again.

import type { LoopRow } from "./loop_events.ts";
import { isBaseline, isKept } from "./loop_state.ts";

const TRUST = 0.5;
/** What a row counts for, against the one after it. */
const FADE = 0.98;
const REMEMBERED_ROWS = 300;
/** Gains shrink as a run goes on, so each is weighed against the largest before it, faded so. */
const YARDSTICK_FADE = 0.8;
/** Even a free model takes time: no turn counts for less than this share of the dearest model's. */
const LEAST_COST = 0.05;

interface Account {
  gain: number;
  usd: number;
  turns: number;
}

/** `busy` has the model of each turn that is under way, and so has no row yet. */
export function chooseModel(models: string[], rows: LoopRow[], busy: string[] = []): string {
  const accounts = modelAccounts(models, rows.slice(-REMEMBERED_ROWS));
  const perTurn = ({ usd, turns }: Account) => turns && usd / turns;
  const dearest = Math.max(...accounts.values().map(perTurn)) || 1;
  const promise = (model: string) => {
    const account = accounts.get(model)!;
    const each = account.turns ? Math.max(perTurn(account), LEAST_COST * dearest) : dearest;
    const turns = account.turns + busy.filter((other) => other === model).length;
    return (account.gain + TRUST) / (turns * each);
  };
  // The turn that follows one that died goes to another model, whose server may be up.
  const last = rows.at(-1);
  const up = models.filter((model) => last?.phase !== "infra" || last.model !== model);
  return (up.length > 0 ? up : models).reduce((best, it) =>
    promise(it) > promise(best) ? it : best
  );
}

function modelAccounts(models: string[], rows: LoopRow[]): Map<string, Account> {
  const accounts = new Map(models.map((model) => [model, { gain: 0, usd: 0, turns: 0 }]));
  let yardstick = 0;
  let best: number | null = null;
  for (const [index, row] of rows.entries()) {
    let gain = 0;
    yardstick *= YARDSTICK_FADE;
    if (isKept(row)) {
      const size = Math.abs(row.effect ?? (row.score ?? 0) - (best ?? row.score ?? 0));
      yardstick = Math.max(yardstick, size);
      gain = yardstick > 0 ? size / yardstick : 1;
    }
    if (isKept(row) || isBaseline(row)) best = row.score;
    const account = accounts.get(row.model ?? "");
    if (!account) continue;
    const weight = FADE ** (rows.length - 1 - index);
    account.gain += weight * gain;
    account.usd += weight * (row.cost_usd ?? 0);
    account.turns += weight;
  }
  return accounts;
}
