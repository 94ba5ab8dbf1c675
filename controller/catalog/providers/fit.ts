// Which roles and harnesses a provider can serve.

import { HARNESS_TABLE } from "../../../dsl/plan/harnesses.ts";
import { HARNESSES } from "../../../dsl/plan/types.ts";
import type { Protocol, Provider, Role } from "./types.ts";

type Kind = Pick<Provider, "kind"> & { protocol?: Protocol | null };

const SPOKEN: Record<Provider["kind"], Protocol[]> = {
  anthropic: ["messages"],
  vertex: ["messages"],
  openai: ["responses", "decisions"],
  custom: [],
};

const OPENAI_DECISION_MODEL = "gpt-6-luna";

/** The first is the one that a pack gets if its own cannot speak the protocol. */
function speakers(protocol: Protocol): string[] {
  return HARNESSES.filter((name) => HARNESS_TABLE[name].protocols.includes(protocol));
}

/** Nothing if it cannot serve the role. */
export function protocolFor({ kind, protocol }: Kind, role: Role): Protocol | undefined {
  return (protocol ? [protocol] : SPOKEN[kind])
    .find((spoken) => (speakers(spoken).length > 0) === (role === "agent"));
}

export function harnessesFor(provider: Kind): string[] {
  if (provider.kind === "vertex") return ["claude"];
  const protocol = protocolFor(provider, "agent");
  return protocol ? speakers(protocol) : [];
}

/** The harness that runs a pack's turns on this provider. */
export function harnessOn(provider: Provider, packs: string): string {
  const able = harnessesFor(provider);
  return provider.harness ?? (able.includes(packs) ? packs : able[0]);
}

/** An OpenAI provider's default model is its agents'. */
export function modelFor(provider: Provider, role: Role, named?: string | null): string | null {
  const decidesOnOpenAi = role === "decision" && provider.kind === "openai";
  return named ?? (decidesOnOpenAi ? OPENAI_DECISION_MODEL : provider.default_model);
}

/** Why it cannot serve the role with this model. */
export function unfit(provider: Provider, role: Role, model?: string | null): string | undefined {
  const { id, kind, protocol } = provider;
  if (!protocolFor(provider, role)) {
    return `the provider "${id}" (${protocol ?? kind}) cannot serve the ${role} role`;
  }
  if (!modelFor(provider, role, model)) {
    return `the provider "${id}" has no default model; name one`;
  }
}
