import * as z from "zod";
import { audit } from "../../../access/audit.ts";
import { authorize } from "../../../access/auth/authorize.ts";
import { createSignInLink, signInRequest } from "../../../access/auth/sessions.ts";
import {
  ADMIN_TEAM,
  type Caller,
  type Principal,
  type Resource,
} from "../../../base/auth_types.ts";
import type { Context } from "../../../base/context.ts";
import { conflict, notFound } from "../../../base/errors.ts";
import { all, sql } from "../../../base/store/sql.ts";
import { bareName, loginName } from "../../../access/teams/names.ts";
import { makeOwner, removeUser, userResource } from "../../../access/teams/people.ts";
import { isAdmin, resolveRoles } from "../../../access/teams/roles.ts";
import { readStanding } from "../../../access/teams/standing.ts";
import {
  changeAccess,
  requirePrincipal,
  teamResource,
  teamsWithOwner,
} from "../../../access/teams/store.ts";
import type { Person, Role } from "../../../access/teams/types.ts";
import { operation } from "../operation.ts";
import { page, pageText, paging } from "../support.ts";

export interface Identity extends Caller {
  email: string | null;
  /** False while acting as a team. */
  admin: boolean;
  /** The teams that the person can act as, whichever one they are acting as now. */
  teams: { id: string; role: Role }[];
}

async function storedUser({ db }: Context, { login }: { login: string }): Promise<Resource> {
  if (await db.row(sql`select from users where login = ${login}`)) return userResource(login);
  throw notFound("user", login);
}

/** Makes the successor an owner of each team that has just lost its last. */
async function handOver(
  context: Context,
  teams: Principal[],
  { login, successor }: { login: string; successor?: string },
): Promise<void> {
  if (teams.length === 0) return;
  if (!successor) {
    const names = teams.map(bareName).join(", ");
    throw conflict("successor", `${login} is the only owner of ${names}; name a successor`);
  }
  await requirePrincipal(context, "successor", `user:${successor}`);
  for (const team of teams.map(bareName)) {
    await makeOwner(context.db, team, successor);
    const note = `made user:${successor} owner in place of user:${login}`;
    await audit(context, { action: "team:manage-members", resource: teamResource(team), note });
  }
}

export const PEOPLE_OPERATIONS = [
  operation({
    name: "whoami",
    summary: "Who the credential stands for, and their teams",
    route: "GET /whoami",
    action: "platform:read",
    async handler(context): Promise<Identity> {
      const { caller } = context;
      const { who } = await readStanding(context, { ...caller, principal: caller.actor });
      const teams = [...who.held].filter(([principal]) => principal.startsWith("team:"))
        .map(([team, role]) => ({ id: bareName(team), role }));
      const admin = caller.principal === caller.actor && isAdmin(who.held);
      return { ...caller, email: who.email, admin, teams };
    },
    command: {
      name: "whoami",
      text({ principal, actor, admin }) {
        if (admin) return `${actor} (administrator)`;
        return principal === actor ? actor : `${actor} as ${principal}`;
      },
    },
  }),
  operation({
    name: "list_users",
    summary: "List people",
    route: "GET /users",
    input: z.strictObject(paging),
    action: "user:list",
    async handler(context, { cursor, limit }) {
      const { db, access, caller } = context;
      const columns = { id: sql`login`, owner: sql`('user:' || login)` };
      const visible = await access.visible(caller, "user", columns);
      const rows = await db.rows<Omit<Person, "admin">>(sql`
        select login as id, login, email, groups, identity is not null as federated, created_at,
          signed_in_at, removed_at
        from users where ${all(visible, cursor && sql`login > ${cursor}`)}
        order by login limit ${limit + 1}`);
      const { memberships } = (await readStanding(context, caller)).directory;
      const admin = (row: typeof rows[0]) =>
        !row.removed_at && isAdmin(resolveRoles(row, memberships));
      return page<Person>(rows.map((row) => ({ ...row, admin: admin(row) })), limit);
    },
    command: {
      name: "users",
      text: pageText<Person>(["LOGIN", "EMAIL", "STANDING", "SIGNED IN"], (person) => [
        person.login,
        person.email,
        person.removed_at ? "removed" : person.admin ? "administrator" : "user",
        person.signed_in_at,
      ]),
    },
  }),
  operation({
    name: "create_sign_in_link",
    summary: "Invite someone, or let them back in, with a link that works once",
    route: "POST /sign-in-links",
    status: 201,
    input: signInRequest,
    action: "user:create",
    async handler(context, request) {
      const { login, admin } = request;
      if (admin) {
        await authorize(context, "team:manage-members", teamResource(bareName(ADMIN_TEAM)));
      }
      const person = sql`select removed_at from users where login = ${login}`;
      // Whoever holds the link becomes that person.
      if (request.existing || request.reinstate) {
        await authorize(context, "platform:impersonate", { type: "platform" });
      }
      return await changeAccess(context, async () => {
        const known = await context.db.row<Pick<Person, "removed_at">>(person);
        const link = await createSignInLink(context, request);
        const deed = !known ? "invited" : known.removed_at ? "reinstated" : "made a new link for";
        await audit(context, {
          action: known ? "platform:impersonate" : "user:create",
          resource: userResource(login),
          note: `${deed} ${login}${admin ? ", as an administrator" : ""}`,
        });
        return link;
      });
    },
    command: { name: "invite", args: ["login"], mcp: false, text: ({ url }) => url },
  }),
  operation({
    name: "remove_user",
    summary: "Remove a person: their sessions, keys and schedules stop working",
    route: "DELETE /users/{login}",
    input: z.strictObject({
      login: loginName,
      successor: loginName.optional().describe("who takes over the teams that only they own"),
    }),
    action: "user:delete",
    resource: storedUser,
    handler: (context, { login, successor }) =>
      changeAccess(context, async () => {
        const owned = await teamsWithOwner(context);
        await removeUser(context, login);
        await audit(context, { action: "user:delete", resource: userResource(login) });
        const orphans = [...owned.difference(await teamsWithOwner(context))].filter((team) =>
          team !== ADMIN_TEAM
        );
        await handOver(context, orphans, { login, successor });
        return { login };
      }),
    command: { name: "user-remove", text: ({ login }) => `removed ${login}` },
  }),
];
