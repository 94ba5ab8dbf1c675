// A run's summary.json, and the rows that the next run of its goal reads back from it.

import * as z from "zod/mini";
import { pick } from "../../../dsl/json.ts";
import type { LoopRow } from "../../journal/loop_events.ts";
import { elapsedSecs } from "../../journal/clock.ts";
import type { RunState } from "../../journal/mod.ts";
import { loopStanding } from "../../journal/standing.ts";
import { clip } from "../../base/text/format.ts";
import { publishedRunId } from "./names.ts";
import { summarize } from "../../journal/summary.ts";

const rowSchema = z.object({
  iter: z.int(),
  decision: z.string().check(z.regex(/^[a-z-]{1,20}$/)),
  note: z.string(),
  reason: z.optional(z.string()),
  detail: z.string(),
  score: z.nullable(z.number()),
  ts: z.number(),
});
const storedSchema = z.object({
  goal: z.string(),
  rows: z.array(rowSchema),
  earlier_rows: z.array(rowSchema),
});

export type StoredRow = z.output<typeof rowSchema>;

/** What `index/` holds of a run. Its outcome is `running` until it ends. */
export function indexEntry(state: RunState, outcome: string) {
  const { loop } = state;
  const { progress, spentUsd, costUnknown } = summarize(state);
  const { baseline = null, best = null, keeps = 0, holdout } = loopStanding(loop) ?? {};
  return {
    run_id: publishedRunId(state),
    goal: loop.settings!.goal,
    outcome,
    gate: loop.start!.gate,
    direction: loop.start!.direction,
    baseline_score: baseline,
    best_score: best,
    holdout,
    iterations: progress.done,
    keeps,
    commit: loop.head,
    cost_usd: spentUsd,
    cost_unknown: costUnknown || undefined,
    elapsed_secs: elapsedSecs(state),
    identity: loop.identity,
    pr_links: loop.prLinks,
  };
}

export function storedRows(rows: (LoopRow & { ts?: number })[]): StoredRow[] {
  return rows.filter(({ phase }) => phase !== "infra").map((row) => ({
    ...pick(row, ["iter", "decision", "reason", "score"]),
    note: clip(row.note, 1000),
    detail: clip(row.detail, 1000),
    ts: row.ts ?? 0,
  }));
}

/** The rows that a summary inherited, then its own. Another goal can have the same slug. */
export function rowsIn(summary: string, goal: string): StoredRow[] {
  const stored = storedSchema.safeParse(JSON.parse(summary)).data;
  if (!stored) throw new Error("the last summary.json is not in a form that this version reads");
  return stored.goal === goal ? [...stored.earlier_rows, ...stored.rows] : [];
}
