import { Buffer, isUtf8 } from "node:buffer";
import * as z from "zod";
import type { ScopeReport } from "../../../../engine/lanes/scope/types.ts";
import { clip, dollars, plural } from "../../../../engine/base/text/format.ts";
import { checkedEntries } from "../../../base/archives.ts";
import { authorize } from "../../../access/auth/authorize.ts";
import type { Context } from "../../../base/context.ts";
import { ApiError, present } from "../../../base/errors.ts";
import { MAX_UNPACKED_BYTES } from "../../../catalog/packs/inspect.ts";
import { operation } from "../operation.ts";
import { download } from "../replies.ts";
import { GZIP, page, pageText, paging } from "../support.ts";
import { packArchive } from "../../../catalog/packs/store.ts";
import { all, joined, sql } from "../../../base/store/sql.ts";
import { findIssue } from "../../../pipeline/issues.ts";
import { checkRun, runSettings } from "../../../pipeline/launch.ts";
import { approve, findScope, PENDING, SCOPE_COLUMNS } from "../../../pipeline/scopes.ts";
import type { Approval, ApprovalDetail } from "../../../pipeline/types.ts";
import { byKey, issueLine, issueResource, runLimits, shown } from "./support.ts";
import { refreshIssue } from "../../../pipeline/github/discover.ts";
import { UserError } from "../../../../dsl/errors.ts";

const MAX_SHOWN_BYTES = 256 * 1024;
const APPROVAL = sql`${SCOPE_COLUMNS}, title, repo, owner`;

const reading = { input: byKey, action: "issue:read", resource: issueResource } as const;

async function findApproval({ db }: Context, key: string) {
  const found = await db.row<Approval & { report: ScopeReport }>(sql`
    select ${APPROVAL}, report from issues join scopes on scopes.id = scope_id
    where issues.id = ${key}`);
  return present(found, "drafted pack for", key);
}

async function readPackFiles(archive: Uint8Array): Promise<ApprovalDetail["files"]> {
  const files: ApprovalDetail["files"] = [];
  for await (const { path, entry } of checkedEntries(archive, MAX_UNPACKED_BYTES)) {
    const { type, size, mode = 0, linkpath } = entry;
    if (type === "Directory") continue;
    const link = type !== "File";
    const small = !link && size <= MAX_SHOWN_BYTES;
    const bytes = small && Buffer.from(await (await entry.blob()).arrayBuffer());
    const text = bytes && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : null;
    const executable = !link && Boolean(mode & 0o100);
    files.push({ path, size, executable, link, text: link ? linkpath ?? "" : text });
  }
  return files;
}

/** A file's lines are indented, so that none can pass for a line of ours. */
function detailText(
  { issue, pack_digest, stale, files, run, approved_by, closed_upstream }: ApprovalDetail,
) {
  return [
    ...files.map(({ path, size, link, text }) =>
      `${JSON.stringify(path)}${link ? ", a link to" : ""}:\n` +
      (text?.trimEnd() ?? `(${size} bytes, not shown)`).replace(/^/gm, "  | ")
    ),
    files.some(({ text }) => text === null) &&
    `What is not shown is in the archive, at /api/approvals/${encodeURIComponent(issue)}/pack.`,
    closed_upstream && "The issue is closed on GitHub.",
    stale && "The issue has been edited since this pack was drafted.",
    `A run gets ${plural(run.iterations, "iteration")} and ${dollars(run.max_cost)}, and opens ` +
    (run.pr_repo ? `its pull request in ${run.pr_repo}.` : "no pull request: set a pr_repo."),
    approved_by
      ? `Approved by ${approved_by}.`
      : `To approve: crux approve '${issue}' ${pack_digest}`,
  ].filter(Boolean).join("\n\n");
}

export const approvals = [
  operation({
    name: "list_approvals",
    summary: "List the packs that wait for approval, oldest first",
    route: "GET /approvals",
    input: z.strictObject(paging),
    action: "issue:list",
    async handler({ db, access, caller }, { cursor, limit }) {
      const pending = all(
        await access.visible(caller, "issue"),
        sql`status in (${joined(PENDING)})`,
      );
      const rows = await db.rows<Approval>(sql`
        select ${APPROVAL} from (select * from issues where ${pending}) as issues
        join scopes on scopes.id = scope_id
        where ${all(cursor && sql`scopes.id > ${cursor}`)} order by scopes.id limit ${limit + 1}`);
      return page(rows, limit);
    },
    command: {
      name: "approvals",
      text: pageText<Approval>(
        ["KEY", "DRAFTED", "STALE", "TITLE"],
        (row) => [row.issue, row.created_at, row.stale ? "yes" : "no", clip(row.title, 60)],
      ),
    },
  }),
  operation({
    ...reading,
    name: "get_approval",
    summary: "An issue's pack: its digest, its files, and the run that an approval starts",
    route: "GET /approvals/{key}",
    async handler(context, { key }): Promise<ApprovalDetail> {
      const approval = await findApproval(context, key);
      const files = await readPackFiles(await packArchive(context.db, approval.pack_digest));
      const issue = await findIssue(context.db, key);
      const run = await runSettings(context, issue, issue.request);
      const drafted = await context.db.row<{ goal: string }>(sql`
        select brief->'goal'->>'text' as goal from turns
        where issue = ${key} and pack_digest = ${approval.pack_digest} order by id desc limit 1`);
      const { closed_upstream } = issue;
      return { ...approval, files, run, goal: drafted?.goal ?? null, closed_upstream };
    },
    command: { name: "approval", text: detailText },
  }),
  operation({
    ...reading,
    name: "get_approval_pack",
    summary: "An issue's pack, as the gzipped tar that its digest is of",
    route: "GET /approvals/{key}/pack",
    produces: GZIP,
    async handler(context, { key }) {
      const archive = await packArchive(context.db, (await findApproval(context, key)).pack_digest);
      return download(new Uint8Array(archive), "pack.tar.gz", GZIP);
    },
  }),
  operation({
    name: "approve_issue",
    summary: "Approve an issue's pack, and run it",
    route: "POST /issues/{key}/approve",
    input: byKey.extend({
      pack_digest: z.string().max(100).describe("of the pack that you have read"),
      ...runLimits,
    }),
    action: "issue:approve",
    resource: issueResource,
    async handler(context, { key, pack_digest: digest, ...request }) {
      const { db } = context;
      // While GitHub is away, what the last poll saw has to do.
      await refreshIssue(context, key).catch((error) => {
        if (!(error instanceof UserError)) throw error;
      });
      const issue = await findIssue(db, key);
      const scope = await findScope(db, issue);
      if (!scope) {
        throw new ApiError(409, `the issue is ${issue.status}, and has no pack to approve`);
      }
      const { owner } = issue;
      await authorize(context, "scope:approve", { type: "scope", id: scope.id, owner });
      await checkRun(context, issue, scope.pack_digest, request);
      return shown(await approve(context, issue, digest, request));
    },
    // It takes a person, so no agent is offered it as a tool.
    command: { name: "approve", args: ["key", "pack_digest"], mcp: false, text: issueLine },
  }),
];
