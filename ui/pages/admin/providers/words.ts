import type { Provider } from "../../../../controller/api/types.ts";
import { HARNESS_TABLE } from "../../../../dsl/plan/harnesses.ts";

export const KINDS: Record<Provider["kind"], string> = {
  anthropic: "Anthropic",
  openai: "OpenAI",
  vertex: "Vertex AI",
  custom: "Custom endpoint",
};

export const PROTOCOLS: Record<NonNullable<Provider["protocol"]>, string> = {
  messages: "Anthropic Messages",
  responses: "OpenAI Responses",
  chat_completions: "Chat Completions",
  decisions: "Decisions",
  system_one: "System One",
};

export const HARNESSES: Record<string, string> = Object.fromEntries(
  Object.entries(HARNESS_TABLE).map(([name, { title }]) => [name, title]),
);

export const RATES = [
  ["input", "Input"],
  ["output", "Output"],
  ["cache_read", "Cache read"],
  ["cache_write", "Cache write"],
] as const;
