// Teams as a caller is shown them.

import { addUsd } from "../../../../engine/journal/state.ts";
import type { Context } from "../../../base/context.ts";
import { type Sql, sql } from "../../../base/store/sql.ts";
import { spendingOf } from "../../../runs/team_ceiling.ts";
import { configuredMembers } from "../../../access/teams/directory.ts";
import { standingOf } from "../../../access/teams/standing.ts";
import { membersOf } from "../../../access/teams/store.ts";
import type { Team, TeamDetail } from "../../../access/teams/types.ts";

export async function teamsWhere(context: Context, condition: Sql, limit: number): Promise<Team[]> {
  const { who } = await standingOf(context, context.caller);
  const teams = await context.db.rows<Omit<Team, "role">>(sql`
    select id, name, daily_ceiling_usd, created_at from teams
    where deleted_at is null and ${condition} order by id limit ${limit}`);
  return teams.map((team) => ({ ...team, role: who.held.get(`team:${team.id}`) ?? null }));
}

export async function teamDetail(context: Context, id: string): Promise<TeamDetail> {
  const [team] = await teamsWhere(context, sql`id = ${id}`, 1);
  const configured = configuredMembers(context.config).filter(({ team }) => team === `team:${id}`)
    .map(({ member, role }) => ({ member, role, configured: true as const }));
  const { booked_usd, live_usd } = await spendingOf(context.db, `team:${id}`);
  return {
    ...team,
    members: [...configured, ...await membersOf(context, id)],
    spent_today_usd: addUsd(booked_usd, live_usd),
  };
}
