// From an approval to a queued run, and from the run's end to the issue's next status.

import { plural } from "../../engine/base/text/format.ts";
import type { Context, Controller } from "../base/context.ts";
import { ApiError } from "../base/errors.ts";
import { foldRun } from "../runs/evidence/journal.ts";
import { type CheckedLaunch, checkLaunch } from "../runs/check_launch.ts";
import { enqueue } from "../runs/launch.ts";
import { changingState, findRun } from "../runs/store.ts";
import { runDetail } from "../runs/summary.ts";
import { checkSupplies } from "../runs/supplies.ts";
import { hasEnded } from "../runs/types.ts";
import { sql, values } from "../base/store/sql.ts";
import { checkTeamCeiling } from "../runs/team_ceiling.ts";
import { affordable } from "./autopilot.ts";
import { reviewComments } from "./github/reviews.ts";
import {
  ifUnchanged,
  type IssueRow,
  move,
  NO_FAILURE,
  readIssues,
  type Request,
} from "./issues.ts";
import { NOT_PARKED, onBehalfOf, park } from "./parking.ts";
import { findScope } from "./scopes.ts";
import { pipelineSettings } from "./settings.ts";
import type { ApprovalDetail } from "./types.ts";

export async function runSettings(
  controller: Controller,
  { owner, repo }: IssueRow,
  request: Request,
): Promise<ApprovalDetail["run"]> {
  const { db, config } = controller;
  const { iterations, prRepos } = pipelineSettings(controller);
  const watched = await db.row<{ pr_repo: string | null }>(
    sql`select pr_repo from repos where id = ${repo}`,
  );
  return {
    max_cost: request.max_cost ?? await affordable(controller, owner, config.loopCaps.maxCost),
    iterations: request.iterations ?? iterations,
    pr_repo: watched?.pr_repo ?? prRepos.get(repo) ?? null,
  };
}

/** Throws a 422 with whatever would keep this pack from running for the issue. */
export async function checkRun(
  controller: Controller,
  issue: IssueRow,
  digest: string,
  request: Request,
): Promise<CheckedLaunch> {
  const { key, owner, repo } = issue;
  const { pr_repo, ...limits } = await runSettings(controller, issue, request);
  const checked = await checkLaunch(controller, digest, limits);
  Object.assign(checked.options, { issue: key, repo, prRepo: pr_repo ?? undefined });
  await checkTeamCeiling(controller.db, { owner, max_cost: checked.max_cost });
  await checkSupplies(onBehalfOf(controller, owner), { ...checked, owner, playbook: null });
  return checked;
}

/** The run and the issue's move are one transaction, so an approval gives exactly one run. */
export async function launchRun(controller: Controller, issue: IssueRow): Promise<void> {
  const { db } = controller;
  const scope = await findScope(db, issue);
  if (!scope?.approved_by) return void await park(controller, issue, "its pack is not approved");
  // A run that was cancelled may still open a pull request on its way out.
  if (issue.run_id && !hasEnded(await findRun(db, issue.run_id))) return;
  try {
    const checked = await checkRun(controller, issue, scope.pack_digest, issue.request);
    const pull_requests = await allPullRequests(controller, issue);
    const comments = await reviewComments(controller, pull_requests);
    await ifUnchanged(controller, issue, async ({ owner, requested_by }) => {
      const provenance = { owner, playbook: null, origin: "issue" };
      const { id } = await enqueue(onBehalfOf(controller, requested_by!), checked, provenance);
      for (const { author, text } of comments) {
        const row = { run_id: id, input: { input: "steer", text }, actor: `github:${author}` };
        await db.rows(sql`insert into run_inputs ${values(row)}`);
      }
      const told = comments.length > 0 ? `, with ${plural(comments.length, "review comment")}` : "";
      const fields = { ...NO_FAILURE, requested: null, reason: null, run_id: id, pull_requests };
      return await move(controller, issue, fields, { note: `launched ${id}${told}` });
    });
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 422) throw error;
    await park(controller, issue, `its run cannot start: ${error.message}`);
  }
}

export async function collectRun(controller: Controller, issue: IssueRow): Promise<void> {
  const run = await runDetail(controller.db, issue.run_id!);
  const { id, status, reason, pr_links, options, standing } = run;
  const fields = { pull_requests: await allPullRequests(controller, issue) };
  // One whose epilogue failed has opened its pull request all the same.
  if (status !== "finished" && pr_links.length === 0) {
    const ending = status === "failed" ? `its run failed: ${reason}` : `its run was ${reason}`;
    return void await park(controller, issue, ending, { fields });
  }
  if (pr_links.length > 0) {
    const note = `opened ${pr_links.map(({ url }) => url).join(", ")}`;
    return void await move(controller, issue, { ...fields, status: "pr-open" }, { note });
  }
  if (options.prRepo && standing?.keeps) {
    const { notes } = await foldRun(controller.db, id);
    const why = notes.findLast((note) => note.includes("pull request")) ?? reason;
    const stranded = `the run ${id} kept a gain, and opened no pull request (${why})`;
    return void await park(controller, issue, stranded, { fields });
  }
  const why = options.prRepo ? reason : `no pr_repo is set for ${issue.repo}`;
  await move(controller, issue, {
    ...fields,
    // Those of earlier runs may still be open, which the next poll finds out.
    status: fields.pull_requests.length > 0 ? "pr-open" : "done",
    reason: `its run opened no pull request (${why})`,
  });
}

export async function allPullRequests({ db }: Controller, issue: IssueRow): Promise<string[]> {
  const links = issue.run_id ? (await runDetail(db, issue.run_id)).pr_links : [];
  return [...new Set([...issue.pull_requests, ...links.map(({ url }) => url)])];
}

/** Tells a run's issue, if it has one, of a pull request that was opened after the run's end. */
export function followRunsPull(context: Context, runId: string, url: string): Promise<unknown> {
  const { db, caller: { actor } } = context;
  return changingState(context, async () => {
    const { options } = await findRun(db, runId);
    const [issue] = await readIssues(db, sql`id = ${options.issue}`);
    if (!issue || issue.pull_requests.includes(url)) return;
    const isAtRest = issue.status === "done" || issue.parked_from === "running";
    const fields = {
      pull_requests: [...issue.pull_requests, url],
      ...isAtRest && { ...NOT_PARKED, status: "pr-open" as const },
    };
    return await move(context, issue, fields, { actor, note: `opened ${url}` });
  });
}
