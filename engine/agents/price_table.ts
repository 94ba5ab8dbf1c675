// List prices of the Anthropic and OpenAI APIs, copied from the model catalogue in
// @earendil-works/pi-ai 1.10.0 (MIT), which was generated on the date below. These are the base
// rates: some models charge more for very long requests. Add a row only from a source.

export const PRICES_DATE = "2026-12-11";

/** Dollars per million tokens. */
type Row = [input: number, output: number, cacheRead?: number, cacheWrite?: number];

export const PRICE_TABLE: Record<string, Row> = {
  "claude-fable-5": [10, 50, 1, 12.5],
  "claude-fable-5-1": [10, 50, 0.25, 12.5],
  "claude-fable-5-2": [8, 40, 0.2, 10],
  "claude-haiku-4-5": [1, 5, 0.1, 1.25],
  "claude-haiku-5-5": [0.1, 0.5, 0.01, 0.125],
  "claude-opus-4-5": [5, 25, 0.5, 6.25],
  "claude-opus-4-6": [5, 25, 0.5, 6.25],
  "claude-opus-4-7": [5, 25, 0.5, 6.25],
  "claude-opus-4-8": [5, 25, 0.5, 6.25],
  "claude-opus-5": [5, 25, 0.5, 6.25],
  "claude-opus-5-5": [4, 20, 0.2, 5],
  "claude-sonnet-4-6": [3, 15, 0.3, 3.75],
  "claude-sonnet-5": [2, 10, 0.2, 2.5],
  "claude-sonnet-5-5": [2, 10, 0.1, 2.5],
  "gpt-4.1": [2, 8, 0.5],
  "gpt-4.1-mini": [0.4, 1.6, 0.1],
  "gpt-4o": [2.5, 10, 1.25],
  "gpt-4o-mini": [0.15, 0.6, 0.075],
  "gpt-5": [1.25, 10, 0.125],
  "gpt-5-mini": [0.25, 2, 0.025],
  "gpt-5-nano": [0.05, 0.4, 0.005],
  "gpt-5-pro": [15, 120],
  "gpt-5.1": [1.25, 10, 0.125],
  "gpt-5.2": [1.75, 14, 0.175],
  "gpt-5.2-pro": [21, 168],
  "gpt-5.3-codex": [1.75, 14, 0.175],
  "gpt-5.4": [2.5, 15, 0.25],
  "gpt-5.4-mini": [0.75, 4.5, 0.075],
  "gpt-5.4-nano": [0.2, 1.25, 0.02],
  "gpt-5.4-pro": [30, 180],
  "gpt-5.5": [5, 30, 0.5],
  "gpt-5.5-pro": [30, 180],
  "gpt-5.6-cyber": [12.5, 75, 1.25, 15.625],
  "gpt-5.6-luna": [0.2, 1.2, 0.02, 0.25],
  "gpt-5.6-sol": [4, 20, 0.4, 5],
  "gpt-5.6-terra": [2, 12, 0.2, 2.5],
  "gpt-6-astra": [10, 50, 1, 12.5],
  "gpt-6-cyber": [20, 100, 2, 25],
  "gpt-6-luna": [0.1, 0.5, 0.01, 0.125],
  "gpt-6-sol": [2, 10, 0.2, 2.5],
  "gpt-6.1-sol": [2, 10, 0.1, 2.5],
  "gpt-6.1-terra": [1, 5, 0.05, 1.25],
  "gpt-6.2-astra": [8, 40, 0.4, 10],
  "gpt-6.2-sol": [2, 10, 0.1, 2.5],
  "gpt-6.3-astra": [8, 40, 0.4, 10],
  "o3": [2, 8, 0.5],
  "o3-pro": [20, 80],
};
