// Which teams a person is in, and as what: the lowest role along a path, the highest across paths.

import { ADMIN_TEAM, type Principal } from "../../base/auth_types.ts";
import { type Membership, type Profile, type Role, ROLES } from "./types.ts";

/** Every principal that someone stands for, with their role in it. */
export type Held = ReadonlyMap<Principal, Role>;

export function lower(a: Role, b: Role): Role {
  return ROLES.indexOf(a) < ROLES.indexOf(b) ? a : b;
}

export function isAdmin(held: Held): boolean {
  return held.get(ADMIN_TEAM) === "owner";
}

export function resolveRoles(profile: Profile, memberships: Membership[]): Held {
  const held = new Map<Principal, Role>([[`user:${profile.login}`, "owner"]]);
  for (const group of profile.groups) held.set(`group:${group}`, "member");
  const byMember = Map.groupBy(memberships, ({ member }) => member);
  const reached = memberships.filter(({ member }) => matches(member, profile));
  for (const { team, role } of reached) {
    const known = held.get(team);
    if (known && lower(known, role) === role) continue;
    held.set(team, role);
    for (const outer of byMember.get(team) ?? []) {
      reached.push({ ...outer, role: lower(role, outer.role) });
    }
  }
  return held;
}

export function matches(member: string, { login, email, groups }: Profile): boolean {
  const colon = member.indexOf(":");
  const name = member.slice(colon + 1);
  switch (member.slice(0, colon)) {
    case "user":
      return name === login;
    case "group":
      return groups.includes(name);
    case "email-domain":
      return email?.endsWith(`@${name}`) ?? false;
    case "group-prefix":
      return groups.some((group) => group.startsWith(name));
    case "group-suffix":
      return groups.some((group) => group.endsWith(name));
    default:
      return false;
  }
}

/** The teams that hold `team` as a member, directly or through others, and `team` itself. */
export function enclosing(team: Principal, memberships: Membership[]): Set<string> {
  const byMember = Map.groupBy(memberships, ({ member }) => member);
  const found = new Set<string>([team]);
  for (const inner of found) for (const outer of byMember.get(inner) ?? []) found.add(outer.team);
  return found;
}
