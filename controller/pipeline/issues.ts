// An issue's row, and the only way it changes: by compare-and-set on its version.

import { clip } from "../../engine/base/text/format.ts";
import type { Controller } from "../base/context.ts";
import { present } from "../base/errors.ts";
import { changingState, recordActivity } from "../runs/store.ts";
import type { Database } from "../base/store/database.ts";
import { sha256 } from "../base/store/ids.ts";
import { assignments, raw, type Sql, sql, values } from "../base/store/sql.ts";
import type { Issue } from "./types.ts";

export const MAX_REASON_LENGTH = 2000;

export const ISSUE_COLUMNS = raw(`id as key, kind, owner, repo, git_ref, url, title, labels,
  text_hash, closed_upstream, priority, tier, rationale, confidence, ranked_by, status, reason,
  parked_by, parked_from, requested, requested_by, turn_id, scope_id, run_id, pull_requests,
  failures, retry_at, version, created_at, updated_at`);

/** What came with `requested`. */
export interface Request {
  /** A scope that waits for no count, or for no cost ceiling either. */
  skips?: "counts" | "ceilings";
  max_cost?: number;
  iterations?: number;
}

export interface IssueRow extends Issue {
  body: string;
  request: Request;
  upstream_at: string | null;
}

export type Fields = Partial<Omit<IssueRow, "key" | "version"> & { idempotency_key: string }>;

const ROW_COLUMNS = sql`${ISSUE_COLUMNS}, body, request, upstream_at`;

export const NO_REQUEST: Fields = { requested: null, requested_by: null, request: {} };
export const NO_FAILURE: Fields = { failures: 0, retry_at: null };
export const UNRANKED: Fields = { tier: null, rationale: null, confidence: null, ranked_by: null };

/** `rest` follows `where`. */
export function readIssues(db: Database, rest: Sql): Promise<IssueRow[]> {
  return db.rows<IssueRow>(sql`select ${ROW_COLUMNS} from issues where ${rest}`);
}

export async function findIssue(db: Database, key: string): Promise<IssueRow> {
  const [issue] = await readIssues(db, sql`id = ${key}`);
  return present(issue, "issue", key);
}

export function textHash({ title, labels, body }: Pick<IssueRow, "title" | "labels" | "body">) {
  return sha256(JSON.stringify([title, labels.toSorted(), body]));
}

/** Returns nothing if there is one with that key already. */
export function addIssue(
  controller: Controller,
  key: string,
  fields: Fields,
  { actor = "controller", note }: Change = {},
): Promise<IssueRow | undefined> {
  return changingState(controller, async () => {
    const issue = await controller.db.row<IssueRow>(sql`
      insert into issues ${values({ id: key, ...fields })}
      on conflict do nothing returning ${ROW_COLUMNS}`);
    if (!issue) return;
    const change = { from: null, to: issue.status, reason: note ?? null, actor };
    await recordActivity(controller, { key, owner: issue.owner, run_id: null, ...change });
    return issue;
  });
}

export interface Change {
  actor?: string;
  /** For the issue's history. A change of status is recorded anyway, with its reason. */
  note?: string;
}

/** Returns nothing, and changes nothing, if the issue has changed since it was read. */
export function move(
  controller: Controller,
  issue: IssueRow,
  fields: Fields,
  { actor = "controller", note }: Change = {},
): Promise<IssueRow | undefined> {
  const { key, owner, status: from, version } = issue;
  const why = fields.reason && clip(fields.reason, MAX_REASON_LENGTH);
  const set = assignments({ ...fields, reason: why, version: version + 1, updated_at: sql`now()` });
  return changingState(controller, async () => {
    const moved = await controller.db.row<IssueRow>(sql`
      update issues set ${set} where id = ${key} and version = ${version} and owner = ${owner}
      returning ${ROW_COLUMNS}`);
    if (!moved || (moved.status === from && note === undefined)) return moved;
    const reason = note === undefined ? moved.reason : clip(note, MAX_REASON_LENGTH);
    const change = { from, to: moved.status, reason, actor };
    await recordActivity(controller, { key, owner, run_id: null, ...change });
    return moved;
  });
}

/** Runs `work` while nothing else can change any issue, unless this one has changed already. */
export function ifUnchanged<T>(
  controller: Controller,
  { key, version, owner }: IssueRow,
  work: (issue: IssueRow) => Promise<T>,
): Promise<T | undefined> {
  return changingState(controller, async () => {
    const issue = await findIssue(controller.db, key);
    // A transfer changes the owner and leaves the version.
    return issue.version === version && issue.owner === owner ? await work(issue) : undefined;
  });
}

/** Says what an issue waits for. That is no change of state. */
export async function explain(db: Database, issue: IssueRow, reason: string | null): Promise<void> {
  if (reason === issue.reason) return;
  await db.rows(sql`
    update issues set reason = ${reason && clip(reason, MAX_REASON_LENGTH)}
    where id = ${issue.key} and version = ${issue.version}`);
}
