// What tokens cost. A price the user states beats the harness's own figure, which beats our table.

import { own } from "../../../dsl/json.ts";
import type { Tokens } from "../../journal/agent_events.ts";
import { PRICE_TABLE } from "./price_table.ts";
import type { AgentContext } from "./types.ts";

/** Dollars per million tokens. Cached tokens without a rate of their own cost as input. */
export interface Price {
  input: number;
  output: number;
  cache_read?: number;
  cache_write?: number;
}

/** One model's share of a turn. `usd` is the harness's own figure, where it can be trusted. */
export interface Usage extends Partial<Tokens> {
  model?: string;
  usd?: number;
}

export const TOKEN_KINDS = ["input", "output", "cache_read", "cache_write"] as const;

/** A model's name as given, then without its provider, its date and its context suffix. */
function spellings(model: string): string[] {
  const bare = model.slice(model.lastIndexOf("/") + 1).replace(/\[\w+\]$/, "");
  return [model, bare, bare.replace(/[-@]\d{4}-?\d\d-?\d\d$/, "")];
}

export function statedPrice(
  { manifest, inference: { agent: binding } }: AgentContext,
  model = "",
): Price | undefined {
  const names = spellings(model);
  return names.map((name) => own(manifest.agent.prices, name)).find(Boolean) ??
    (binding && names.includes(binding.model) ? binding.price : undefined);
}

export function listPrice(model = ""): Price | undefined {
  const row = spellings(model).map((name) => own(PRICE_TABLE, name)).find(Boolean);
  return row && { input: row[0], output: row[1], cache_read: row[2], cache_write: row[3] };
}

/** Undefined when the cost is unknown. */
export function costOf(usage: Usage, stated: Price | undefined): number | undefined {
  if (TOKEN_KINDS.every((kind) => !usage[kind])) return usage.usd ?? 0;
  const price = stated ?? (usage.usd === undefined ? listPrice(usage.model) : undefined);
  if (!price) return usage.usd;
  const rated = TOKEN_KINDS.map((kind) => (usage[kind] ?? 0) * (price[kind] ?? price.input));
  return rated.reduce((sum, part) => sum + part) / 1e6;
}
