// The audit log: who changed what, and who was refused. Rows are only ever added.

import type { Action, Caller, Decision, Principal, Resource } from "../base/auth_types.ts";
import type { Database } from "../base/store/database.ts";
import { json, type Sql, sql, values } from "../base/store/sql.ts";

export interface AuditEntry {
  id: number;
  at: string;
  actor: Principal;
  /** Whose rights applied: the actor, or the team they acted as. */
  subject: Principal;
  credential: Caller["credential"];
  action: Action;
  resource_type: Resource["type"];
  resource_id: string | null;
  /** Of a secret that still exists, whose id says nothing. */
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
  /** What let the request in, or refused it. */
  decision?: Decision;
}

/** Newest first. A refusal names no secret, since whoever was refused may not know of it. */
export function readAudit(db: Database, where: Sql, limit: number): Promise<AuditEntry[]> {
  return db.rows(sql`
    select *, (
      select name from secrets where id = resource_id and resource_type = 'secret' and allowed
    ) as resource_name
    from audit where ${where} order by id desc limit ${limit}`);
}

/** Call it inside the transaction that makes the change, so that neither exists alone. */
export async function audit(
  { db, caller, decision }: AuditContext,
  { action, resource, note, before, after }: Audited,
): Promise<void> {
  const row = {
    actor: caller.actor,
    subject: caller.principal,
    credential: caller.credential,
    action,
    resource_type: resource.type,
    resource_id: resource.id,
    owner: resource.owner ?? caller.principal,
    allowed: decision?.allowed ?? true,
    rule: decision?.rule,
    note,
    before: json(before),
    after: json(after),
  };
  await db.rows(sql`insert into audit ${values(row)}`);
}
