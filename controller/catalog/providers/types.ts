import type { HarnessName } from "../../../dsl/plan/types.ts";
import type { AgentBinding } from "../../../engine/base/inference/mod.ts";
import type { Principal } from "../../base/auth_types.ts";

export const PROVIDER_KINDS = ["anthropic", "vertex", "openai", "custom"] as const;
export const PROTOCOLS = [
  "messages",
  "responses",
  "chat_completions",
  "decisions",
  "system_one",
] as const;
export const ROLES = ["agent", "decision"] as const;
export const WORKLOAD_CLASSES = ["playbook", "autoresearch"] as const;

export type Role = typeof ROLES[number];
export type Protocol = typeof PROTOCOLS[number];
export type WorkloadClass = typeof WORKLOAD_CLASSES[number];

export interface Provider {
  id: string;
  owner: Principal;
  display_name: string;
  kind: typeof PROVIDER_KINDS[number];
  /** Suggestions. A launch may name any other. */
  models: string[];
  default_model: string | null;
  /** All three are null when runs use whatever login their environment has. */
  secret_id: string | null;
  secret_name: string | null;
  secret_owner: Principal | null;
  /** Who chose that key. */
  keyed_by: Principal | null;
  /** Of a `custom` provider. */
  endpoint: string | null;
  protocol: Protocol | null;
  harness: HarnessName | null;
  /** Dollars per million tokens, for an agent model whose price Crucible does not know. */
  price: AgentBinding["price"] | null;
  enabled: boolean;
  /** What it can serve. */
  roles: Role[];
  created_at: string;
  updated_at: string;
}

export interface DispatchDefault {
  scope_kind: "platform" | "domain";
  /** A playbook's id, or a repository as `owner/name`. Empty for the platform. */
  scope_ref: string;
  workload_class: WorkloadClass;
  role: Role;
  provider: string;
  model: string | null;
  /** Serves while `provider` is disabled, or if only this one suits the pack's harness. */
  fallback_provider: string | null;
  fallback_model: string | null;
}

/** What a launch form offers, and what applies if it chooses nothing. */
export interface ProviderChoices {
  providers: Provider[];
  defaults: DispatchDefault[];
}
