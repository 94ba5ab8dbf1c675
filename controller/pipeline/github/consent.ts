// Reads an approval pull request for an approver's consent.

import type { GitHub } from "../../../engine/remote/github/client.ts";
import { parseItem } from "../../../engine/remote/github/names.ts";
import type { Controller } from "../../base/context.ts";
import { sql } from "../../base/store/sql.ts";
import { explain, type IssueRow } from "../issues.ts";
import { onBehalfOf, park } from "../parking.ts";
import { approve, findScope } from "../scopes.ts";
import { pipelineSettings } from "../settings.ts";
import type { Scope } from "../types.ts";
import { connectGitHub } from "./logins.ts";

const STALE = "The issue has been edited since this pack was drafted. " +
  "The pack still holds the earlier text.";

export async function followApproval(controller: Controller, issue: IssueRow): Promise<void> {
  const { db, config } = controller;
  const scope = await findScope(db, issue);
  if (!scope?.approval_pr) return;
  const github = await connectGitHub(controller, "publish");
  const { owner, repo, number } = parseItem(scope.approval_pr, config.env);
  const pull = { owner, repo, pull_number: number };
  const thread = { owner, repo, issue_number: number };
  const comments = await github.paginate(github.rest.issues.listComments, thread);
  const consenting = [
    ...await approvingReviewers(github, pull, scope),
    ...comments.filter(isConsent).map(({ user }) => user?.login),
  ];
  const { approvers } = pipelineSettings(controller);
  const login = consenting.map((login) => login?.toLowerCase() ?? "")
    .find((login) => approvers.includes(login));
  // Asked last, so that no consent that was read is newer than the commit that is seen.
  const { data: { head, state, merged } } = await github.rest.pulls.get(pull);
  const intact = head.sha === scope.approval_commit;
  if (login && intact && (state === "open" || merged)) {
    return void await approve(onBehalfOf(controller, `github:${login}`), issue, scope.pack_digest);
  }
  if (state === "closed") {
    const reason = `${scope.approval_pr} was closed; to go on, reopen it and unpark the issue`;
    return void await park(controller, issue, reason, { person: "github" });
  }
  const altered = "its pull request no longer holds the drafted pack, so cannot approve it";
  await explain(db, issue, intact ? null : altered);
  if (!scope.stale || comments.some(({ body }) => body === STALE)) return;
  // One controller writes it. If that one fails, the next look after a while finds it missing.
  const claimed = await db.row(sql`
    update scopes set stale_noted_at = now() where id = ${scope.id}
      and not coalesce(stale_noted_at > now() - interval '5 minutes', false) returning id`);
  if (claimed) await github.rest.issues.createComment({ ...thread, body: STALE });
}

/** Whoever can write to the repository can edit another's comment, which keeps its author. */
function isConsent(comment: { body?: string; created_at: string; updated_at: string }): boolean {
  const isEdited = Date.parse(comment.updated_at) > Date.parse(comment.created_at);
  return comment.body?.trim() === "/approve" && !isEdited;
}

/** Those whose latest verdict approves the commit that holds the pack. */
async function approvingReviewers(
  github: GitHub,
  pull: { owner: string; repo: string; pull_number: number },
  { approval_commit }: Scope,
): Promise<(string | undefined)[]> {
  const reviews = await github.paginate(github.rest.pulls.listReviews, pull);
  const verdicts = reviews.filter(({ state }) => !["COMMENTED", "PENDING"].includes(state));
  return [...new Map(verdicts.map((review) => [review.user?.login, review]))]
    .filter(([, { state, commit_id }]) => state === "APPROVED" && commit_id === approval_commit)
    .map(([login]) => login);
}
