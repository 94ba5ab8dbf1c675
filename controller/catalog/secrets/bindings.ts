// Which secrets are bound to a piece of work.

import { secretVariable } from "../../../engine/host/agents/bound_secrets.ts";
import type { PackDescription } from "../../base/pack_types.ts";
import type { Database } from "../../base/store/database.ts";
import { all, joined, type Sql, sql } from "../../base/store/sql.ts";
import {
  type BindingDetail,
  SCOPE_KINDS,
  type SecretBinding,
  type SecretNeed,
  type WorkScope,
} from "./types.ts";

export function readBindings(db: Database, where: Sql): Promise<SecretBinding[]> {
  return db.rows(sql`
    select b.id, secret_id, scope_kind, scope_id, only_for, projection_kind, projection,
      declared_name, b.pack_digest, coalesce(b.pack_digest <> p.pack_digest, false) as stale,
      b.created_by, b.created_at
    from secret_bindings b left join playbooks p on p.id = b.playbook
    where ${where} order by b.id`);
}

/** A report destination is the engine's to use, and so is safe with any pack. */
export function inScope(scope: WorkScope): Sql {
  const ids = { ...scope, platform: "" };
  const scopes = SCOPE_KINDS.map((kind) => sql`(scope_kind = ${kind} and scope_id = ${ids[kind]})`);
  return all(
    joined(scopes, " or "),
    sql`only_for is null or only_for in (${scope.owner}, ${scope.launcher})`,
    scope.unapproved && sql`scope_kind = 'playbook' or projection_kind = 'destination'`,
  );
}

/** Of those that share a name or a projection: a personal one, then the narrowest scope's. */
export function winners(bindings: BindingDetail[], { packDigest }: WorkScope): BindingDetail[] {
  const rank = ({ only_for, scope_kind }: SecretBinding) =>
    only_for ? -1 : SCOPE_KINDS.indexOf(scope_kind);
  const ranked = bindings.toSorted((a, b) => rank(a) - rank(b));
  return ranked.filter((it, at) => !ranked.slice(0, at).some((earlier) => clash(earlier, it)))
    .map((it) => ({ ...it, stale: it.pack_digest !== null && it.pack_digest !== packDigest }));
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
  bindings: BindingDetail[],
): SecretNeed[] {
  const unbound = declared.filter(({ name }) =>
    !bindings.some((binding) => isForPack(binding) && sameName(binding.declared_name, name))
  );
  return [
    ...unbound.map(({ name }) => ({ name, state: "unbound" as const })),
    ...bindings.map(({ declared_name: name, stale, rests_on, only_for }): SecretNeed => ({
      name,
      state: !rests_on ? "lapsed" : stale ? "stale" : "bound",
      ...only_for && { only_for },
    })),
  ];
}
