import * as z from "zod";
import { audit } from "../audit/mod.ts";
import { type Action, ADMIN_TEAM } from "../auth/types.ts";
import type { Context } from "../context.ts";
import { ApiError, invalid, notFound } from "../errors.ts";
import { all, assignments, raw, sql, values } from "../store/sql.ts";
import { memberName, teamSlug } from "../teams/names.ts";
import { holdingsOf } from "../teams/ownership.ts";
import {
  changeAccess,
  membersOf,
  replaceMembers,
  storedTeam,
  teamResource,
  withdraw,
} from "../teams/store.ts";
import { type Member, OPERATOR_TEAM, ROLES, type Team, type TeamDetail } from "../teams/types.ts";
import { teamDetail, teamsWhere } from "../teams/views.ts";
import { operation } from "./operation.ts";
import { columns, dollars, every, page, pageText, paging } from "./support.ts";

const BUILT_IN: string[] = [ADMIN_TEAM, OPERATOR_TEAM];

const byId = z.strictObject({ id: teamSlug });
const name = z.string().trim().min(1).max(100).describe("the name that people see");
const role = z.enum(ROLES).default("member").describe("their role in the team");
const members = z.array(z.strictObject({ member: memberName, role })).max(1000);
const managing = { action: "team:manage-members", resource: storedTeam } as const;

function teamText({ id, name, members, spent_today_usd, daily_ceiling_usd }: TeamDetail): string {
  const ceiling = daily_ceiling_usd === null ? "" : ` of ${dollars(daily_ceiling_usd)}`;
  return `${id} (${name}); today: ${dollars(spent_today_usd)}${ceiling}\n` +
    columns(members.map(({ member, role }) => [member, role]));
}

function changeMembers(context: Context, id: string, change: (members: Member[]) => Member[]) {
  return changeAccess(context, async () => {
    const resource = await storedTeam(context, { id });
    const before = await membersOf(context, id);
    const after = change(before);
    const hasOwner = (members: Member[]) => members.some(({ role }) => role === "owner");
    if (hasOwner(before) && !hasOwner(after) && !BUILT_IN.includes(`team:${id}`)) {
      throw invalid("members", "a team needs an owner; make someone else one first");
    }
    await replaceMembers(context, id, after);
    await audit(context, { action: managing.action, resource, before, after });
    return await teamDetail(context, id);
  });
}

function changeTeam(context: Context, id: string, action: Action, after: Partial<Team>) {
  return changeAccess(context, async () => {
    const { db } = context;
    const resource = await storedTeam(context, { id });
    const before = await db.row(
      sql`select ${raw(Object.keys(after).join(", "))} from teams where id = ${id}`,
    );
    await db.rows(sql`update teams set ${assignments(after)} where id = ${id}`);
    await audit(context, { action, resource, before, after });
    return await teamDetail(context, id);
  });
}

export const teams = [
  operation({
    name: "list_teams",
    summary: "List teams",
    method: "GET",
    path: "/teams",
    input: z.strictObject(paging),
    action: "team:list",
    resource: every("team"),
    async handler(context, { cursor, limit }) {
      const columns = { id: sql`id`, owner: sql`('team:' || id)` };
      const visible = await context.access.visible(context.caller, "team", columns);
      const where = all(visible, cursor && sql`id > ${cursor}`);
      return page(await teamsWhere(context, where, limit + 1), limit);
    },
    command: {
      name: "teams",
      text: pageText<Team>(["ID", "NAME", "YOUR ROLE"], (team) => [team.id, team.name, team.role]),
    },
  }),
  operation({
    name: "create_team",
    summary: "Make a team; you are its owner unless the members name one",
    method: "POST",
    path: "/teams",
    status: 201,
    input: byId.extend({
      name: name.optional(),
      members: members.default([]).describe("a list of {member, role}"),
    }),
    action: "team:create",
    resource: ({ caller }) => ({ type: "team", owner: caller.actor }),
    handler: (context, { id, name = id, members }) =>
      changeAccess(context, async () => {
        const { db, caller: { actor } } = context;
        const insert = sql`insert into teams ${values({ id, name })} on conflict do nothing`;
        if (!await db.row(sql`${insert} returning id`)) {
          throw new ApiError(409, `the name "${id}" is taken; choose another`);
        }
        const after: Member[] = members.some(({ role }) => role === "owner")
          ? members
          : [{ member: actor, role: "owner" }, ...members.filter(({ member }) => member !== actor)];
        await replaceMembers(context, id, after);
        await audit(context, { action: "team:create", resource: teamResource(id), after });
        return await teamDetail(context, id);
      }),
    command: { name: "team-create", args: ["id"], text: teamText },
  }),
  operation({
    name: "get_team",
    summary: "A team with its members and today's spend",
    method: "GET",
    path: "/teams/{id}",
    input: byId,
    action: "team:read",
    resource: storedTeam,
    handler: (context, { id }) => teamDetail(context, id),
    command: { name: "team", text: teamText },
  }),
  operation({
    name: "update_team",
    summary: "Rename a team",
    method: "PUT",
    path: "/teams/{id}",
    input: byId.extend({ name }),
    action: "team:update",
    resource: storedTeam,
    handler: (context, { id, name }) => changeTeam(context, id, "team:update", { name }),
    command: { name: "team-rename", args: ["id", "name"], text: teamText },
  }),
  operation({
    name: "set_team_ceiling",
    summary: "Set or lift the most that a team's runs may cost in a UTC day",
    method: "PUT",
    path: "/teams/{id}/ceiling",
    input: byId.extend({ usd: z.number().min(0).optional().describe("leave it out for none") }),
    action: "team:set-ceiling",
    resource: storedTeam,
    async handler(context, { id, usd = null }) {
      const team = await changeTeam(context, id, "team:set-ceiling", { daily_ceiling_usd: usd });
      context.changes.notify("work");
      return team;
    },
    command: { name: "team-ceiling", text: teamText },
  }),
  operation({
    ...managing,
    name: "set_team_members",
    summary: "Replace all of a team's members",
    method: "PUT",
    path: "/teams/{id}/members",
    input: byId.extend({ members }),
    handler: (context, { id, members }) => changeMembers(context, id, () => members),
  }),
  operation({
    ...managing,
    name: "add_team_member",
    summary: "Add a user, group, team or rule to a team, or change its role",
    method: "PUT",
    path: "/teams/{id}/members/{member}",
    input: byId.extend({ member: memberName, role }),
    handler: (context, { id, member, role }) =>
      changeMembers(context, id, (all) => [...without(all, member), { member, role }]),
    command: { name: "team-add", text: teamText },
  }),
  operation({
    ...managing,
    name: "remove_team_member",
    summary: "Take a member out of a team",
    method: "DELETE",
    path: "/teams/{id}/members/{member}",
    input: byId.extend({ member: memberName }),
    handler: (context, { id, member }) =>
      changeMembers(context, id, (all) => {
        if (without(all, member).length === all.length) throw notFound("member", member);
        return without(all, member);
      }),
    command: { name: "team-remove", text: teamText },
  }),
  operation({
    name: "delete_team",
    summary: "Delete a team that owns nothing",
    method: "DELETE",
    path: "/teams/{id}",
    input: byId,
    action: "team:delete",
    resource: storedTeam,
    handler: (context, { id }) =>
      changeAccess(context, async () => {
        const resource = teamResource(id);
        if (BUILT_IN.includes(resource.owner)) throw new ApiError(409, `${id} is built in`);
        const holdings = await holdingsOf(context, resource.owner);
        if (holdings.length > 0) {
          const fix = "transfer, delete or cancel what it owns first";
          throw new ApiError(409, `${id} still has ${holdings.join(", ")}; ${fix}`);
        }
        const before = await membersOf(context, id);
        await replaceMembers(context, id, []);
        await withdraw(context, resource.owner);
        await context.db.rows(sql`update teams set deleted_at = now() where id = ${id}`);
        await audit(context, { action: "team:delete", resource, before });
        return { id };
      }),
    command: { name: "team-delete", text: ({ id }) => `deleted ${id}` },
  }),
];

function without(members: Member[], name: string): Member[] {
  return members.filter(({ member }) => member !== name);
}
