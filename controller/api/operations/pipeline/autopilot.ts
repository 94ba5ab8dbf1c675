import * as z from "zod";
import { audit } from "../../../access/audit.ts";
import type { Controller } from "../../../base/context.ts";
import { operation } from "../operation.ts";
import { spentToday } from "../../../runs/ledger.ts";
import { changingState } from "../../../runs/store.ts";
import { assignments, sql } from "../../../base/store/sql.ts";
import { autopilotToday } from "../../../pipeline/autopilot.ts";
import { pipelineSettings } from "../../../pipeline/settings.ts";
import { type Autopilot, ISSUE_STATUSES, type PipelineStatus } from "../../../pipeline/types.ts";
import { dollars } from "../../../../engine/base/text/format.ts";

type Standing = Autopilot & { cost_unknown: boolean };

async function readAutopilot(controller: Controller): Promise<Standing> {
  const { live_turns: _live, approved_usd: _usd, ...standing } = await autopilotToday(controller);
  const settings = pipelineSettings(controller);
  return {
    ...standing,
    ...await spentToday(controller.db),
    daily_ceiling_usd: controller.config.dailyCeilingUsd,
    turn_max_cost: settings.scopeMaxCost,
    max_concurrent_turns: settings.maxConcurrentTurns,
    allowed_tiers: settings.allowedTiers,
  };
}

function text(now: Standing): string {
  return `the autopilot is ${now.enabled ? "on" : "off"}; ` +
    `today: ${now.scopes_today} of ${now.max_scopes_per_day} scopes, ` +
    `${dollars(now.spent_today_usd, now.cost_unknown)} of ${dollars(now.daily_ceiling_usd)}`;
}

export const pipelineStatus = operation({
  name: "pipeline_status",
  summary: "Whether the issue pipeline is on, and how many issues have each status",
  route: "GET /pipeline",
  action: "issue:list",
  async handler(context): Promise<PipelineStatus> {
    const { db, access, caller } = context;
    const visible = await access.visible(caller, "issue");
    const counts = await db.rows<{ status: string; count: number }>(
      sql`select status, count(*) from issues where ${visible} group by 1`,
    );
    const count = (status: string) => counts.find((row) => row.status === status)?.count ?? 0;
    const issues = Object.fromEntries(ISSUE_STATUSES.map((status) => [status, count(status)]));
    return {
      enabled: pipelineSettings(context).enabled,
      issues: issues as PipelineStatus["issues"],
    };
  },
});

export const autopilot = [
  operation({
    name: "get_autopilot",
    summary: "The autopilot's switch, its caps, and what today has used of them",
    route: "GET /autopilot",
    action: "autoresearch:access",
    handler: readAutopilot,
    command: { name: "autopilot", text },
  }),
  operation({
    name: "set_autopilot",
    summary: "Switch the autopilot on or off, or change its cap; what is left out stays",
    route: "POST /autopilot",
    input: z.strictObject({
      enabled: z.boolean().optional().describe("whether turns start without a person asking"),
      max_scopes_per_day: z.int().min(0).max(100_000).optional().describe("in a UTC day"),
    }),
    action: "platform:update",
    handler: (context, after) =>
      changingState(context, async () => {
        const { enabled, max_scopes_per_day } = await autopilotToday(context);
        const changed = { changed_by: context.caller.actor, changed_at: sql`now()` };
        await context.db.rows(sql`update autopilot set ${assignments({ ...after, ...changed })}`);
        await audit(context, {
          action: "platform:update",
          resource: { type: "platform" },
          note: "the autopilot",
          before: { enabled, max_scopes_per_day },
          after,
        });
        return await readAutopilot(context);
      }),
    command: { name: "autopilot-set", text },
  }),
];
