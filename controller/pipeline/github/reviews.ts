// The pull requests that an issue's runs opened.

import { type Feedback, readFeedback } from "../../../engine/remote/github/feedback.ts";
import { parseItem } from "../../../engine/remote/github/names.ts";
import { plural } from "../../../engine/base/text/format.ts";
import type { Controller } from "../../base/context.ts";
import { sql } from "../../base/store/sql.ts";
import { findRun } from "../../runs/store.ts";
import { autopilotToday } from "../autopilot.ts";
import { pipelineSettings } from "../settings.ts";
import { explain, type IssueRow, move } from "../issues.ts";
import { connectGitHub } from "./logins.ts";
import { NOT_PARKED, park } from "../parking.ts";

const MOST_COMMENTS = 50;

/** The latest from the repository's members. A run starts afresh, so it gets the old ones too. */
export async function reviewComments(controller: Controller, urls: string[]): Promise<Feedback[]> {
  const comments: Feedback[] = [];
  for (const url of urls) {
    const pull = parseItem(url, controller.config.env);
    comments.push(...await readFeedback(await connectGitHub(controller, "publish"), pull));
  }
  return comments.sort((a, b) => a.at - b.at).slice(-MOST_COMMENTS);
}

/** Those that the issue's latest run was not given. An approval asks for nothing. */
async function unheardComments(
  controller: Controller,
  { run_id }: IssueRow,
  urls: string[],
): Promise<Feedback[]> {
  const { db } = controller;
  const comments = (await reviewComments(controller, urls)).filter(({ approves }) => !approves);
  const { evidence_expired, created_at } = await findRun(db, run_id!);
  if (evidence_expired) return comments.filter(({ at }) => at > Date.parse(created_at));
  const given = await db.rows<{ input: { text?: string } }>(
    sql`select input from run_inputs where run_id = ${run_id}`,
  );
  return comments.filter(({ text }) => !given.some(({ input }) => input.text === text));
}

/** New comments on the open pull requests run the approved pack again, under the same ceilings. */
async function followUp(
  controller: Controller,
  issue: IssueRow,
  { open, merged }: { open: string[]; merged?: string },
): Promise<void> {
  const unheard = issue.run_id ? await unheardComments(controller, issue, open) : [];
  if (unheard.length === 0) return await explain(controller.db, issue, null);
  const comments = plural(unheard.length, "review comment");
  const obstacle = merged
    ? `${merged} was merged`
    : await obstacleToFollowUp(controller, issue, unheard.at(-1)!);
  if (obstacle) {
    return await explain(
      controller.db,
      issue,
      `${comments} to pass on: ${obstacle}; redispatch it`,
    );
  }
  const actor = `github:${unheard.at(-1)!.author}`;
  const fields = {
    ...NOT_PARKED,
    status: "running",
    requested: "run",
    requested_by: actor,
  } as const;
  await move(controller, issue, fields, { actor, note: `a follow-up for ${comments}` });
}

async function obstacleToFollowUp(
  controller: Controller,
  { key, repo, closed_upstream }: IssueRow,
  latest: Feedback,
): Promise<string | undefined> {
  const { db } = controller;
  const isOld = await db.row(sql`
    select from migrations
    where name = '014_triggers' and applied_at > ${new Date(latest.at).toISOString()}`);
  if (isOld) return "written before comments started runs here";
  if (closed_upstream) return "the issue is closed";
  if (!(await autopilotToday(controller)).enabled) return "the autopilot is off";
  if (await db.row(sql`select from repos where id = ${repo} and paused`)) {
    return `${repo} is paused`;
  }
  const earlier = await db.rows(sql`
    select from events
    where key = ${key} and "from" = 'pr-open' and "to" = 'running' and actor like 'github:%'`);
  const { maxFollowUps } = pipelineSettings(controller);
  if (earlier.length >= maxFollowUps) return `the cap on an issue's follow-ups is ${maxFollowUps}`;
}

/** An issue is done once none of its pull requests is open; a parked one, once one was merged too. */
export async function followPulls(controller: Controller, issue: IssueRow): Promise<void> {
  const github = await connectGitHub(controller, "publish");
  const pulls: Awaited<ReturnType<typeof github.rest.pulls.get>>["data"][] = [];
  for (const url of issue.pull_requests) {
    const { owner, repo, number } = parseItem(url, controller.config.env);
    pulls.push((await github.rest.pulls.get({ owner, repo, pull_number: number })).data);
  }
  const isParked = issue.status === "parked";
  const open = issue.pull_requests.filter((_, at) => pulls[at].state === "open");
  const merged = pulls.find(({ merged, base, head }) => merged && base.ref !== `${head.ref}-base`);
  if (open.length > 0) {
    if (!isParked) await followUp(controller, issue, { open, merged: merged?.html_url });
    return;
  }
  const stranded = !merged && pulls.find(({ merged }) => merged);
  if (isParked && !merged) return;
  if (stranded) {
    const { html_url, base } = stranded;
    const fix = "open a pull request from that branch";
    return void await park(
      controller,
      issue,
      `${html_url} was merged only into ${base.ref}; ${fix}`,
    );
  }
  const reason = merged ? `${merged.html_url} was merged` : "its pull requests were closed";
  await move(controller, issue, { ...NOT_PARKED, status: "done", reason });
}
