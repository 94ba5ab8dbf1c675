// Defaults as they are stored, and as the audit log tells of them.

import type { DispatchDefault } from "./types.ts";
import type { Database } from "../../base/store/database.ts";
import { sql } from "../../base/store/sql.ts";
import type { Context } from "../../base/context.ts";
import { audit } from "../../access/audit.ts";

type Key = Pick<DispatchDefault, "scope_kind" | "scope_ref" | "workload_class" | "role">;

export function removeDefault(db: Database, it: Key): Promise<DispatchDefault | undefined> {
  return db.row(sql`
    delete from dispatch_defaults
    where scope_kind = ${it.scope_kind} and scope_ref = ${it.scope_ref}
      and workload_class = ${it.workload_class} and role = ${it.role}
    returning *`);
}

export function defaultName({ scope_ref, workload_class, role }: Key): string {
  return `the ${workload_class} ${role} default of ${scope_ref || "the platform"}`;
}

export function recordDefault(
  context: Context,
  before?: DispatchDefault,
  after?: DispatchDefault,
): Promise<void> {
  const name = defaultName((after ?? before)!);
  const note = (after ? `set ${name} to ${after.provider}` : `cleared ${name}`) +
    (before ? `; it was ${before.provider}` : "");
  const resource = { type: "platform" } as const;
  return audit(context, { action: "platform:update", resource, note, before, after });
}
