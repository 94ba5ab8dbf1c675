// Models and their list prices, from the catalogue of pi-ai. Loaded only when a turn needs them.

import type { Api, Model } from "@earendil-works/pi-ai";
import { AMAZON_BEDROCK_MODELS } from "@earendil-works/pi-ai/providers/amazon-bedrock.models";
import { ANTHROPIC_MODELS } from "@earendil-works/pi-ai/providers/anthropic.models";
import { DEEPSEEK_MODELS } from "@earendil-works/pi-ai/providers/deepseek.models";
import { GOOGLE_MODELS } from "@earendil-works/pi-ai/providers/google.models";
import { GROQ_MODELS } from "@earendil-works/pi-ai/providers/groq.models";
import { MISTRAL_MODELS } from "@earendil-works/pi-ai/providers/mistral.models";
import { OPENAI_MODELS } from "@earendil-works/pi-ai/providers/openai.models";
import { OPENCODE_MODELS } from "@earendil-works/pi-ai/providers/opencode.models";
import { OPENROUTER_MODELS } from "@earendil-works/pi-ai/providers/openrouter.models";
import { XAI_MODELS } from "@earendil-works/pi-ai/providers/xai.models";

/** Dollars per million tokens. Cached tokens without a rate of their own cost as input. */
export interface Price {
  input: number;
  output: number;
  cache_read?: number;
  cache_write?: number;
  /** Dearer rates, in rising order, for a call whose prompt has more tokens than `above`. */
  tiers?: (Price & { above: number })[];
}

interface Rates {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export type Listed = Model<Api>;
type Catalogue = Record<string, Listed>;

/** A model's name alone is enough for these. */
const MAKERS: Catalogue[] = [
  ANTHROPIC_MODELS,
  OPENAI_MODELS,
  GOOGLE_MODELS,
  XAI_MODELS,
  DEEPSEEK_MODELS,
  MISTRAL_MODELS,
  AMAZON_BEDROCK_MODELS,
];
/** These serve other people's models at prices of their own, so they must be named. */
const HOSTS: Catalogue[] = [OPENROUTER_MODELS, GROQ_MODELS, OPENCODE_MODELS];

/** A cache rate of 0 is the catalogue's way to say that there is none. */
function toPrice({ input, output, cacheRead, cacheWrite }: Rates): Price {
  return { input, output, cache_read: cacheRead || input, cache_write: cacheWrite || input };
}

/** By `provider/model`, and a maker's by `model` too. */
export const MODELS = new Map<string, Listed>();
export const LIST_PRICES = new Map<string, Price>();

for (const catalogue of [...MAKERS, ...HOSTS]) {
  for (const model of Object.values(catalogue)) {
    const { id, provider, cost } = model;
    const names = [`${provider}/${id}`, ...MAKERS.includes(catalogue) ? [id] : []];
    for (const name of names) MODELS.set(name, model);
    // A router has no price of its own, which the catalogue writes as 0 or less.
    if (!(cost.input > 0)) continue;
    const tiers = cost.tiers?.map((tier) => ({ ...toPrice(tier), above: tier.inputTokensAbove }));
    const price = { ...toPrice(cost), tiers };
    for (const name of names) LIST_PRICES.set(name, price);
  }
}

// The catalogue drops Anthropic's older models while they are still served. OpenRouter charges the
// list price for them, and writes `4.5` for `4-5`.
for (const [name, price] of [...LIST_PRICES]) {
  const id = /^openrouter\/anthropic\/([\w.-]+)$/.exec(name)?.[1].replaceAll(".", "-");
  if (id && !LIST_PRICES.has(id)) LIST_PRICES.set(id, price);
}
