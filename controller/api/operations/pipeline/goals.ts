// Goals of people's own, which the API calls scenarios.

import * as z from "zod";
import { audit } from "../../../access/audit.ts";
import { authorize } from "../../../access/auth/authorize.ts";
import type { Context } from "../../../base/context.ts";
import { ApiError } from "../../../base/errors.ts";
import { newId } from "../../../base/store/ids.ts";
import { sql } from "../../../base/store/sql.ts";
import {
  addIssue,
  findIssue,
  type IssueRow,
  move,
  readIssues,
  textHash,
} from "../../../pipeline/issues.ts";
import { launchInput } from "../../../runs/launch_input.ts";
import { changingState } from "../../../runs/store.ts";
import { operation } from "../operation.ts";
import {
  byKey,
  chooseOwner,
  issueLine,
  issueResource,
  ownerInput,
  repoInput,
  shown,
} from "./support.ts";

const wording = z.strictObject({
  title: z.string().trim().min(1).max(256),
  body: z.string().trim().min(1).max(65_536).describe("what to achieve, and how to tell"),
});

async function findGoal({ db }: Context, key: string): Promise<IssueRow> {
  const issue = await findIssue(db, key);
  if (issue.kind === "scenario") return issue;
  throw new ApiError(409, `${key} belongs to GitHub; edit or close it there`);
}

export const goals = [
  operation({
    name: "create_scenario",
    summary: "Add a goal of your own; it is scoped without being ranked",
    route: "POST /scenarios",
    status: 201,
    input: z.strictObject({
      ...wording.shape,
      affected_repos: z.array(repoInput).min(1).max(20).describe("the first is the one worked on"),
      justification: z.string().max(2000).optional().describe("why, for the issue's history"),
      git_ref: z.string().regex(/^\w[\w./+@-]{0,199}$/, "must be a branch, a tag or a commit")
        .optional().describe("where to start (default: the default branch)"),
      owner: ownerInput,
      idempotency_key: launchInput.shape.idempotency_key,
    }),
    headers: { idempotency_key: "idempotency-key" },
    action: "issue:create",
    async handler(context, input) {
      const { title, affected_repos: [repo, ...others], justification: note, git_ref } = input;
      const { actor } = context.caller;
      const also = others.length > 0 ? `\n\nIt also affects ${others.join(", ")}.` : "";
      const text = { title, body: input.body + also, labels: [] };
      const text_hash = textHash(text);
      const idempotency_key = input.idempotency_key && `${actor} ${input.idempotency_key}`;
      const issue = await addIssue(context, `scenario:${newId()}`, {
        ...text,
        text_hash,
        idempotency_key,
        kind: "scenario",
        repo,
        git_ref,
        requested: "scope",
        requested_by: actor,
        owner: await chooseOwner(context, "issue", input.owner),
      }, { actor, note });
      if (issue) return shown(issue);
      const [earlier] = await readIssues(context.db, sql`idempotency_key = ${idempotency_key}`);
      if (earlier.text_hash === text_hash && earlier.repo === repo) return shown(earlier);
      throw new ApiError(409, `the goal ${earlier.key} was added already, with other text`);
    },
    command: { name: "adopt", args: ["title"], text: issueLine },
  }),
  operation({
    name: "update_scenario",
    summary: "Reword a goal; a pack that was drafted from the old text is marked stale",
    route: "PUT /scenarios/{key}",
    input: wording.partial().extend({
      ...byKey.shape,
      text_hash: z.string().optional().describe("refuse if its text no longer has this hash"),
    }),
    action: "issue:update",
    resource: issueResource,
    async handler(context, { key, text_hash, ...given }) {
      // Its text is what an agent acts on, so this takes the right that adding it took.
      await authorize(context, "issue:create", await issueResource(context, { key }));
      return shown(
        await changingState(context, async () => {
          const goal = await findGoal(context, key);
          if (text_hash !== undefined && text_hash !== goal.text_hash) {
            throw new ApiError(
              409,
              "someone else has changed this goal meanwhile; look at it again",
            );
          }
          const { title = goal.title, body = goal.body } = given;
          const fields = { title, body, text_hash: textHash({ ...goal, title, body }) };
          return await move(context, goal, fields, { actor: context.caller.actor, note: "edited" });
        }),
      );
    },
    command: { name: "goal-update", text: issueLine },
  }),
  operation({
    name: "delete_scenario",
    summary: "Remove a goal with its drafts; its runs and what it cost stay",
    route: "DELETE /scenarios/{key}",
    input: byKey,
    action: "issue:delete",
    resource: issueResource,
    handler: (context, { key }) =>
      changingState(context, async () => {
        const { db } = context;
        const { status, owner, title, body, run_id } = await findGoal(context, key);
        const live = await db.row(sql`
          select from turns where issue = ${key} and holder is not null
          union all select from runs where id = ${run_id} and ended_at is null`);
        if (live || status === "running") {
          throw new ApiError(409, "its turn or run has not ended; park it first");
        }
        await db.rows(sql`delete from turns where issue = ${key}`);
        await db.rows(sql`delete from scopes where issue = ${key}`);
        await db.rows(sql`delete from issues where id = ${key}`);
        const resource = { type: "issue", id: key, owner, name: title } as const;
        await audit(context, { action: "issue:delete", resource, before: { title, body } });
        return { key };
      }),
    command: { name: "goal-delete", text: ({ key }) => `removed ${key}` },
  }),
];
