import { raw } from "../../base/store/sql.ts";
import type { Turn } from "../types.ts";
import type { Brief } from "./protocol.ts";

export const TURN_COLUMNS = raw(`id, kind, issue, owner, target, status, reason, verdict, report,
  max_cost, cost_usd, cost_unknown, transcript is not null as has_transcript, created_at, ended_at`);

export const TURN_ROW_COLUMNS = raw(`${TURN_COLUMNS.strings[0]}, text_hash, brief, claim,
  error, outage, pack_digest, max_secs, cancelled_at`);

export interface TurnRow extends Turn {
  /** The issue's, when the turn was made. */
  text_hash: string;
  brief: Brief;
  claim: string | null;
  error: string | null;
  outage: boolean;
  pack_digest: string | null;
  max_secs: number;
  cancelled_at: string | null;
}
