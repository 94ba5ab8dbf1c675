import * as z from "zod";
import { plural } from "../../../../engine/base/text/format.ts";
import { audit } from "../../../access/audit.ts";
import { authorize } from "../../../access/auth/authorize.ts";
import { ApiError, notFound } from "../../../base/errors.ts";
import { operation } from "../operation.ts";
import { pageText, paging, readPage, stored } from "../support.ts";
import { changingState } from "../../../runs/store.ts";
import { assignments, raw, sql, values } from "../../../base/store/sql.ts";
import { POLL_TOPIC } from "../../../pipeline/chores.ts";
import { move, readIssues } from "../../../pipeline/issues.ts";
import { MAX_FAILURES, unparked } from "../../../pipeline/parking.ts";
import { pipelineSettings } from "../../../pipeline/settings.ts";
import type { Repo } from "../../../pipeline/types.ts";
import { chooseOwner, ownerInput, repoInput } from "./support.ts";

const COLUMNS = raw("id, owner, paused, label, pr_repo, polled_at, error, created_at");

const resource = stored("repo");
const byId = z.strictObject({ id: repoInput });
const label = z.string().trim().min(1).max(100).describe("import only the issues with this label");
const pr_repo = repoInput.describe("where its runs open their pull requests, as owner/name");

function text({ id, paused, pr_repo }: Repo): string {
  const pulls = pr_repo ? `its pull requests go to ${pr_repo}` : "it has no pr_repo";
  return `${id} is ${paused ? "paused" : "watched"}; ${pulls}`;
}

export const repos = [
  operation({
    name: "list_repos",
    summary: "List the watched repositories",
    route: "GET /repos",
    input: z.strictObject(paging),
    action: "repo:list",
    async handler({ db, access, caller }, input) {
      const where = [await access.visible(caller, "repo")];
      return readPage<Repo>(db, { select: sql`select ${COLUMNS} from repos`, where }, input);
    },
    command: {
      name: "repos",
      text: pageText<Repo>(
        ["REPO", "OWNER", "LABEL", "PULL REQUESTS", "POLLED", "ERROR"],
        (r) => [r.id, r.owner, r.label, r.pr_repo, r.paused ? "paused" : r.polled_at, r.error],
      ),
    },
  }),
  operation({
    name: "watch_repo",
    summary: "Import a repository's open issues, and follow them",
    route: "POST /repos",
    status: 201,
    input: byId.extend({ label: label.optional(), pr_repo: pr_repo.optional(), owner: ownerInput }),
    action: "repo:create",
    async handler(context, { owner: named, ...fields }) {
      const { db, changes } = context;
      const { id } = fields;
      const owner = await chooseOwner(context, "repo", named);
      const watched = await db.transaction(async () => {
        const after = await db.row<Repo>(sql`
          insert into repos ${values({ ...fields, owner })}
          on conflict do nothing returning ${COLUMNS}`);
        if (!after) throw new ApiError(409, `${id} is watched already`);
        // They are left from an earlier watch.
        await db.rows(sql`
          with taken as (
            update issues set owner = ${owner} where repo = ${id} and kind = 'github' returning id)
          update events set owner = ${owner} where key in (select id from taken)`);
        await audit(context, {
          action: "repo:create",
          resource: { type: "repo", id, owner },
          after,
        });
        return after;
      });
      changes.notify(POLL_TOPIC);
      return watched;
    },
    command: { name: "repo-watch", args: ["id"], text },
  }),
  operation({
    name: "update_repo",
    summary: "Pause, resume or change a watched repository; what is left out stays",
    route: "PUT /repos/{id}",
    input: byId.extend({
      paused: z.boolean().optional().describe("no import, and no turn unless a person asks"),
      label: label.nullish(),
      pr_repo: pr_repo.nullish(),
    }),
    action: "repo:update",
    async handler(context, { id, ...after }) {
      const { db, changes } = context;
      const repo = await resource(context, { id });
      const before = await db.row<Repo>(sql`select ${COLUMNS} from repos where id = ${id}`);
      // The controller's own token pushes there, so this takes what watching takes.
      if (after.pr_repo && after.pr_repo !== before?.pr_repo) {
        await authorize(context, "repo:update", { ...repo, hostCode: true });
      }
      const set = assignments({
        id,
        ...after,
        ...after.label !== undefined && { seen_until: null },
      });
      const updated = await db.transaction(async () => {
        await audit(context, { action: "repo:update", resource: repo, before, after });
        return db.row<Repo>(sql`update repos set ${set} where id = ${id} returning ${COLUMNS}`);
      });
      if (!updated) throw notFound("repo", id);
      changes.notify(POLL_TOPIC);
      return updated;
    },
    command: { name: "repo-update", text },
  }),
  operation({
    name: "unpark_repo",
    summary: "Unpark a repository's open issues that were parked for failing five times",
    route: "POST /repos/{id}/unpark",
    input: byId,
    action: "repo:update",
    async handler(context, { id }) {
      const { actor } = context.caller;
      const { owner } = await resource(context, { id });
      // Starting a run again takes the right to launch that issue.
      const failed = sql`repo = ${id} and owner = ${owner} and parked_by = 'machine'
        and failures >= ${MAX_FAILURES} and parked_from <> 'running' and not closed_upstream`;
      return await changingState(context, async () => {
        const issues = await readIssues(context.db, failed);
        for (const issue of issues) await move(context, issue, unparked(issue, actor), { actor });
        return { unparked: issues.map(({ key }) => key) };
      });
    },
    command: {
      name: "repo-unpark",
      text: ({ unparked }) => `unparked ${plural(unparked.length, "issue")}`,
    },
  }),
  operation({
    name: "unwatch_repo",
    summary: "Stop watching a repository; its issues stay",
    route: "DELETE /repos/{id}",
    input: byId,
    action: "repo:delete",
    async handler(context, { id }) {
      if (pipelineSettings(context).watchedRepos.includes(id)) {
        throw new ApiError(
          409,
          `${id} is in CONTROLLER_WATCHED_REPOS; remove it there, or pause it`,
        );
      }
      await context.db.transaction(async () => {
        await audit(context, { action: "repo:delete", resource: await resource(context, { id }) });
        await context.db.rows(sql`delete from repos where id = ${id}`);
      });
      return { id };
    },
    command: { name: "repo-unwatch", text: ({ id }) => `no longer watching ${id}` },
  }),
];
