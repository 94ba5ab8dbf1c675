// What tokens cost. A price the user states beats the harness's own figure, which beats the list.

import { own } from "../../../dsl/json.ts";
import type { Tokens } from "../../journal/agent_events.ts";
import type { Price } from "./catalogue.ts";
import type { AgentContext } from "./types.ts";

/** A share of a turn. `usd` is the harness's own figure, where it can be trusted. */
export interface Usage extends Partial<Tokens> {
  model?: string;
  usd?: number;
  /** It is a single model call, so the length of its prompt is known. */
  oneCall?: boolean;
  /** The tokens are a guess, which any count beats. */
  estimated?: boolean;
  /** Of `cache_write`, the tokens that Anthropic keeps for an hour, at twice the input rate. */
  hourWrites?: number;
}

export const TOKEN_KINDS = ["input", "output", "cache_read", "cache_write"] as const;

export class Prices {
  constructor(private readonly context: AgentContext, private readonly list: Map<string, Price>) {}

  static async load(context: AgentContext): Promise<Prices> {
    return new Prices(context, (await import("./catalogue.ts")).LIST_PRICES);
  }

  /** The price that the manifest or the binding gives. */
  stated(model = ""): Price | undefined {
    const { manifest, inference: { agent: binding } } = this.context;
    const names = spellings(model);
    return names.map((name) => own(manifest.agent.prices, name)).find(Boolean) ??
      (binding && names.includes(binding.model) ? binding.price : undefined);
  }

  listed(model = ""): Price | undefined {
    return spellings(model).map((name) => this.list.get(name)).find(Boolean);
  }

  /** Undefined when the cost is unknown. */
  cost(usage: Usage): number | undefined {
    const { model, usd, oneCall, input = 0, cache_read = 0, cache_write = 0 } = usage;
    if (TOKEN_KINDS.every((kind) => !usage[kind])) return usd ?? 0;
    const base = this.stated(model) ?? (usd === undefined ? this.listed(model) : undefined);
    if (!base) return usd;
    const prompt = oneCall ? input + cache_read + cache_write : 0;
    const price = base.tiers?.findLast(({ above }) => prompt > above) ?? base;
    const rated = TOKEN_KINDS.map((kind) => (usage[kind] ?? 0) * (price[kind] ?? price.input));
    const surcharge = (usage.hourWrites ?? 0) *
      (2 * price.input - (price.cache_write ?? price.input));
    return rated.reduce((sum, part) => sum + part, surcharge) / 1e6;
  }
}

/** Why a ceiling cannot hold, and the ways out. */
export function noPriceMessage(model?: string): string {
  const key = `[agent.prices.${JSON.stringify(model ?? "<model>")}]`;
  return `no price is known for ${model ? `the model ${model}` : "the harness's default model"}, ` +
    `so the cost ceiling cannot be enforced; ${model ? "" : "name it as [agent].model and "}set ` +
    `input and output under ${key}, in dollars per million tokens (0 for a local model), or ` +
    "pass --max-cost none";
}

/** A model's name as given, then without its provider, its date and its context suffix. */
function spellings(model: string): string[] {
  const bare = model.slice(model.lastIndexOf("/") + 1).replace(/\[\w+\]$/, "");
  return [model, bare, bare.replace(/[-@]\d{4}-?\d\d-?\d\d$/, "")];
}
