// With no harness, login, sandbox or model, every issue's turn would fail alike. So a repository's
// issues wait together, and a turn now and then finds out whether the agent is back.

import type { Controller } from "../../base/context.ts";
import { sql } from "../../base/store/sql.ts";
import { pipelineSettings } from "../settings.ts";
import type { TurnKind } from "../types.ts";

const LONGEST_WAIT_SECS = 600;
const MOST_COUNTED = 20;

export interface Outage {
  /** How many turns in a row have met it. */
  turns: number;
  reason: string;
  /** In milliseconds: when the last of them ended, and how long the next one waits. */
  at: number;
  wait: number;
}

/** Nothing, unless the repository's latest turn of this kind met one. */
export async function currentOutage(
  controller: Controller,
  repo: string,
  kind: TurnKind,
): Promise<Outage | undefined> {
  const latest = await controller.db.rows<{ outage: boolean; reason: string; ended_at: string }>(
    sql`select outage, reason, ended_at from turns
      where kind = ${kind} and status in ('succeeded', 'failed')
        and issue in (select id from issues where repo = ${repo})
      order by ended_at desc limit ${MOST_COUNTED}`,
  );
  if (!latest[0]?.outage) return;
  const worked = latest.findIndex(({ outage }) => !outage);
  const turns = worked < 0 ? latest.length : worked;
  const secs = Math.min(
    pipelineSettings(controller).retrySecs * 2 ** (turns - 1),
    LONGEST_WAIT_SECS,
  );
  const reason = `waiting for a working agent: ${latest[0].reason}`;
  return { turns, reason, at: Date.parse(latest[0].ended_at), wait: secs * 1000 };
}
