// What a person may ask of an issue. The request is stored, and a chore acts on it.

import * as z from "zod";
import { authorize } from "../../../access/auth/authorize.ts";
import type { Action } from "../../../base/auth_types.ts";
import type { Context } from "../../../base/context.ts";
import { ApiError } from "../../../base/errors.ts";
import { operation } from "../operation.ts";
import { changingState } from "../../../runs/store.ts";
import { sql } from "../../../base/store/sql.ts";
import { findIssue, type IssueRow, move, UNRANKED } from "../../../pipeline/issues.ts";
import { checkRun } from "../../../pipeline/launch.ts";
import { dropTurn, NOT_PARKED, park, unparked } from "../../../pipeline/parking.ts";
import { findScope } from "../../../pipeline/scopes.ts";
import { pipelineSettings } from "../../../pipeline/settings.ts";
import { type Issue, ISSUE_STATUSES, type IssueStatus } from "../../../pipeline/types.ts";
import { byKey, issueLine, issueResource, runLimits, shown } from "./support.ts";

const sentence = z.string().trim().min(1).max(1000);

function action<const Verb extends string>(verb: Verb, action: Action) {
  return {
    name: `${verb}_issue`,
    route: `POST /issues/{key}/${verb}` as const,
    action,
    resource: issueResource,
    command: { name: verb, text: issueLine },
  };
}

function requireStatus({ status }: IssueRow, verb: string, from: readonly IssueStatus[]): void {
  if (!from.includes(status)) throw new ApiError(409, `cannot ${verb} an issue that is ${status}`);
}

/** The issue cannot change between being read and being moved. */
async function change(
  context: Context,
  key: string,
  work: (issue: IssueRow, actor: string) => Promise<IssueRow | undefined>,
): Promise<Issue> {
  const { db, caller: { actor } } = context;
  return shown(await changingState(context, async () => work(await findIssue(db, key), actor)));
}

function allBut(...statuses: IssueStatus[]): IssueStatus[] {
  return ISSUE_STATUSES.filter((status) => !statuses.includes(status));
}

export const actions = [
  operation({
    ...action("park", "issue:update"),
    summary: "Set an issue aside until someone unparks it, and end its turn or run",
    input: byKey.extend({ reason: sentence.describe("why") }),
    handler: (context, { key, reason }) =>
      change(context, key, (issue, person) => {
        requireStatus(issue, "park", allBut("done"));
        return park(context, issue, reason, { person });
      }),
  }),
  operation({
    ...action("unpark", "issue:update"),
    summary: "Put a parked issue back where it was; one that was running runs again",
    input: byKey,
    async handler(context, { key }) {
      const issue = await findIssue(context.db, key);
      requireStatus(issue, "unpark", ["parked"]);
      if (issue.parked_from === "running") {
        await authorize(context, "issue:launch", { type: "issue", id: key, owner: issue.owner });
      }
      const { actor } = context.caller;
      const { parked_from, tier } = issue;
      // The verdict that parked it would leave it with no next step.
      const again = parked_from === "new" && (tier === "N" || tier === "stale") && UNRANKED;
      return shown(await move(context, issue, { ...unparked(issue, actor), ...again }, { actor }));
    },
  }),
  operation({
    ...action("bump", "issue:update"),
    summary: "Set an issue's priority; the highest goes first",
    input: byKey.extend({ priority: z.int().min(-1e6).max(1e6).describe("0 is the usual") }),
    handler: (context, { key, priority }) =>
      change(
        context,
        key,
        (issue, actor) =>
          move(context, issue, { priority }, { actor, note: `priority ${priority}` }),
      ),
  }),
  operation({
    ...action("rerank", "issue:update"),
    summary: "Rank an issue again, whether or not the autopilot is on",
    input: byKey,
    handler: (context, { key }) =>
      change(context, key, async (issue, actor) => {
        if (issue.kind === "scenario") throw new ApiError(409, "a scenario is not ranked");
        const { status, parked_from } = issue;
        requireStatus(issue, "rerank", parked_from === "new" ? [status] : ["new"]);
        if (issue.requested === "rank" && issue.turn_id) return issue;
        await dropTurn(context, issue);
        return await move(context, issue, {
          ...NOT_PARKED,
          ...UNRANKED,
          status: "new",
          turn_id: null,
          requested: "rank",
          requested_by: actor,
          request: {},
        }, { actor, note: "asked for a new ranking" });
      }),
  }),
  operation({
    ...action("scope", "issue:launch"),
    summary: "Draft a pack now, in place of any earlier one; it needs its own approval",
    input: byKey,
    async handler(context, { key }) {
      const { access, caller } = context;
      if (!pipelineSettings(context).executors.scope) {
        throw new ApiError(409, "CONTROLLER_SCOPE_EXECUTOR is disabled");
      }
      const { allowed } = await access.decide(caller, "platform:update", { type: "platform" });
      return await change(context, key, async (issue, actor) => {
        requireStatus(issue, "scope", allBut("running"));
        if (await isBeingScoped(context, issue)) return issue;
        await dropTurn(context, issue);
        return await move(context, issue, {
          ...NOT_PARKED,
          status: "new",
          turn_id: null,
          scope_id: null,
          requested: "scope",
          requested_by: actor,
          request: { skips: allowed ? "ceilings" : "counts" },
        }, { actor, note: "asked for a scope now" });
      });
    },
  }),
  operation({
    ...action("redispatch", "issue:launch"),
    summary: "Run the approved pack again, with the review comments of its pull requests",
    input: byKey.extend({ justification: sentence.describe("why"), ...runLimits }),
    async handler(context, { key, justification: note, ...limits }) {
      const { db, caller: { actor } } = context;
      const issue = await findIssue(db, key);
      requireStatus(issue, "redispatch", ["done", "pr-open"]);
      const scope = await findScope(db, issue);
      if (!scope) throw new ApiError(409, "the issue has no pack to run; scope it first");
      // What the approver chose holds until someone chooses otherwise.
      const request = { ...issue.request, ...limits };
      await checkRun(context, issue, scope.pack_digest, request);
      const asked = { requested: "run", requested_by: actor, request } as const;
      const fields = { ...NOT_PARKED, ...asked, status: "running" } as const;
      return shown(await move(context, issue, fields, { actor, note }));
    },
  }),
];

/** Then asking again must not throw away what that turn has cost. */
async function isBeingScoped({ db }: Context, { turn_id }: IssueRow): Promise<boolean> {
  return Boolean(await db.row(sql`select from turns where id = ${turn_id} and kind = 'scope'`));
}
