// What is going on and what it costs, as far as the caller may see.

import * as z from "zod";
import type { Context } from "../../../base/context.ts";
import { isTodayPartlyUnknown, type Spending, spendingToday } from "../../../runs/ledger.ts";
import { RUN_COLUMNS } from "../../../runs/store.ts";
import type { Activity, Run } from "../../../runs/types.ts";
import { matching, type Sql, sql } from "../../../base/store/sql.ts";
import { loadCeiling } from "../../../runs/team_ceiling.ts";
import { operation } from "../operation.ts";
import { eventStream } from "../replies.ts";
import { numberPaging, pageText, readPage } from "../support.ts";
import { dollars } from "../../../../engine/base/text/format.ts";

export interface Today extends Spending {
  ceiling_usd: number;
  cost_unknown: boolean;
}

export interface Overview {
  today: Today;
  max_concurrent_runs: number;
  queued: number;
  playbooks: number;
  /** The live runs, then the next in the queue. One that waits for a person has `progress.needs`. */
  active: Run[];
  /** The latest that ended. */
  recent: Run[];
}

export interface LedgerSummary {
  today: Today;
  /** Newest first; a day that cost nothing is left out. */
  days: { day: string; cost_usd: number }[];
  playbooks: { playbook: string | null; cost_usd: number }[];
}

/** For the tables that hang off a run. */
function ofVisibleRuns({ access, caller }: Context): Promise<Sql> {
  return access.visible(caller, "run", { id: sql`run_id`, owner: sql`owner` });
}

async function today(context: Context): Promise<Today> {
  const { db, access, caller, config } = context;
  const runs = await access.visible(caller, "run");
  const ceiling_usd = Math.min(
    config.dailyCeilingUsd,
    await loadCeiling(db, caller.principal) ?? Infinity,
  );
  const columns = { id: sql`id`, owner: sql`owner` };
  const cost_unknown = await isTodayPartlyUnknown(db, await access.visible(caller, "run", columns));
  return {
    ...await spendingToday(db, runs, await ofVisibleRuns(context)),
    ceiling_usd,
    cost_unknown,
  };
}

function todayText({ booked_usd, live_usd, cost_unknown, ceiling_usd }: Today): string {
  return `today: ${dollars(booked_usd + live_usd, cost_unknown)} of ${dollars(ceiling_usd)}`;
}

export const ACTIVITY_OPERATIONS = [
  operation({
    name: "overview",
    summary: "What is running, what has just ended, and today's spend",
    route: "GET /overview",
    action: "run:list",
    async handler(context): Promise<Overview> {
      const { db, access, caller, config } = context;
      const visible = sql`runs where (${await access.visible(caller, "run")})`;
      // With the limit in its text, Postgres settles on one plan for everybody, which reads the
      // whole table for someone who has few runs.
      const runs = (rest: Sql, limit: number) =>
        db.rows<Run>(sql`select ${RUN_COLUMNS} from ${visible} and ${rest} limit ${limit}`);
      const playbooks = sql`playbooks where ${await access.visible(caller, "playbook")}`;
      const counts = await db.row<Pick<Overview, "queued" | "playbooks">>(sql`select
        (select count(*) from ${visible} and status = 'queued') as queued,
        (select count(*) from ${playbooks}) as playbooks`);
      return {
        ...counts!,
        today: await today(context),
        max_concurrent_runs: config.maxConcurrent,
        active: await runs(
          sql`status in ('waiting', 'running', 'queued') order by status desc, id`,
          50,
        ),
        recent: await runs(sql`ended_at is not null order by ended_at desc`, 10),
      };
    },
    command: {
      name: "overview",
      text: ({ today, queued }) =>
        `${today.running} running, ${queued} queued; ${todayText(today)}`,
    },
  }),
  operation({
    name: "ledger_summary",
    summary: "Spend by UTC day and by playbook",
    route: "GET /ledger/summary",
    input: z.strictObject({ days: z.int().min(1).max(366).default(30).describe("how far back") }),
    action: "run:list",
    async handler(context, { days }): Promise<LedgerSummary> {
      const sums = sql`round(sum(cost_usd)::numeric, 9)::float8 as cost_usd from ledger
        where cost_usd > 0 and (${await ofVisibleRuns(context)})
          and ts >= date_trunc('day', now(), 'UTC') - make_interval(hours => ${(days - 1) * 24})
        group by 1`;
      const day = sql`to_char(ts at time zone 'UTC', 'YYYY-MM-DD') as day`;
      return {
        today: await today(context),
        days: await context.db.rows(sql`select ${day}, ${sums} order by 1 desc`),
        playbooks: await context.db.rows(sql`select playbook, ${sums} order by 2 desc limit 50`),
      };
    },
    command: {
      name: "ledger",
      text: ({ today, days }) =>
        [todayText(today), ...days.map((it) => `${it.day}  ${dollars(it.cost_usd)}`)].join("\n"),
    },
  }),
  operation({
    name: "list_events",
    summary: "Changes of state, newest first",
    route: "GET /events",
    input: z.strictObject({
      ...numberPaging,
      key: z.string().optional().describe("of one launch"),
    }),
    action: "run:list",
    async handler(context, { key, ...input }) {
      const select = sql`select * from events`;
      const where = [await ofVisibleRuns(context), matching({ key })];
      return readPage<Activity>(context.db, { select, where, newestFirst: true }, input);
    },
    command: {
      name: "events",
      text: pageText<Activity>(
        ["TIME", "KEY", "TO", "REASON"],
        (e) => [e.ts, e.key, e.to, e.reason],
      ),
    },
  }),
  operation({
    name: "stream_events",
    summary: "Changes of state as they happen",
    route: "GET /events/stream",
    input: z.strictObject({ after: z.int().min(0).optional().describe("an id (default: now)") }),
    headers: { after: "last-event-id" },
    produces: "text/event-stream",
    action: "run:list",
    async handler(context, input) {
      const { db } = context;
      const newest = sql`select coalesce(max(id), 0) as id from events`;
      let after = input.after ?? (await db.row<{ id: number }>(newest))!.id;
      return eventStream(context, "events", async function* () {
        const events = await db.rows<Activity>(sql`
          select * from events where id > ${after} and (${await ofVisibleRuns(context)})
          order by id limit 1000`);
        for (const event of events) {
          after = event.id;
          yield { id: event.id, data: JSON.stringify(event) };
        }
      }, after);
    },
  }),
];
