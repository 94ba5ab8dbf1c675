// Ends a turn: its status, its entry in the ledger and its issue's move are one transaction.

import type { ScopeReport, Verdict } from "../../../engine/scope/types.ts";
import { clip } from "../../../engine/text/format.ts";
import type { Controller } from "../../context.ts";
import { changingState } from "../../runs/store.ts";
import { newId } from "../../store/ids.ts";
import { assignments, json, sql, values } from "../../store/sql.ts";
import { type Fields, findIssue, type IssueRow, move, NO_FAILURE, NO_REQUEST } from "../issues.ts";
import { countFailure, park } from "../parking.ts";
import { settingsOf } from "../settings.ts";
import type { Turn } from "../types.ts";
import { TURN_ROW_COLUMNS, type TurnRow } from "./store.ts";

const MAX_REASON_LENGTH = 2000;
const SETTLED: Fields = { ...NO_FAILURE, turn_id: null, reason: null };

/** `cause` is the reason if the turn reported none. A second call does nothing. */
export async function finishTurn(controller: Controller, id: string, cause: string): Promise<void> {
  const { db } = controller;
  await changingState(controller, async () => {
    const turn = await db.row<TurnRow>(sql`
      select ${TURN_ROW_COLUMNS} from turns where id = ${id} and status = 'running' for update`);
    if (!turn) return;
    const { kind, owner, cost_usd, claim, verdict, report, error } = turn;
    const { status, reason } = endingOf(turn, cause);
    const cutShort = claim !== null && !verdict && !report && error === null;
    const set = assignments({
      ...{ status, reason: reason && clip(reason, MAX_REASON_LENGTH), ended_at: sql`now()` },
      cost_unknown: turn.cost_unknown || cutShort,
    });
    await db.rows(sql`update turns set ${set} where id = ${id}`);
    await db.rows(sql`insert into ledger ${values({ run_id: id, kind, owner, cost_usd })}`);
    await db.rows(sql`delete from turn_tokens where turn_id = ${id}`);

    const issue = await findIssue(db, turn.issue);
    if (issue.turn_id !== id) return turn;
    if (verdict) return await takeVerdict(controller, issue, turn, verdict);
    if (report && !reason) return await takeScope(controller, issue, turn, report);
    // A draft that failed has had its rounds, and another would cost as much.
    if (report && wasJudged(report)) return await park(controller, issue, reason!);
    return await countFailure(controller, issue, `the ${kind} turn failed: ${reason}`);
  });
}

function endingOf(turn: TurnRow, cause: string): Pick<Turn, "status" | "reason"> {
  const { cancelled_at, verdict, report, pack_digest, error } = turn;
  if (cancelled_at) return { status: "cancelled", reason: "its issue no longer needs it" };
  if (verdict || (report?.digest && pack_digest)) return { status: "succeeded", reason: null };
  const failed = report?.stages.find(({ passed }) => !passed);
  const reason = failed ? `scoping failed at ${failed.name}: ${failed.detail}` : error || cause;
  return { status: "failed", reason };
}

/** Not so if it failed before any agent was asked, as when the repository could not be cloned. */
function wasJudged({ rounds = [] }: ScopeReport): boolean {
  return rounds.length > 0;
}

function takeVerdict(controller: Controller, issue: IssueRow, turn: TurnRow, verdict: Verdict) {
  if (turn.text_hash !== issue.text_hash) {
    return move(controller, issue, SETTLED, { note: "it was edited while it was being ranked" });
  }
  const { allowedTiers, executors, prescopeGrounded } = settingsOf(controller);
  const { tier, confidence, rationale } = verdict;
  const ranked_by = turn.kind as "text-rank" | "grounded-rank";
  const allowed = allowedTiers.includes(tier);
  const looksAgain = ranked_by === "text-rank" && executors["grounded-rank"] !== undefined &&
    (confidence === "low" || (prescopeGrounded && allowed));
  const fields = { ...SETTLED, ...verdict, ranked_by, ...!looksAgain && NO_REQUEST };
  if (!looksAgain && (tier === "N" || tier === "stale")) {
    const finding = tier === "N" ? "success cannot be measured" : "the work exists already";
    return park(controller, issue, `${finding}: ${rationale}`, { fields });
  }
  const reason = looksAgain || allowed ? null : notAllowed(tier);
  const note = `${ranked_by} gave ${tier}, with ${confidence} confidence: ${rationale}`;
  return move(controller, issue, { ...fields, reason }, { note });
}

function notAllowed(tier: string): string {
  return `the tier ${tier} is not one that the autopilot scopes`;
}

async function takeScope(
  controller: Controller,
  issue: IssueRow,
  { pack_digest, text_hash }: TurnRow,
  report: ScopeReport,
) {
  const id = newId();
  const row = { id, issue: issue.key, pack_digest, frozen_issue_hash: text_hash };
  await controller.db.rows(sql`insert into scopes ${values({ ...row, report: json(report) })}`);
  const needsPull = issue.kind === "github" && settingsOf(controller).packRepo;
  const status = needsPull ? "scoped" : "awaiting-approval";
  const fields = { ...SETTLED, ...NO_REQUEST, status, scope_id: id } as const;
  return await move(controller, issue, fields, { note: `drafted ${pack_digest}` });
}
