// What authorised people have said on a pull request, in a form that is safe to put in a prompt.

import { markExternal } from "../../../dsl/plan/external.ts";
import { clip } from "../../base/text/format.ts";
import type { GitHub, GitHubError } from "./client.ts";
import { type Item, itemName } from "./names.ts";

export interface Feedback {
  /** Names the comment for good, so that it can be delivered once. */
  id: string;
  author: string;
  /** Epoch milliseconds. */
  at: number;
  /** Steering text: a line that says who wrote it, then the comment, fenced as untrusted. */
  text: string;
  /** It is the text of an approving review, or one of its comments on lines. */
  approves?: true;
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
const WRITERS = ["admin", "write"];
const LONGEST_COMMENT = 4096;

/**
 * Conversation comments, submitted reviews and comments on lines, oldest first. It passes over the
 * ids in `settled` and adds those that it turns down, so that a watcher judges each comment once.
 */
export async function readFeedback(
  github: GitHub,
  pr: Item,
  audience: Audience = {},
  settled: Set<string> = new Set(),
): Promise<Feedback[]> {
  const { issues, pulls } = github.rest;
  const repo = { owner: pr.owner, repo: pr.repo, per_page: 100 };
  const pull = { ...repo, pull_number: pr.number };
  const said = await github.paginate(issues.listComments, { ...repo, issue_number: pr.number });
  const onLines = await github.paginate(pulls.listReviewComments, pull);
  const reviews = await github.paginate(pulls.listReviews, pull);
  const reviewsIn = (wanted: string) =>
    new Set(reviews.filter(({ state }) => state === wanted).map(({ id }) => id));
  const [unsent, approving] = [reviewsIn("PENDING"), reviewsIn("APPROVED")];

  const all = [
    ...said.map((comment) => ({ kind: "pr-comment", comment, at: comment.created_at, place: "" })),
    ...reviews.filter(({ id }) => !unsent.has(id))
      .map((comment) => ({ kind: "pr-review", comment, at: comment.submitted_at!, place: "" })),
    ...onLines.filter((comment) => !unsent.has(comment.pull_request_review_id!)).map((comment) => {
      const place = [comment.path, comment.line ?? comment.original_line].filter(Boolean).join(":");
      return { kind: "pr-review-comment", comment, at: comment.created_at, place: `${place}: ` };
    }),
  ];
  const writers = new Map<string, boolean>();
  async function isAuthorised({ user, author_association = "" }: Comment): Promise<boolean> {
    const { allowUsers = [], botUser } = audience;
    const isAuthor = (login?: string) => login?.toLowerCase() === user?.login.toLowerCase();
    if (!user || isAuthor(botUser)) return false;
    if (allowUsers.length > 0) return allowUsers.some(isAuthor);
    if (TRUSTED.includes(author_association)) return true;
    // A private member of an organisation shows as a stranger.
    if (!writers.has(user.login)) writers.set(user.login, await canWrite(github, pr, user.login));
    return writers.get(user.login)!;
  }

  const feedback: Feedback[] = [];
  for (const { kind, comment, at, place } of all) {
    const id = `${kind}:${itemName(pr)}:${comment.id}`;
    const body = comment.body?.replaceAll("\r\n", "\n").trim();
    if (!body || settled.has(id)) continue;
    if (!await isAuthorised(comment)) {
      settled.add(id);
      continue;
    }
    const author = comment.user!.login;
    const text = `A reviewer's comment, from ${author} on ${itemName(pr)}:` +
      markExternal(place + clip(body, LONGEST_COMMENT));
    const approves = "pull_request_review_id" in comment
      ? approving.has(comment.pull_request_review_id!)
      : "state" in comment && comment.state === "APPROVED";
    feedback.push({ id, author, at: Date.parse(at), text, ...approves && { approves } });
  }
  return feedback.sort((a, b) => a.at - b.at);
}

/** Anyone can read a public repository, so that proves nothing. No, if the token may not ask. */
async function canWrite(github: GitHub, { owner, repo }: Item, username: string): Promise<boolean> {
  try {
    const { data } = await github.rest.repos.getCollaboratorPermissionLevel({
      owner,
      repo,
      username,
    });
    return WRITERS.includes(data.permission);
  } catch (error) {
    const { status, message } = error as GitHubError;
    if ([401, 403, 404].includes(status) && !/rate limit/i.test(message)) return false;
    throw error;
  }
}
