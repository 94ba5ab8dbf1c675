import * as z from "zod";
import { audit } from "../../../access/audit.ts";
import type { Action } from "../../../base/auth_types.ts";
import type { Context } from "../../../base/context.ts";
import { ApiError } from "../../../base/errors.ts";
import { all, assignments, raw, sql, values } from "../../../base/store/sql.ts";
import { countHoldings } from "../../../access/teams/ownership.ts";
import {
  changeAccess,
  readMembers,
  replaceMembers,
  storedTeam,
  teamResource,
  withdraw,
} from "../../../access/teams/store.ts";
import { BUILT_IN, type Member, type Team } from "../../../access/teams/types.ts";
import {
  byId,
  describeChange,
  expected,
  MEMBER_OPERATIONS,
  members,
  teamDetail,
  teamsWhere,
  teamText,
} from "./team_members.ts";
import { operation } from "../operation.ts";
import { page, pageText, paging } from "../support.ts";

const name = z.string().trim().min(1).max(100).describe("the name that people see");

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

export const TEAM_OPERATIONS = [
  operation({
    name: "list_teams",
    summary: "List teams",
    route: "GET /teams",
    input: z.strictObject(paging),
    action: "team:list",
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
    route: "POST /teams",
    status: 201,
    input: byId.extend({
      name: name.optional(),
      members: members.default([]).describe("a list of {member, role}"),
      expected,
    }),
    action: "team:create",
    resource: ({ caller }) => ({ type: "team", owner: caller.actor }),
    handler: (context, { id, name = id, members, expected }) =>
      changeAccess(context, async () => {
        const { db, caller: { actor } } = context;
        const insert = sql`insert into teams ${values({ id, name })} on conflict do nothing`;
        if (!await db.row(sql`${insert} returning id`)) {
          throw new ApiError(409, `the name "${id}" is taken; choose another`);
        }
        const after: Member[] = members.some(({ role }) => role === "owner")
          ? members
          : [{ member: actor, role: "owner" }, ...members.filter(({ member }) => member !== actor)];
        await replaceMembers(context, id, after, { expected });
        await audit(context, {
          action: "team:create",
          resource: teamResource(id),
          note: describeChange([], after),
          after,
        });
        return await teamDetail(context, id);
      }),
    command: { name: "team-create", args: ["id"], text: teamText },
  }),
  operation({
    name: "get_team",
    summary: "A team with its members and today's spend",
    route: "GET /teams/{id}",
    input: byId,
    action: "team:read",
    resource: storedTeam,
    handler: (context, { id }) => teamDetail(context, id),
    command: { name: "team", text: teamText },
  }),
  operation({
    name: "update_team",
    summary: "Rename a team",
    route: "PUT /teams/{id}",
    input: byId.extend({ name }),
    action: "team:update",
    resource: storedTeam,
    handler: (context, { id, name }) => changeTeam(context, id, "team:update", { name }),
    command: { name: "team-rename", args: ["id", "name"], text: teamText },
  }),
  operation({
    name: "set_team_ceiling",
    summary: "Set or lift the most that a team's runs may cost in a UTC day",
    route: "PUT /teams/{id}/ceiling",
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
  ...MEMBER_OPERATIONS,
  operation({
    name: "delete_team",
    summary: "Delete a team that owns nothing",
    route: "DELETE /teams/{id}",
    input: byId,
    action: "team:delete",
    resource: storedTeam,
    handler: (context, { id }) =>
      changeAccess(context, async () => {
        const resource = teamResource(id);
        if (BUILT_IN.includes(resource.owner)) throw new ApiError(409, `${id} is built in`);
        const holdings = await countHoldings(context, resource.owner);
        if (holdings.length > 0) {
          const fix = "transfer, delete or cancel what it owns first";
          throw new ApiError(409, `${id} still has ${holdings.join(", ")}; ${fix}`);
        }
        const before = await readMembers(context, id);
        await replaceMembers(context, id, []);
        await withdraw(context, resource.owner);
        await context.db.rows(sql`update teams set deleted_at = now() where id = ${id}`);
        await audit(context, { action: "team:delete", resource, before });
        return { id };
      }),
    command: { name: "team-delete", text: ({ id }) => `deleted ${id}` },
  }),
];
