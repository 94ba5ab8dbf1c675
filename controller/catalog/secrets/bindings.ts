// Which secrets are bound to a piece of work.

import { secretVariable } from "../../../engine/host/agents/bound_secrets.ts";
import type { PackDescription } from "../../base/pack_types.ts";
import type { Database } from "../../base/store/database.ts";
import { joined, type Sql, sql } from "../../base/store/sql.ts";
import { SCOPE_KINDS, type SecretBinding, type SecretNeed, type WorkScope } from "./types.ts";

export function readBindings(db: Database, where: Sql): Promise<SecretBinding[]> {
  return db.rows(sql`
    select b.id, secret_id, scope_kind, scope_id, only_for, projection_kind, projection,
      declared_name, b.pack_digest, coalesce(b.pack_digest <> p.pack_digest, false) as stale,
      b.created_by, b.created_at
    from secret_bindings b left join playbooks p on p.id = b.playbook
    where ${where} order by b.id`);
}

/** Of those that share a name or a projection: a personal one, then the narrowest scope's. */
export async function bindingsFor(db: Database, scope: WorkScope): Promise<SecretBinding[]> {
  const ids = { ...scope, platform: "" };
  const scopes = SCOPE_KINDS.map((kind) => sql`(scope_kind = ${kind} and scope_id = ${ids[kind]})`);
  const found = await readBindings(
    db,
    sql`(${joined(scopes, " or ")})
      and (only_for is null or only_for in (${scope.owner}, ${scope.launcher}))`,
  );
  const rank = ({ only_for, scope_kind }: SecretBinding) =>
    only_for ? -1 : SCOPE_KINDS.indexOf(scope_kind);
  return found.sort((a, b) => rank(a) - rank(b))
    .filter((binding, at) => !found.slice(0, at).some((earlier) => clash(earlier, binding)))
    .map((binding) => ({
      ...binding,
      stale: binding.pack_digest !== null && binding.pack_digest !== scope.packDigest,
    }));
}

type Slot = Pick<SecretBinding, "projection_kind" | "projection" | "declared_name">;

export function clash(a: Slot, b: Slot): boolean {
  if (a.projection_kind === b.projection_kind && a.projection === b.projection) return true;
  return isForPack(a) && isForPack(b) && sameName(a.declared_name, b.declared_name);
}

/** Destinations and Git logins are for the engine alone. */
export function isForPack({ projection_kind }: Pick<Slot, "projection_kind">): boolean {
  return projection_kind === "env" || projection_kind === "file";
}

export function sameName(a: string, b: string): boolean {
  return secretVariable(a) === secretVariable(b);
}

export function secretNeeds(
  declared: PackDescription["secrets"],
  bindings: SecretBinding[],
): SecretNeed[] {
  const unbound = declared.filter(({ name }) =>
    !bindings.some((binding) => isForPack(binding) && sameName(binding.declared_name, name))
  );
  return [
    ...unbound.map(({ name }) => ({ name, state: "unbound" as const })),
    ...bindings.map(({ declared_name: name, stale }) => ({
      name,
      state: stale ? "stale" as const : "bound" as const,
    })),
  ];
}
