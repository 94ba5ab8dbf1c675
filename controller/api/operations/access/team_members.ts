import * as z from "zod";
import { audit } from "../../../access/audit.ts";
import type { Context } from "../../../base/context.ts";
import { conflict, invalid, notFound } from "../../../base/errors.ts";
import { memberName, teamSlug } from "../../../access/teams/names.ts";
import {
  changeAccess,
  readMembers,
  replaceMembers,
  storedTeam,
} from "../../../access/teams/store.ts";
import {
  BUILT_IN,
  type Member,
  ROLES,
  type Team,
  type TeamDetail,
} from "../../../access/teams/types.ts";
import { operation } from "../operation.ts";
import { columns } from "../support.ts";
import { type Sql, sql } from "../../../base/store/sql.ts";
import { configuredMembers } from "../../../access/teams/directory.ts";
import { readStanding } from "../../../access/teams/standing.ts";
import { dollars } from "../../../../engine/base/text/format.ts";
import { spentToday } from "../../../runs/ledger.ts";

export const byId = z.strictObject({ id: teamSlug });
const role = z.enum(ROLES).describe("their role in the team");
export const expected = z.boolean().default(false)
  .describe("accept a login that has not been invited, and has never signed in");
export const members = z.array(z.strictObject({ member: memberName, role: role.default("member") }))
  .max(1000);
const managing = { action: "team:manage-members", resource: storedTeam } as const;

export function teamText(
  { id, name, members, spent_today_usd, cost_unknown, daily_ceiling_usd }: TeamDetail,
): string {
  const ceiling = daily_ceiling_usd === null ? "" : ` of ${dollars(daily_ceiling_usd)}`;
  return `${id} (${name}); today: ${dollars(spent_today_usd, cost_unknown)}${ceiling}\n` +
    columns(members.map(({ member, role }) => [member, role]));
}

function changeMembers(
  context: Context,
  { id, ...options }: { id: string; expected?: boolean; field?: string },
  change: (members: Member[]) => Member[],
) {
  return changeAccess(context, async () => {
    const resource = await storedTeam(context, { id });
    const before = await readMembers(context, id);
    const after = change(before);
    const hasOwner = (members: Member[]) => members.some(({ role }) => role === "owner");
    if (hasOwner(before) && !hasOwner(after) && !BUILT_IN.includes(`team:${id}`)) {
      throw invalid("members", "a team needs an owner; make someone else one first");
    }
    await replaceMembers(context, id, after, options);
    const note = describeChange(before, after);
    await audit(context, { action: managing.action, resource, note, before, after });
    return await teamDetail(context, id);
  });
}

export function describeChange(before: Member[], after: Member[]): string {
  const [was, is] = [before, after].map((all) => new Map(all.map((it) => [it.member, it.role])));
  return [...new Set([...was.keys(), ...is.keys()])].flatMap((member) => {
    const [from, to] = [was.get(member), is.get(member)];
    if (from === to) return [];
    if (!to) return `removed ${member}`;
    return from ? `changed ${member} from ${from} to ${to}` : `added ${member} as ${to}`;
  }).join("; ") || "changed nothing";
}

export const MEMBER_OPERATIONS = [
  operation({
    ...managing,
    name: "set_team_members",
    summary: "Replace all of a team's members",
    route: "PUT /teams/{id}/members",
    input: byId.extend({ members, expected }),
    handler: (context, { members, ...team }) => changeMembers(context, team, () => members),
  }),
  operation({
    ...managing,
    name: "add_team_member",
    summary: "Add a user, group, team or rule to a team, or change its role",
    route: "PUT /teams/{id}/members/{member}",
    input: byId.extend({
      member: memberName,
      role: role.optional().describe("by default the one that they have, or member"),
      replace: z.boolean().default(true).describe("change the role of one who is in the team"),
      expected,
    }),
    handler: (context, { member, role, replace, ...team }) =>
      changeMembers(context, { ...team, field: "member" }, (all) => {
        const held = all.find((it) => it.member === member)?.role;
        if (held && !replace) {
          throw conflict("member", `${member} is in the team already, as ${held}`);
        }
        return [...without(all, member), { member, role: role ?? held ?? "member" }];
      }),
    command: { name: "team-add", text: teamText },
  }),
  operation({
    ...managing,
    name: "remove_team_member",
    summary: "Take a member out of a team",
    route: "DELETE /teams/{id}/members/{member}",
    input: byId.extend({ member: memberName }),
    handler: (context, { id, member }) =>
      changeMembers(context, { id }, (all) => {
        if (without(all, member).length === all.length) throw notFound("member", member);
        return without(all, member);
      }),
    command: { name: "team-remove", text: teamText },
  }),
];

function without(members: Member[], name: string): Member[] {
  return members.filter(({ member }) => member !== name);
}

export async function teamsWhere(context: Context, condition: Sql, limit: number): Promise<Team[]> {
  const { who } = await readStanding(context, context.caller);
  const teams = await context.db.rows<Omit<Team, "role">>(sql`
    select id, name, daily_ceiling_usd, created_at from teams
    where deleted_at is null and ${condition} order by id limit ${limit}`);
  return teams.map((team) => ({ ...team, role: who.held.get(`team:${team.id}`) ?? null }));
}

export async function teamDetail(context: Context, id: string): Promise<TeamDetail> {
  const [team] = await teamsWhere(context, sql`id = ${id}`, 1);
  const configured = configuredMembers(context.config).filter(({ team }) => team === `team:${id}`)
    .map(({ member, role }) => ({ member, role, configured: true as const }));

  return {
    ...team,
    members: [...configured, ...await readMembers(context, id)],
    ...await spentToday(context.db, sql`owner = ${`team:${id}`}`),
  };
}
