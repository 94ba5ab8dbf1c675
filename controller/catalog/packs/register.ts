// Registering a pack under an id. Repeating the id pins it to the new pack.

import { authorize } from "../../access/auth/authorize.ts";
import type { Principal } from "../../base/auth_types.ts";
import type { Context } from "../../base/context.ts";
import { ApiError, notFound } from "../../base/errors.ts";
import type { Database } from "../../base/store/database.ts";
import { sha256 } from "../../base/store/ids.ts";
import { assignments, json, sql, values } from "../../base/store/sql.ts";
import { ownerOfNew } from "../../access/teams/ownership.ts";
import type { StoredPack } from "./store.ts";
import type { PackSource, Playbook } from "../../base/pack_types.ts";

export async function findPlaybook(db: Database, id: string): Promise<Playbook> {
  const playbook = await db.row<Playbook>(sql`select * from playbooks where id = ${id}`);
  if (!playbook) throw notFound("playbook", id);
  return playbook;
}

export async function register(
  context: Context,
  { id, description }: { id: string; description?: string },
  source: PackSource,
  pack: StoredPack,
): Promise<Playbook> {
  const { db } = context;
  const earlier = await db.row<{ owner: Principal }>(
    sql`select owner from playbooks where id = ${id}`,
  );
  if (earlier) await authorize(context, "playbook:update", { type: "playbook", id, ...earlier });
  const owner = earlier?.owner ?? await ownerOfNew(context);
  const pinned = {
    source: json(source),
    pack_digest: pack.digest,
    lane: pack.description.lane,
    schema_digest: sha256(JSON.stringify(pack.description.schema)),
  };
  const playbook = await db.row<Playbook>(sql`
    insert into playbooks ${values({ id, owner, description: description ?? "", ...pinned })}
    on conflict (id) do update set ${assignments({ ...pinned, description })}, updated_at = now()
    where playbooks.owner = ${owner} returning *`);
  if (!playbook) throw new ApiError(409, `someone else has just registered "${id}"`);
  return playbook;
}
