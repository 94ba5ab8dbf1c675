import * as z from "zod";
import { clip, dollars } from "../../../../engine/base/text/format.ts";
import type { Context } from "../../../base/context.ts";
import { notFound } from "../../../base/errors.ts";
import { operation } from "../operation.ts";
import { type Page, pageText, paging } from "../support.ts";
import { RUN_COLUMNS } from "../../../runs/store.ts";
import { all, matching, sql } from "../../../base/store/sql.ts";
import { findIssue, ISSUE_COLUMNS } from "../../../pipeline/issues.ts";
import { findScope } from "../../../pipeline/scopes.ts";
import { pipelineSettings } from "../../../pipeline/settings.ts";
import { TURN_COLUMNS } from "../../../pipeline/turns/store.ts";
import {
  type Issue,
  ISSUE_KINDS,
  ISSUE_STATUSES,
  type IssueDetail,
  type ScopeReportReply,
} from "../../../pipeline/types.ts";
import { byKey, issueLine, issueResource, shown } from "./support.ts";
import { allPullRequests } from "../../../pipeline/launch.ts";

const reading = { input: byKey, action: "issue:read", resource: issueResource } as const;

async function readIssueDetail(controller: Context, key: string): Promise<IssueDetail> {
  const { db, access, caller } = controller;
  const issue = await findIssue(db, key);
  const newest = sql`order by id desc limit 200`;
  const itsRuns = sql`origin = 'issue' and options ->> 'issue' = ${key}`;
  const runs = all(itsRuns, await access.visible(caller, "run"));
  return {
    ...shown(issue),
    body: issue.body,
    pull_requests: await allPullRequests(controller, issue),
    scope: await findScope(db, issue) ?? null,
    can_scope: pipelineSettings(controller).executors.scope !== undefined,
    history: await db.rows(sql`select * from events where key = ${key} ${newest}`),
    turns: await db.rows(sql`select ${TURN_COLUMNS} from turns where issue = ${key} ${newest}`),
    runs: await db.rows(sql`select ${RUN_COLUMNS} from runs where ${runs} ${newest}`),
  };
}

function detailText(issue: IssueDetail): string {
  const { tier, rationale, scope, pull_requests, turns, runs } = issue;
  return [
    issueLine(issue),
    issue.title,
    tier && `tier ${tier}: ${rationale}`,
    scope && `pack ${scope.pack_digest}, ${scope.approved_by ? "approved" : "not approved"}`,
    scope?.approval_pr && `its approval pull request is ${scope.approval_pr}`,
    ...[...runs, ...turns].map((work) =>
      `${"kind" in work ? work.kind : "run"} ${work.id} ${work.status} ${
        dollars(work.cost_usd, work.cost_unknown)
      }`
    ),
    ...pull_requests,
  ].filter(Boolean).join("\n");
}

export const issues = [
  operation({
    name: "list_issues",
    summary: "List issues, the highest priority first and then the oldest",
    route: "GET /issues",
    input: z.strictObject({
      ...paging,
      cursor: z.string().regex(/^-?\d{1,9}:\d{1,15}$/, "must be the `next` of a page").optional(),
      status: z.enum(ISSUE_STATUSES).optional(),
      kind: z.enum(ISSUE_KINDS).optional(),
      repo: z.string().toLowerCase().optional(),
    }),
    action: "issue:list",
    async handler({ db, access, caller }, input): Promise<Page<Issue>> {
      const { cursor, limit, ...is } = input;
      const [priority, place] = cursor?.split(":").map(Number) ?? [];
      const where = all(
        await access.visible(caller, "issue"),
        cursor && sql`priority < ${priority} or (priority = ${priority} and place > ${place})`,
        matching(is),
      );
      const rows = await db.rows<Issue & { next: string }>(sql`
        select ${ISSUE_COLUMNS}, priority || ':' || place as next from issues
        where ${where} order by priority desc, place limit ${limit + 1}`);
      const items = rows.slice(0, limit).map(({ next: _, ...issue }) => issue);
      return { items, next: rows[limit] ? rows[limit - 1].next : null };
    },
    command: {
      name: "issues",
      text: pageText<Issue>(
        ["KEY", "STATUS", "TIER", "PRIORITY", "TITLE", "REASON"],
        (
          { key, status, tier, priority, title, reason },
        ) => [key, status, tier, priority, clip(title, 40), reason && clip(reason, 100)],
      ),
    },
  }),
  operation({
    ...reading,
    name: "get_issue",
    summary: "One issue, with its history, scope, turns and runs",
    route: "GET /issues/{key}",
    handler: (context, { key }) => readIssueDetail(context, key),
    command: { name: "issue", text: detailText },
  }),
  operation({
    ...reading,
    name: "get_scope_report",
    summary: "How an issue's latest scoping went, stage by stage",
    route: "GET /issues/{key}/scope-report",
    async handler({ db }, { key }): Promise<ScopeReportReply> {
      const turn = await db.row<{ id: string; report: ScopeReportReply }>(sql`
        select id, report from turns where issue = ${key} and report is not null
        order by id desc limit 1`);
      if (!turn) throw notFound("scope report of", key);
      return { ...turn.report, turn: turn.id };
    },
    command: {
      name: "scope-report",
      text: ({ stages }) =>
        stages.map((it) => `${it.passed ? "pass" : "FAIL"} ${it.name}: ${it.detail}`).join("\n"),
    },
  }),
];
