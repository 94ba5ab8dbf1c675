// What an ended turn means for its issue.

import type { ScopeReport, Verdict } from "../../../engine/lanes/scope/types.ts";
import type { Controller } from "../../base/context.ts";
import { newId } from "../../base/store/ids.ts";
import { sql, values } from "../../base/store/sql.ts";
import { type Fields, type IssueRow, move, NO_FAILURE, NO_REQUEST } from "../issues.ts";
import { countFailure, park } from "../parking.ts";
import { pipelineSettings } from "../settings.ts";
import { currentOutage } from "./outages.ts";
import type { TurnRow } from "./store.ts";

const SETTLED: Fields = { ...NO_FAILURE, turn_id: null, reason: null };

export function takeOutcome(controller: Controller, issue: IssueRow, turn: TurnRow) {
  const { kind, status, verdict, report, reason, outage, cost_usd, max_cost } = turn;
  if (verdict) return takeVerdict(controller, issue, turn, verdict);
  if (status === "succeeded") return takeScope(controller, issue, turn, report!);
  // In these two cases another turn would cost as much, and end the same way.
  if (cost_usd >= max_cost) {
    const spent = `the ${kind} turn used up its ceiling of $${max_cost}`;
    return park(controller, issue, report ? `${spent}; see its scope report` : spent);
  }
  if (report?.rounds?.length && !outage) return park(controller, issue, reason!);
  return retry(controller, issue, turn);
}

/** An outage's first turn still counts as a failure, in case the issue itself brings it about. */
async function retry(controller: Controller, issue: IssueRow, { kind, cost_usd, reason }: TurnRow) {
  const outage = await currentOutage(controller, issue.repo, kind);
  if (!outage || outage.turns === 1 || cost_usd > 0) {
    return await countFailure(controller, issue, `the ${kind} turn failed: ${reason}`);
  }
  // For the same reason it waits longer than the others, so that one of them tries next.
  const retry_at = new Date(outage.at + 2 * outage.wait).toISOString();
  return await move(controller, issue, { turn_id: null, reason: outage.reason, retry_at });
}

function takeVerdict(controller: Controller, issue: IssueRow, turn: TurnRow, verdict: Verdict) {
  if (turn.text_hash !== issue.text_hash) {
    return move(controller, issue, SETTLED, { note: "it was edited while it was being ranked" });
  }
  const { allowedTiers, executors, prescopeGrounded } = pipelineSettings(controller);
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
  const reason = looksAgain || allowed
    ? null
    : `the tier ${tier} is not one that the autopilot scopes`;
  const note = `${ranked_by} gave ${tier}, with ${confidence} confidence: ${rationale}`;
  return move(controller, issue, { ...fields, reason }, { note });
}

async function takeScope(
  controller: Controller,
  issue: IssueRow,
  { pack_digest, text_hash }: TurnRow,
  report: ScopeReport,
) {
  const id = newId();
  const row = { id, issue: issue.key, pack_digest, frozen_issue_hash: text_hash, report };
  await controller.db.rows(sql`insert into scopes ${values(row)}`);
  const needsPull = issue.kind === "github" && pipelineSettings(controller).packRepo;
  const status = needsPull ? "scoped" : "awaiting-approval";
  const fields = { ...SETTLED, ...NO_REQUEST, status, scope_id: id } as const;
  return await move(controller, issue, fields, { note: `drafted ${pack_digest}` });
}
