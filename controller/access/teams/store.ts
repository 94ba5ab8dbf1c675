// Teams as they are stored, and the rules that every change to them keeps.

import { ADMIN_TEAM, type Principal, type Resource } from "../../base/auth_types.ts";
import type { Context, Controller } from "../../base/context.ts";
import { ApiError, invalid, notFound } from "../../base/errors.ts";
import { joined, type Sql, sql } from "../../base/store/sql.ts";
import { readDirectory } from "./directory.ts";
import { bareName } from "./names.ts";
import { enclosing, type Held, isAdmin, resolveRoles } from "./roles.ts";
import { type Member, OPERATOR_TEAM, type Profile } from "./types.ts";

/** A team owns itself, so a role in it is a role over it. */
export function teamResource(id: string): Resource & { owner: Principal } {
  return { type: "team", id, owner: `team:${id}` };
}

export async function storedTeam({ db }: Context, { id }: { id: string }): Promise<Resource> {
  if (await db.row(liveTeam(id))) return teamResource(id);
  throw notFound("team", id);
}

/** One change to access at a time, in any controller, and none that takes a team's last owner. */
export function changeAccess<T>(controller: Controller, change: () => Promise<T>): Promise<T> {
  const { db } = controller;
  return db.exclusively("access", async () => {
    const before = await teamsWithOwner(controller);
    const result = await change();
    const orphans = before.difference(await teamsWithOwner(controller));
    if (orphans.has(ADMIN_TEAM)) {
      throw new ApiError(409, "that would leave no administrator; make someone else one first");
    }
    for (const team of orphans) {
      if (!await db.row(liveTeam(bareName(team)))) continue;
      throw new ApiError(409, `that would leave ${team} no owner; make someone else one first`);
    }
    return result;
  });
}

type Store = Pick<Controller, "db" | "config">;

async function everyonesRoles(store: Store): Promise<{ login: string; held: Held }[]> {
  const { memberships } = await readDirectory(store);
  const people = await store.db.rows<Profile>(
    sql`select login, email, groups from users where removed_at is null order by login`,
  );
  return people.map((person) => ({ login: person.login, held: resolveRoles(person, memberships) }));
}

export async function administrators(store: Store): Promise<string[]> {
  return (await everyonesRoles(store)).filter(({ held }) => isAdmin(held)).map((it) => it.login);
}

/** Those that some person owns, by any path. The administrators manage the operators' team. */
export async function teamsWithOwner(store: Store): Promise<Set<Principal>> {
  const roles = (await everyonesRoles(store)).flatMap(({ held }) => [...held]);
  return new Set(
    roles.filter(([team, role]) =>
      role === "owner" && team.startsWith("team:") && team !== OPERATOR_TEAM
    ).map(([team]) => team),
  );
}

function liveTeam(id: string): Sql {
  return sql`select from teams where id = ${id} and deleted_at is null`;
}

export function readMembers({ db }: Controller, team: string): Promise<Member[]> {
  return db.rows(sql`select member, role from team_members where team = ${team} order by member`);
}

/** A login that nobody has is taken for a slip, unless its holder is `expected` to come. */
export async function replaceMembers(
  controller: Controller,
  team: string,
  members: Member[],
  { expected = false, field = "members" } = {},
): Promise<void> {
  const { db } = controller;
  const { memberships } = await readDirectory(controller);
  const outer = enclosing(`team:${team}`, memberships);
  const present = new Set((await readMembers(controller, team)).map(({ member }) => member));
  const seen = new Set<string>();
  for (const { member } of members) {
    if (seen.has(member)) throw invalid(field, `${member} is listed twice`);
    seen.add(member);
    if (outer.has(member)) {
      throw invalid(field, `${member} cannot be a member: team:${team} would contain itself`);
    }
    if (member.startsWith("team:") || (member.startsWith("user:") && !expected)) {
      if (!present.has(member)) await requirePrincipal(controller, field, member);
    }
  }
  await db.rows(sql`delete from team_members where team = ${team}`);
  if (members.length === 0) return;
  const rows = members.map(({ member, role }) => sql`(${team}, ${member}, ${role})`);
  await db.rows(sql`insert into team_members (team, member, role) values ${joined(rows)}`);
}

/** Refuses a team or user that does not exist. Groups are the identity provider's to know. */
export async function requirePrincipal(
  { db }: Controller,
  field: string,
  principal: string,
): Promise<void> {
  if (principal.startsWith("group:")) return;
  const name = bareName(principal);
  const found = await db.row(
    principal.startsWith("team:")
      ? liveTeam(name)
      : sql`select from users where login = ${name} and removed_at is null`,
  );
  if (!found) throw invalid(field, `there is no ${principal}`);
}

/** Takes a principal out of every team and share. */
export async function withdraw({ db }: Controller, principal: Principal): Promise<void> {
  await db.rows(sql`delete from team_members where member = ${principal}`);
  await db.rows(sql`delete from shares where grantee = ${principal}`);
}
