// What a turn's calls have cost, and how much more it can afford.

import { roundUsd } from "../../../journal/state.ts";
import { type Prices, TOKEN_KINDS, type Usage } from "../pricing.ts";
import type { TurnRequest } from "../types.ts";

/** A reply is never given less room than this, since a shorter one would be paid for and useless. */
const FEWEST_TOKENS = 2048;

export class Bill {
  usd = 0;
  unknown = false;
  readonly #tokens = { input: 0, output: 0, cache_read: 0, cache_write: 0 };

  constructor(
    private readonly prices: Prices,
    private readonly names: string[],
    private readonly request: Pick<TurnRequest, "budgetUsd" | "onEvent" | "onSpend">,
  ) {}

  /** The first of the model's names that has a price. */
  get model(): string | undefined {
    return this.names.find((name) => this.prices.stated(name)) ??
      this.names.find((name) => this.prices.listed(name));
  }

  get left(): number {
    return (this.request.budgetUsd ?? Infinity) - this.usd;
  }

  /** How many tokens of output fit under the ceiling, after a prompt of this many. */
  affordable(input: number): number {
    const cost = (output: number) =>
      this.prices.cost({ model: this.model, input, output, oneCall: true }) ?? 0;
    const each = (cost(1e6) - cost(0)) / 1e6;
    return each > 0 ? Math.max(FEWEST_TOKENS, Math.floor((this.left - cost(0)) / each)) : Infinity;
  }

  add(usage: Usage): void {
    const cost = this.prices.cost({ ...usage, model: this.model });
    for (const kind of TOKEN_KINDS) this.#tokens[kind] += usage[kind] ?? 0;
    this.unknown ||= cost === undefined;
    this.usd = roundUsd(this.usd + (cost ?? 0));
    const cost_usd = this.unknown ? undefined : this.usd;
    this.request.onEvent({ kind: "tokens", ...this.#tokens, cost_usd });
    if (cost) this.request.onSpend(roundUsd(cost));
  }
}
