import { ADMIN_TEAM, type Principal, type ResourceType } from "../../base/auth_types.ts";

/** From least to most. */
export const ROLES = ["member", "maintainer", "owner"] as const;
export type Role = typeof ROLES[number];

/** From least to most. */
export const SHARE_ROLES = ["viewer", "launcher", "editor"] as const;
export type ShareRole = typeof SHARE_ROLES[number];

export const OPERATOR_TEAM: Principal = "team:platform-operators";
export const BUILT_IN: string[] = [ADMIN_TEAM, OPERATOR_TEAM];

export interface Member {
  /** A user, group or team, or a rule: `email-domain:`, `group-prefix:` or `group-suffix:`. */
  member: string;
  role: Role;
}

export interface Membership extends Member {
  team: Principal;
}

export interface Team {
  id: string;
  name: string;
  daily_ceiling_usd: number | null;
  created_at: string;
  /** The caller's, by any path. */
  role: Role | null;
}

export interface TeamDetail extends Team {
  /** `configured` marks those that the controller's settings name. */
  members: (Member & { configured?: true })[];
  /** Since midnight UTC, with what live runs have spent so far. */
  spent_today_usd: number;
  /** Then that is a lower bound. */
  cost_unknown: boolean;
}

export interface Share {
  grantee: Principal;
  role: ShareRole;
  expires_at: string | null;
}

export interface Grant extends Share {
  type: ResourceType;
  resource_id: string;
}

/** What membership rules look at. */
export interface Profile {
  login: string;
  /** Only an address that the identity provider has verified. */
  email: string | null;
  groups: string[];
}

export interface Person extends Profile {
  /** The login again, as lists page by `id`. */
  id: string;
  admin: boolean;
  /** Whether they sign in through the identity provider. */
  federated: boolean;
  created_at: string;
  signed_in_at: string | null;
  removed_at: string | null;
}
