// What authorised people have said on a pull request, in a form that is safe to put in a prompt.

import { markExternal } from "../../../dsl/plan/external.ts";
import { clip } from "../../base/text/format.ts";
import type { GitHub } from "./client.ts";
import { type Item, itemName } from "./names.ts";

export interface Feedback {
  /** Names the comment for good, so that it can be delivered once. */
  id: string;
  author: string;
  /** Epoch milliseconds. */
  at: number;
  /** Steering text: a line that says who wrote it, then the comment, fenced as untrusted. */
  text: string;
}

export interface Audience {
  /** If any are given, only these logins count. */
  allowUsers?: string[];
  /** Never counts. */
  botUser?: string;
}

interface Comment {
  id: number;
  user: { login: string } | null;
  author_association?: string;
  body?: string | null;
}

const TRUSTED = ["OWNER", "MEMBER", "COLLABORATOR"];
const LONGEST_COMMENT = 4096;

/** Conversation comments, submitted reviews and comments on lines, oldest first. */
export async function readFeedback(
  github: GitHub,
  pr: Item,
  audience: Audience = {},
): Promise<Feedback[]> {
  const { issues, pulls } = github.rest;
  const repo = { owner: pr.owner, repo: pr.repo, per_page: 100 };
  const pull = { ...repo, pull_number: pr.number };
  const said = await github.paginate(issues.listComments, { ...repo, issue_number: pr.number });
  const onLines = await github.paginate(pulls.listReviewComments, pull);
  const reviews = await github.paginate(pulls.listReviews, pull);
  const unsent = new Set(reviews.filter(({ state }) => state === "PENDING").map(({ id }) => id));

  const feedback = (kind: string, comment: Comment, at = "", place = ""): Feedback[] => {
    const body = comment.body?.replaceAll("\r\n", "\n").trim();
    if (!body || !isAuthorised(comment, audience)) return [];
    const author = comment.user!.login;
    const text = `A reviewer's comment, from ${author} on ${itemName(pr)}:` +
      markExternal(place + clip(body, LONGEST_COMMENT));
    return [{ id: `${kind}:${itemName(pr)}:${comment.id}`, author, at: Date.parse(at), text }];
  };
  return [
    ...said.flatMap((comment) => feedback("pr-comment", comment, comment.created_at)),
    ...reviews.filter(({ id }) => !unsent.has(id))
      .flatMap((review) => feedback("pr-review", review, review.submitted_at)),
    ...onLines.filter((comment) => !unsent.has(comment.pull_request_review_id!))
      .flatMap((comment) => {
        const place = [comment.path, comment.line ?? comment.original_line].filter(Boolean);
        return feedback("pr-review-comment", comment, comment.created_at, `${place.join(":")}: `);
      }),
  ].sort((a, b) => a.at - b.at);
}

function isAuthorised(comment: Comment, { allowUsers = [], botUser }: Audience): boolean {
  const isAuthor = (login?: string) => login?.toLowerCase() === comment.user?.login.toLowerCase();
  if (!comment.user || isAuthor(botUser)) return false;
  if (allowUsers.length > 0) return allowUsers.some(isAuthor);
  return TRUSTED.includes(comment.author_association ?? "");
}
