// What a paid turn must wait for: the switch, the day's counts, and the cost ceilings.

import type { Principal } from "../base/auth_types.ts";
import type { Controller } from "../base/context.ts";
import { waitForMoney } from "../dispatch/reconciler/admit.ts";
import { sql } from "../base/store/sql.ts";
import { loadCeiling } from "../runs/team_ceiling.ts";
import type { IssueRow } from "./issues.ts";
import { pipelineSettings } from "./settings.ts";
import type { Autopilot, TurnKind } from "./types.ts";

type Standing =
  & Pick<Autopilot, "enabled" | "max_scopes_per_day" | "changed_by" | "changed_at" | "scopes_today">
  & { live_turns: number; approved_usd: number };

/** Of a scope turn: it had no working agent, or no clone for one. */
const NEVER_BEGAN = sql`(cost_usd = 0
  and (outage or coalesce(json_array_length(report -> 'rounds') = 0, false)))`;

export async function autopilotToday(controller: Controller): Promise<Standing> {
  const { maxScopesPerDay } = pipelineSettings(controller);
  return (await controller.db.row<Standing>(sql`
    select enabled, changed_by, changed_at,
      coalesce(max_scopes_per_day, ${maxScopesPerDay}) as max_scopes_per_day,
      (select count(*) from turns where kind = 'scope'
        and created_at >= date_trunc('day', now(), 'UTC') and not ${NEVER_BEGAN}) as scopes_today,
      (select count(*) from turns where status = 'running') as live_turns,
      (select coalesce(sum(max_cost), 0) from runs
        where status = 'queued' and origin = 'issue') as approved_usd
    from autopilot`))!;
}

/** Work whose ceiling is over a daily one would wait for ever, so it gets that one. */
export async function affordable(
  { db, config }: Controller,
  owner: Principal,
  usd: number,
): Promise<number> {
  const daily = [config.dailyCeilingUsd, await loadCeiling(db, owner)];
  return Math.min(usd, ...daily.map((ceiling) => ceiling || Infinity));
}

/** Exact only within `changingState`, where no turn or run starts or ends. */
export async function reasonToWait(
  controller: Controller,
  { owner, requested, request: { skips } }: IssueRow,
  { kind, max_cost }: { kind: TurnKind; max_cost: number },
): Promise<string | undefined> {
  if (skips === "ceilings") return;
  const standing = await autopilotToday(controller);
  if (!requested && !standing.enabled) return "waiting for the autopilot to be switched on";
  const { max_scopes_per_day: most } = standing;
  if (!skips && kind === "scope" && standing.scopes_today >= most) {
    return `waiting for tomorrow: the cap on scopes is ${most} a day`;
  }
  // The autopilot does not take the room that an approved run is waiting for.
  const setAside = requested ? 0 : standing.approved_usd;
  const ceiling = await waitForMoney(controller, { owner, max_cost }, setAside);
  if (ceiling) return ceiling;
  const { maxConcurrentTurns } = pipelineSettings(controller);
  if (!skips && standing.live_turns >= maxConcurrentTurns) {
    return `waiting for a free slot: the cap on turns at once is ${maxConcurrentTurns}`;
  }
}
