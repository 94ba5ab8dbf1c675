// The audit log: who changed what, and who was refused. Rows are only ever added.

import type { Action, Caller, Decision, Principal, Resource } from "../base/auth_types.ts";
import type { CalledOperation } from "../base/context.ts";
import type { Database } from "../base/store/database.ts";
import { json, sql, values } from "../base/store/sql.ts";

export interface AuditEntry {
  id: number;
  at: string;
  actor: Principal;
  /** Whose rights applied: the actor, or the team they acted as. */
  subject: Principal;
  credential: Caller["credential"];
  /** Null for what no request did, such as a delivery to a run. */
  operation: string | null;
  action: Action;
  resource_type: Resource["type"];
  resource_id: string | null;
  /** Of a secret or a key, whose id says nothing. */
  resource_name: string | null;
  /** Whose log the entry is in. */
  owner: Principal;
  allowed: boolean;
  rule: string | null;
  note: string | null;
  before: unknown;
  after: unknown;
}

export interface Audited {
  action: Action;
  resource: Resource;
  /** What happened, where the action alone does not say. */
  note?: string;
  /** Never a secret's value. */
  before?: unknown;
  after?: unknown;
}

export interface AuditContext {
  db: Database;
  caller: Pick<Caller, "actor" | "principal" | "credential">;
  operation?: CalledOperation;
  /** What let the request in, or refused it. */
  decision?: Decision;
}

/** Call it inside the transaction that makes the change, so that neither exists alone. */
export async function audit(
  { db, caller, operation, decision }: AuditContext,
  { action, resource, note, before, after }: Audited,
): Promise<void> {
  const allowed = decision?.allowed ?? true;
  const row = {
    actor: caller.actor,
    subject: caller.principal,
    credential: caller.credential,
    operation: operation?.name,
    action,
    resource_type: resource.type,
    resource_id: resource.id,
    // Whoever was refused may not know of it.
    resource_name: allowed ? resource.name : null,
    owner: resource.owner ?? caller.principal,
    allowed,
    rule: decision?.rule,
    note,
    before: json(before),
    after: json(after),
  };
  await db.rows(sql`insert into audit ${values(row)}`);
  if (operation && allowed && action !== "secret:use") operation.isLogged = true;
}
