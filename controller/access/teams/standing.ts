// What a caller stands for right now. It is asked at every decision, so that keys, schedules and
// open streams follow their owner's current rights.

import { ADMIN_TEAM, type Caller, type Principal } from "../../base/auth_types.ts";
import type { Config } from "../../base/config.ts";
import type { Controller } from "../../base/context.ts";
import { ApiError } from "../../base/errors.ts";
import type { Database } from "../../base/store/database.ts";
import { sql } from "../../base/store/sql.ts";
import { type Directory, readDirectory } from "./directory.ts";
import { bareName, teamSlug } from "./names.ts";
import { type Held, lower, resolveRoles } from "./roles.ts";
import type { Profile } from "./types.ts";

export interface Standing {
  login: string;
  email: string | null;
  actingAs?: Principal;
  /** Empty for someone who has been removed, or who acts as a team they are not in. */
  held: Held;
}

const directories = new WeakMap<Database, Directory>();

export async function readStanding(
  store: { db: Database; config: Config },
  { actor, principal, credential }: Pick<Caller, "actor" | "principal" | "credential">,
): Promise<{ who: Standing; directory: Directory }> {
  const login = bareName(actor);
  const [{ revision, profile }] = await store.db.rows<{ revision: string; profile?: Profile }>(sql`
    select id::text as revision, (
      select json_build_object('login', login, 'email', email, 'groups', groups)
      from users where login = ${login} and removed_at is null
    ) as profile from access_revision`);
  let directory = directories.get(store.db);
  if (directory?.revision !== revision) {
    directories.set(store.db, directory = await readDirectory(store));
  }
  const own = new Map(profile && resolveRoles(profile, directory.memberships));
  // The configured token is an administrator, whatever has become of the user that it acts as.
  if (credential === "api_token") own.set(actor, "owner").set(ADMIN_TEAM, "owner");
  const email = profile?.email ?? null;
  if (principal === actor) return { directory, who: { login, email, held: own } };
  const role = own.get(principal);
  const held: Held = new Map(role && [[principal, lower(role, "maintainer")]]);
  return { directory, who: { login, email, actingAs: principal, held } };
}

/** A person as they are, a team as when it is acted as, or someone who is in no team. */
export async function loadStanding(
  store: { db: Database; config: Config },
  holder: Principal | "everyone",
): Promise<{ who: Standing; directory: Directory }> {
  const person: Principal = holder.startsWith("user:") ? holder as Principal : "user:";
  const found = await readStanding(store, {
    actor: person,
    principal: person,
    credential: "session",
  });
  if (person === holder) return found;
  const who: Standing = holder === "everyone"
    ? { ...found.who, held: new Map([[person, "owner"]]) }
    : { ...found.who, actingAs: holder, held: new Map([[holder, "maintainer"]]) };
  return { ...found, who };
}

/** A team's workspace: the request is decided as that team alone, and the person stays its actor. */
export async function actingAs(
  controller: Controller,
  caller: Caller,
  header: string | null,
): Promise<Caller> {
  if (!header) return caller;
  const slug = teamSlug.safeParse(header.replace(/^team:/i, "")).data;
  if (!slug) {
    throw new ApiError(400, `x-crucible-act-as is "${header}"; write it like team:research`);
  }
  const principal = `team:${slug}` as const;
  const acting = { ...caller, principal };
  if (!caller.run && (await readStanding(controller, acting)).who.held.size > 0) return acting;
  const rule = "fixed-act-as";
  throw new ApiError(403, `${caller.actor} is not a member of ${principal} (rule: ${rule})`, {
    rule,
  });
}
