import * as z from "zod";
import { formatDuration } from "../../../../dsl/duration.ts";
import { CONTRACT_VERSION, VERSION } from "../../../../engine/base/version.ts";
import type { Config } from "../../../base/config.ts";
import { family } from "../../../base/metrics.ts";
import { spendingToday } from "../../../runs/ledger.ts";
import { sql } from "../../../base/store/sql.ts";
import { operation } from "../operation.ts";
import { columns } from "../support.ts";

export interface Caps {
  max_cost: number;
  max_time: string;
}

/** The settings that anyone signed in may see. */
export interface Settings {
  url: string;
  database: "embedded" | "server";
  max_concurrent_runs: number;
  daily_ceiling_usd: number;
  evidence_retention_days: number;
  playbook_caps: Caps;
  loop_caps: Caps;
}

function effectiveCaps({ maxCost, maxSecs }: Config["playbookCaps"], config: Config): Caps {
  return { max_cost: Math.min(maxCost, config.dailyCeilingUsd), max_time: formatDuration(maxSecs) };
}

export const SYSTEM_OPERATIONS = [
  operation({
    name: "version",
    summary: "The controller's version",
    route: "GET /version",
    action: "platform:read",
    handler: () => ({ version: VERSION, contract_version: CONTRACT_VERSION }),
  }),
  operation({
    name: "get_config",
    summary: "The controller's limits",
    route: "GET /config",
    action: "platform:read",
    handler: ({ config, db, url }): Settings => ({
      url,
      database: db.kind,
      max_concurrent_runs: config.maxConcurrent,
      daily_ceiling_usd: config.dailyCeilingUsd,
      evidence_retention_days: config.retentionDays,
      playbook_caps: effectiveCaps(config.playbookCaps, config),
      loop_caps: effectiveCaps(config.loopCaps, config),
    }),
  }),
  operation({
    name: "playbook_caps",
    summary: "The highest ceilings that a playbook's launch may have",
    route: "GET /config/playbook-caps",
    action: "platform:read",
    handler: ({ config }) => effectiveCaps(config.playbookCaps, config),
    command: { name: "playbook-caps", text: (caps) => columns(Object.entries(caps)) },
  }),
  operation({
    name: "list_dispatch_targets",
    summary: "Where a launch can run",
    route: "GET /dispatch-targets",
    action: "dispatch_target:list",
    async handler({ executors, access, caller }) {
      const items = [];
      for (const [index, { target: id }] of executors.entries()) {
        const resource = { type: "dispatch_target", id } as const;
        const { allowed } = await access.decide(caller, "dispatch_target:read", resource);
        if (allowed) items.push({ name: id, default: index === 0 });
      }
      return { items };
    },
    command: {
      name: "dispatch-targets",
      text: ({ items }) => columns(items.map((it) => [it.name, it.default ? "default" : ""])),
    },
  }),
  operation({
    name: "reconcile",
    summary: "Do the background work now",
    route: "POST /reconcile",
    status: 202,
    action: "platform:update",
    handler({ changes }) {
      changes.notifyAll();
      return Promise.resolve({});
    },
    command: { name: "reconcile", text: () => "reconciling" },
  }),
  operation({
    name: "metrics",
    summary: "Prometheus metrics",
    route: "GET /metrics",
    input: z.object({}),
    produces: "text/plain",
    action: "platform:monitor",
    async handler({ db, config, metrics }) {
      const runs = await db.rows<{ status: string; count: number }>(
        sql`select status, count(*) from runs group by status`,
      );
      const { booked_usd, reserved_usd } = await spendingToday(db);
      const gauge = (name: string, help: string, value: number) =>
        family(name, "gauge", help, [["", value]]);
      const text = [
        family("runs", "gauge", "Runs", runs.map((row) => [`{status="${row.status}"}`, row.count])),
        gauge("booked_today_usd", "Cost of the runs that ended today", booked_usd),
        gauge("reserved_usd", "Ceilings of the live runs", reserved_usd),
        gauge("daily_ceiling_usd", "The daily ceiling", config.dailyCeilingUsd),
        gauge("memory_bytes", "The controller's resident memory", Deno.memoryUsage().rss),
        metrics.text(),
      ].join("");
      return new Response(text, { headers: { "content-type": "text/plain; version=0.0.4" } });
    },
  }),
];
