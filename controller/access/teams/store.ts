// Teams as they are stored, and the rules that every change to them keeps.

import type { Principal, Resource } from "../../base/auth_types.ts";
import type { Context, Controller } from "../../base/context.ts";
import { ApiError, invalid, notFound } from "../../base/errors.ts";
import { joined, sql } from "../../base/store/sql.ts";
import { readDirectory } from "./directory.ts";
import { nameOf } from "./names.ts";
import { enclosing, isAdmin, resolveRoles } from "./roles.ts";
import type { Member, Profile } from "./types.ts";

/** A team owns itself, so a role in it is a role over it. */
export function teamResource(id: string): Resource & { owner: Principal } {
  return { type: "team", id, owner: `team:${id}` };
}

export async function storedTeam({ db }: Context, { id }: { id: string }): Promise<Resource> {
  if (await db.row(sql`select from teams where id = ${id} and deleted_at is null`)) {
    return teamResource(id);
  }
  throw notFound("team", id);
}

/** One change to access at a time, in any controller, and none that leaves no administrator. */
export function changeAccess<T>(controller: Controller, change: () => Promise<T>): Promise<T> {
  return controller.db.exclusively("access", async () => {
    const before = await administrators(controller);
    const result = await change();
    if (before.length === 0 || (await administrators(controller)).length > 0) return result;
    throw new ApiError(409, "that would leave no administrator; make someone else one first");
  });
}

export async function administrators(
  controller: Pick<Controller, "db" | "config">,
): Promise<string[]> {
  const { memberships } = await readDirectory(controller);
  const people = await controller.db.rows<Profile>(
    sql`select login, email, groups from users where removed_at is null order by login`,
  );
  return people.filter((person) => isAdmin(resolveRoles(person, memberships))).map(({ login }) =>
    login
  );
}

export function readMembers({ db }: Controller, team: string): Promise<Member[]> {
  return db.rows(sql`select member, role from team_members where team = ${team} order by member`);
}

export async function replaceMembers(
  controller: Controller,
  team: string,
  members: Member[],
): Promise<void> {
  const { db } = controller;
  const { memberships } = await readDirectory(controller);
  const outer = enclosing(`team:${team}`, memberships);
  const seen = new Set<string>();
  for (const { member } of members) {
    if (seen.has(member)) throw invalid("members", `${member} is listed twice`);
    seen.add(member);
    if (outer.has(member)) {
      throw invalid("members", `${member} cannot be a member: team:${team} would contain itself`);
    }
    if (member.startsWith("team:")) await requirePrincipal(controller, "members", member);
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
  const name = nameOf(principal);
  const found = await db.row(
    principal.startsWith("team:")
      ? sql`select from teams where id = ${name} and deleted_at is null`
      : sql`select from users where login = ${name} and removed_at is null`,
  );
  if (!found) throw invalid(field, `there is no ${principal}`);
}

/** Takes a principal out of every team and share. */
export async function withdraw({ db }: Controller, principal: Principal): Promise<void> {
  await db.rows(sql`delete from team_members where member = ${principal}`);
  await db.rows(sql`delete from shares where grantee = ${principal}`);
}
