// The providers that a model can be called at with no settings but their key.

import type { AgentBinding } from "./mod.ts";

interface Provider {
  url: string;
  protocol: AgentBinding["protocol"];
  keyEnv: string;
  /** The variable by which the provider's own clients are sent elsewhere. */
  urlEnv?: string;
}

const compatible = (url: string, keyEnv: string): Provider => (
  { url, keyEnv, protocol: "chat_completions" }
);

export const PROVIDERS: Record<string, Provider> = {
  anthropic: {
    url: "https://api.anthropic.com",
    protocol: "messages",
    keyEnv: "ANTHROPIC_API_KEY",
    urlEnv: "ANTHROPIC_BASE_URL",
  },
  openai: {
    url: "https://api.openai.com/v1",
    protocol: "responses",
    keyEnv: "OPENAI_API_KEY",
    urlEnv: "OPENAI_BASE_URL",
  },
  google: compatible("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
  openrouter: compatible("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
  deepseek: compatible("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
  groq: compatible("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
  mistral: compatible("https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
  xai: compatible("https://api.x.ai/v1", "XAI_API_KEY"),
};

export function providerAt(url: string): string | undefined {
  const { origin } = new URL(url);
  return Object.keys(PROVIDERS).find((name) => new URL(PROVIDERS[name].url).origin === origin);
}
