// The pipeline's background work. As with every chore, each pass starts from the database.

import { messageOf, UserError } from "../../dsl/errors.ts";
import { ADMIN_TEAM } from "../base/auth_types.ts";
import type { Controller } from "../base/context.ts";
import { sql, values } from "../base/store/sql.ts";
import type { Extension } from "../dispatch/reconciler/mod.ts";
import { openApprovalPull } from "./github/approval_pull.ts";
import { followApproval } from "./github/consent.ts";
import { discover, type RepoRow } from "./github/discover.ts";
import { issueEnvironment } from "./github/logins.ts";
import { followPulls } from "./github/reviews.ts";
import { explain, readIssues } from "./issues.ts";
import { collectRun, launchRun } from "./launch.ts";
import { attempt } from "./parking.ts";
import { pipelineSettings } from "./settings.ts";
import { admitTurns } from "./turns/admit.ts";
import { tendTurns } from "./turns/job.ts";

export const POLL_TOPIC = "github";

export function pipelineExtension(controller: Controller): Extension {
  const { enabled, cadenceSecs } = pipelineSettings(controller);
  // A turn that was live when the pipeline was switched off is still booked.
  const always = [{ run: tendTurns, everyMs: enabled ? 1000 : 30_000, on: "work" }];
  const chores = !enabled ? always : [
    ...always,
    { run: admitTurns, everyMs: 1000, on: "work" },
    { run: advanceIssues, everyMs: 1000, on: "work" },
    { run: pollGitHub, everyMs: cadenceSecs * 1000, on: POLL_TOPIC },
  ];
  return { chores, contributors: [issueEnvironment] };
}

/** The steps that cost nothing themselves. */
export async function advanceIssues(controller: Controller): Promise<void> {
  const ended = sql`exists (select from runs where id = run_id and ended_at is not null)`;
  const due = await readIssues(
    controller.db,
    sql`(status = 'scoped' or (status = 'running' and (requested = 'run' or ${ended})))
      and not coalesce(retry_at > now(), false) order by priority desc, place`,
  );
  for (const issue of due) {
    const runStep = issue.requested === "run" ? launchRun : collectRun;
    const step = issue.status === "scoped" ? openApprovalPull : runStep;
    await attempt(controller, issue, () => step(controller, issue));
  }
}

/** A look that fails changes nothing, so it counts as no failure of the issue. */
export async function pollGitHub(controller: Controller): Promise<void> {
  const { db } = controller;
  for (const id of pipelineSettings(controller).watchedRepos) {
    await db.rows(
      sql`insert into repos ${values({ id, owner: ADMIN_TEAM })} on conflict do nothing`,
    );
  }
  const repos = await db.rows<RepoRow>(sql`select * from repos where not paused order by id`);
  for (const repo of repos) {
    const error = await catchProblem(controller, discover(controller, repo));
    await db.rows(sql`update repos set polled_at = now(), error = ${error} where id = ${repo.id}`);
  }
  const followed = sql`status in ('awaiting-approval', 'pr-open')
    or (status = 'parked' and json_array_length(pull_requests) > 0)`;
  for (const issue of await readIssues(db, followed)) {
    const follow = issue.status === "awaiting-approval" ? followApproval : followPulls;
    const problem = await catchProblem(controller, follow(controller, issue));
    if (problem && issue.status !== "parked") await explain(db, issue, problem);
  }
}

async function catchProblem({ log, signal }: Controller, look: Promise<void>) {
  try {
    await look;
  } catch (error) {
    if (signal.aborted) return;
    if (error instanceof UserError) return error.message;
    log("error", "cannot poll GitHub; trying again", { error: messageOf(error) });
    return "the poll failed; see the controller's log";
  }
}
