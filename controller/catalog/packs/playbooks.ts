// A playbook's row, and its approval. Anyone's pack may run confined. One that asks to leave
// confinement runs once an administrator has approved its digest, for that playbook alone.

import type { Context } from "../../base/context.ts";
import { type Sql, sql, values } from "../../base/store/sql.ts";
import type { Database } from "../../base/store/database.ts";
import type { PackApproval, PackDescription, Playbook } from "../../base/pack_types.ts";
import { ApiError, present } from "../../base/errors.ts";
import type { Principal, Resource } from "../../base/auth_types.ts";

/** The SQL condition for a row of `playbooks` that cannot be launched until it is approved. */
export const AWAITS_APPROVAL: Sql = sql`(
  not exists (select from pack_approvals as a
    where a.playbook = playbooks.id and a.pack_digest = playbooks.pack_digest)
  and (select coalesce(json_array_length(description->'unconfined'), 1) > 0
    from packs where digest = playbooks.pack_digest))`;

export const PLAYBOOKS: Sql = sql`select *, ${AWAITS_APPROVAL} as awaits_approval from playbooks`;

export async function findPlaybook(db: Database, id: string): Promise<Playbook> {
  const playbook = await db.row<Playbook>(sql`${PLAYBOOKS} where id = ${id}`);
  return present(playbook, "playbook", id);
}

export function playbookResource(
  { id, owner }: Pick<Playbook, "id" | "owner">,
): Resource & { owner: Principal } {
  return { type: "playbook", id, owner };
}

export function findPackApproval(
  db: Database,
  playbook: string,
  digest: string,
): Promise<PackApproval | undefined> {
  return db.row(sql`
    select approved_by, approved_at from pack_approvals
    where playbook = ${playbook} and pack_digest = ${digest}`);
}

export async function approvePack(
  { db, caller }: Context,
  { id: playbook, pack_digest }: Pick<Playbook, "id" | "pack_digest">,
): Promise<void> {
  const row = values({ playbook, pack_digest, approved_by: caller.actor });
  await db.rows(sql`insert into pack_approvals ${row} on conflict do nothing`);
}

/** A run whose playbook has been deleted passed this when it was launched. */
export async function requireApproval(
  db: Database,
  { playbook, pack_digest }: { playbook: string | null; pack_digest: string },
  { unconfined = ["an earlier version of Crucible stored it"] }: PackDescription,
): Promise<void> {
  if (!playbook || unconfined.length === 0 || await findPackApproval(db, playbook, pack_digest)) {
    return;
  }
  if (!await db.row(sql`select from playbooks where id = ${playbook}`)) return;
  throw new ApiError(
    403,
    `"${playbook}" leaves confinement (${unconfined.join("; ")}), so an administrator must ` +
      `approve it first: crux playbook-approve ${playbook} ${pack_digest} (rule: host-code)`,
    { rule: "host-code" },
  );
}
