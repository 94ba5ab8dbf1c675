import { UserError } from "../../../dsl/errors.ts";
import { addUsd, roundUsd } from "../../journal/state.ts";
import { formatCost } from "../../base/text/format.ts";

/** Counts the spend of a command's turns against its ceiling. */
export class Meter {
  spent = 0;
  unknown = false;
  readonly #ceiling: number;
  readonly #overrun = new AbortController();
  /** Aborts once more than the ceiling is spent. */
  readonly overrun = this.#overrun.signal;

  /** 0 is no ceiling. */
  constructor(maxCost: number, private readonly onSpend?: (total: number) => void) {
    this.#ceiling = maxCost || Infinity;
  }

  get left(): number {
    return this.#ceiling - this.spent;
  }

  /** What has been spent since `spent` was `before`. */
  since(before: number): number {
    return roundUsd(this.spent - before);
  }

  add(usd: number): void {
    this.spent = addUsd(this.spent, usd);
    this.onSpend?.(this.spent);
    if (this.left < 0) this.#overrun.abort("over budget");
  }

  requireFunds(): void {
    if (this.left > 0) return;
    throw new UserError(
      `${formatCost(this.spent)} is spent, and the ceiling is $${this.#ceiling}; raise --max-cost`,
    );
  }
}
