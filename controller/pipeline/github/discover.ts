// Imports what has changed in a watched repository. Importing the same change twice does nothing.

import type { GitHub } from "../../../engine/remote/github/client.ts";
import { parseItem, parseRepo } from "../../../engine/remote/github/names.ts";
import type { Controller } from "../../base/context.ts";
import { changingState } from "../../runs/store.ts";
import { sql } from "../../base/store/sql.ts";
import {
  addIssue,
  explain,
  type Fields,
  findIssue,
  type IssueRow,
  move,
  NO_FAILURE,
  readIssues,
  textHash,
  UNRANKED,
} from "../issues.ts";
import { park, unparked } from "../parking.ts";
import type { Repo } from "../types.ts";
import { connectGitHub } from "./logins.ts";

export type RepoRow = Repo & { seen_until: string | null };

type Upstream = Pick<
  IssueRow,
  "title" | "body" | "labels" | "url" | "text_hash" | "closed_upstream" | "upstream_at"
>;

const CLOSED = "it was closed on GitHub";
const UNLABELLED = "waiting for the label that its repository is watched for";

export async function discover(controller: Controller, repo: RepoRow): Promise<void> {
  const { db } = controller;
  const { id, label, seen_until } = repo;
  const github = await connectGitHub(controller);
  const known = await db.row(
    sql`select from issues where repo = ${id} and kind = 'github' limit 1`,
  );
  // Newest first: an issue that changes between two pages then pushes none out of sight.
  const changed = await github.paginate(github.rest.issues.listForRepo, {
    ...parseRepo(id),
    sort: "updated",
    direction: "desc",
    per_page: 100,
    state: known ? "all" : "open",
    since: seen_until ?? undefined,
  });
  const issues = changed.filter(({ pull_request }) => !pull_request);
  for (const found of issues.sort((a, b) => a.number - b.number)) {
    await take(controller, repo, `${id}#${found.number}`, toUpstream(found));
  }
  const newest = changed.map(({ updated_at }) => updated_at).sort().at(-1);
  await db.rows(sql`
    update repos set seen_until = greatest(seen_until, ${newest})
    where id = ${id} and label is not distinct from ${label}`);
}

/** Reads one issue now, for a decision that must not wait for the next poll. */
export async function refreshIssue(controller: Controller, key: string): Promise<void> {
  const { owner, repo, number } = parseItem(key, controller.config.env);
  const github = await connectGitHub(controller);
  const { data } = await github.rest.issues.get({ owner, repo, issue_number: number });
  await changingState(
    controller,
    async () => update(controller, await findIssue(controller.db, key), toUpstream(data)),
  );
}

function toUpstream(found: Awaited<ReturnType<GitHub["rest"]["issues"]["get"]>>["data"]): Upstream {
  const text = {
    title: found.title,
    body: (found.body ?? "").replaceAll("\r\n", "\n"),
    labels: found.labels.flatMap((label) => typeof label === "string" ? label : label.name ?? []),
  };
  return {
    ...text,
    text_hash: textHash(text),
    url: found.html_url,
    closed_upstream: found.state === "closed",
    upstream_at: found.updated_at,
  };
}

function take(controller: Controller, repo: RepoRow, key: string, upstream: Upstream) {
  return changingState(controller, async () => {
    const [issue] = await readIssues(controller.db, sql`id = ${key}`);
    const wanted = repo.label?.toLowerCase();
    const fits = !wanted || upstream.labels.some((label) => label.toLowerCase() === wanted);
    if (issue) {
      const updated = await update(controller, issue, upstream) ?? issue;
      await explainLabel(controller, updated, fits);
      return updated === issue ? undefined : updated;
    }
    if (upstream.closed_upstream || !fits) return;
    const fields = { ...upstream, kind: "github", owner: repo.owner, repo: repo.id } as const;
    return await addIssue(controller, key, fields, { note: "found on GitHub" });
  });
}

async function explainLabel({ db }: Controller, issue: IssueRow, fits: boolean): Promise<void> {
  if (issue.status !== "new" || issue.requested || issue.turn_id) return;
  if (!fits) await explain(db, issue, UNLABELLED);
  else if (issue.reason === UNLABELLED) await explain(db, issue, null);
}

function update(controller: Controller, issue: IssueRow, upstream: Upstream) {
  // Another controller may have read a later version.
  if (Date.parse(upstream.upstream_at!) < Date.parse(issue.upstream_at!)) return;
  const edited = upstream.text_hash !== issue.text_hash;
  if (!edited && upstream.closed_upstream === issue.closed_upstream) return;
  const fields: Fields = { ...upstream, ...edited && UNRANKED };
  const { status, parked_by, parked_from } = issue;
  if (upstream.closed_upstream && !["pr-open", "done", "parked"].includes(status)) {
    return park(controller, issue, CLOSED, { fields });
  }
  const how = upstream.closed_upstream === issue.closed_upstream
    ? "edited"
    : upstream.closed_upstream
    ? "closed"
    : "reopened";
  // Only a person starts a run again. Nor does reopening undo a verdict on the same text.
  const revives = parked_by === "machine" && parked_from !== "running" &&
    !upstream.closed_upstream && (edited || issue.reason === CLOSED);
  const next = revives ? unparked(issue) : status === "new" && { ...NO_FAILURE, reason: null };
  return move(controller, issue, { ...fields, ...next }, { note: `it was ${how} on GitHub` });
}
