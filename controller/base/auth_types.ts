import type { Sql } from "./store/sql.ts";
import type { Action, ResourceType } from "./actions.ts";

export type { Action, ResourceType };

/** Who can hold rights, and what every `owner` column stores. */
export type Principal = `${"user" | "group" | "team" | "run"}:${string}`;

/** Owns what administrators offer to everyone. */
export const ADMIN_TEAM: Principal = "team:platform-administrators";

export interface Caller {
  /** Whose rights apply, and who owns what the request creates. */
  principal: Principal;
  /** Who is recorded as having done it. */
  actor: Principal;
  /** Absent for a run. */
  login?: string;
  credential: "session" | "api_key" | "api_token" | "run_token" | "schedule";
  /** A run token's own run, and the one that it reruns. */
  run?: { id: string; parent: string | null };
}

/** Without an `id` it stands for a collection, or for something about to be made. */
export interface Resource {
  type: ResourceType;
  id?: string;
  /** Of a secret or a key, whose id says nothing. */
  name?: string;
  /** Defaults to the caller's principal for a creation, and else to the administrators' team. */
  owner?: Principal;
  /** Whether this request chooses code for the controller's host. Defaults by `HOST_CODE`. */
  hostCode?: boolean;
}

export interface Decision {
  allowed: boolean;
  /** The name of the rule that decided. */
  rule: string;
  /** Of a denial, for the caller to read. */
  reason?: string;
}

/** The one place where access is decided, for HTTP, MCP and schedules alike. */
export interface Access {
  decide(caller: Caller, action: Action, resource: Resource): Promise<Decision>;
  /** The same decision for someone who is not asking just now. A team is as when it is acted as. */
  decideFor(holder: Principal, action: Action, resource: Resource): Promise<Decision>;
  /**
   * Whether the resource's owner allows it, by ownership, membership or a share. Being an
   * administrator counts for nothing here.
   */
  isGranted(holder: Principal | "everyone", action: Action, resource: Resource): Promise<boolean>;
  /** The SQL condition that holds for exactly the rows which `<type>:read` allows. */
  visible(caller: Caller, type: ResourceType, columns?: { id: Sql; owner: Sql }): Promise<Sql>;
}
