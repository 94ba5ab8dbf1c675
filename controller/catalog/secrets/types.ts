import type { Principal } from "../../base/auth_types.ts";

export const SECRET_KINDS = [
  "opaque",
  "file",
  "registry_authfile",
  "kubeconfig",
  "inference_api_key",
] as const;
export const VISIBILITIES = ["broker_only", "agent_visible"] as const;
/** Narrowest first, which is the order in which bindings win. */
export const SCOPE_KINDS = ["playbook", "repo", "domain", "platform"] as const;
export const PROJECTION_KINDS = ["env", "file", "destination", "git"] as const;

/** The variable from which the engine reads each destination that a report may name. */
export const DESTINATIONS: Record<string, string> = {
  slack: "SLACK_WEBHOOK_URL",
  webhook: "REPORT_WEBHOOK_URL",
};

export type StoreName = "database" | "vault";

/** All that is ever told about a secret. */
export interface Secret {
  id: string;
  owner: Principal;
  name: string;
  description: string;
  kind: typeof SECRET_KINDS[number];
  /** Whether agent turns get it. Command tasks, the judge and the broker do either way. */
  visibility: typeof VISIBILITIES[number];
  store: StoreName;
  /** Its path within the store. */
  location: string;
  /** How many values it has had. */
  version: number;
  created_by: Principal;
  created_at: string;
  rotated_at: string | null;
}

export interface SecretBinding {
  id: string;
  secret_id: string;
  scope_kind: typeof SCOPE_KINDS[number];
  /** A playbook's id, or a repository as `owner/name`. Empty for the platform. */
  scope_id: string;
  /** Set if it serves only this principal's launches. */
  only_for: Principal | null;
  projection_kind: typeof PROJECTION_KINDS[number];
  /** A variable, a path, a destination's key, or the start of repositories' URLs. */
  projection: string;
  /** The name of the manifest's `[[secret]]`. */
  declared_name: string;
  /** Of the playbook when it was bound. */
  pack_digest: string | null;
  /** The playbook's pack has changed since, so the secret must be bound again. */
  stale: boolean;
  created_by: Principal;
  created_at: string;
}

/** A binding as its playbook's or its secret's keepers see it. */
export interface BindingDetail extends SecretBinding {
  secret_name: string;
  secret_owner: Principal;
  /** Whose right to the secret it rests on. Null once it has lapsed, and serves no run. */
  rests_on: Principal | null;
}

export interface SecretDetail extends Secret {
  bindings: BindingDetail[];
  /** The ids of the providers whose key it is. */
  providers: string[];
}

/** A secret that a playbook declares, and whether the caller's launch would get it. */
export interface SecretNeed {
  name: string;
  state: "bound" | "unbound" | "stale" | "lapsed";
  /** Set if its binding serves only this principal's launches. */
  only_for?: Principal;
}

/** What a piece of work belongs to, which decides its bindings and its default providers. */
export interface WorkScope {
  owner: Principal;
  /** The member who launched a team's own playbook. Their bindings serve beside the team's. */
  launcher?: Principal;
  playbook?: string;
  packDigest?: string;
  /** No administrator has approved its pack, so it gets nothing that is bound more widely. */
  unapproved?: boolean;
  /** The watched repository of an issue's work. */
  repo?: string;
  /** The repository that the work comes from: an issue's, or the one a playbook is pinned to. */
  domain?: string;
}
