// A drafted pack, and its approval. A scope's digest never changes: scoping again makes another.

import { audit } from "../access/audit.ts";
import type { Context } from "../base/context.ts";
import { ApiError } from "../base/errors.ts";
import type { Database } from "../base/store/database.ts";
import { raw, sql } from "../base/store/sql.ts";
import { ifUnchanged, type IssueRow, move, NO_FAILURE, type Request } from "./issues.ts";
import type { IssueStatus, Scope } from "./types.ts";

/** Of `scopes join issues`. */
export const SCOPE_COLUMNS = raw(`scopes.id, issue, pack_digest, frozen_issue_hash,
  frozen_issue_hash <> text_hash as stale, approval_pr, approval_commit, approved_by, approved_at,
  scopes.created_at`);

/** The statuses in which an issue's scope can be approved. */
export const PENDING: IssueStatus[] = ["scoped", "awaiting-approval"];

/** The issue's present scope. */
export function findScope(db: Database, { scope_id }: IssueRow): Promise<Scope | undefined> {
  return db.row<Scope>(sql`
    select ${SCOPE_COLUMNS} from scopes join issues on issues.id = issue
    where scopes.id = ${scope_id}`);
}

/** `digest` is of the pack that the caller saw. Returns nothing if the issue has changed. */
export function approve(
  context: Context,
  issue: IssueRow,
  digest: string,
  request: Request = {},
): Promise<IssueRow | undefined> {
  const by = context.caller.actor;
  if (issue.closed_upstream) {
    throw new ApiError(409, "the issue is closed on GitHub; reopen it first");
  }
  if (!PENDING.includes(issue.status)) {
    throw new ApiError(409, `the issue is ${issue.status}, so it has nothing to approve`);
  }
  return ifUnchanged(context, issue, async () => {
    const approved = await context.db.row(sql`
      update scopes set approved_by = ${by}, approved_at = now()
      where id = ${issue.scope_id} and pack_digest = ${digest} returning id`);
    if (!approved) {
      throw new ApiError(409, "that is not the digest of the issue's present pack; read it again");
    }
    const resource = { type: "issue", id: issue.key, owner: issue.owner } as const;
    await audit(context, { action: "issue:approve", resource, after: { digest, ...request } });
    return await move(context, issue, {
      ...NO_FAILURE,
      status: "running",
      reason: null,
      requested: "run",
      requested_by: by,
      request,
    }, { actor: by, note: `approved ${digest}` });
  });
}
