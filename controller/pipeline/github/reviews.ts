// The pull requests that an issue's runs opened.

import { type Feedback, readFeedback } from "../../../engine/remote/github/feedback.ts";
import { parseItem } from "../../../engine/remote/github/names.ts";
import { plural } from "../../../engine/base/text/format.ts";
import type { Controller } from "../../base/context.ts";
import { sql } from "../../base/store/sql.ts";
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

/** Those that the issue's latest run was not given. */
async function unheardComments(controller: Controller, issue: IssueRow): Promise<Feedback[]> {
  const given = await controller.db.rows<{ input: { text?: string } }>(
    sql`select input from run_inputs where run_id = ${issue.run_id}`,
  );
  const comments = await reviewComments(controller, issue.pull_requests);
  return comments.filter(({ text }) => !given.some(({ input }) => input.text === text));
}

/** An issue is done once none of its pull requests is open; a parked one, once one was merged too. */
export async function followPulls(controller: Controller, issue: IssueRow): Promise<void> {
  const github = await connectGitHub(controller, "publish");
  const pulls = [];
  for (const url of issue.pull_requests) {
    const { owner, repo, number } = parseItem(url, controller.config.env);
    pulls.push((await github.rest.pulls.get({ owner, repo, pull_number: number })).data);
  }
  const isParked = issue.status === "parked";
  if (pulls.some(({ state }) => state === "open")) {
    if (isParked) return;
    const { length } = await unheardComments(controller, issue);
    const waiting = `${plural(length, "review comment")} to pass on: redispatch it`;
    return await explain(controller.db, issue, length > 0 ? waiting : null);
  }
  const merged = pulls.find(({ merged, base, head }) => merged && base.ref !== `${head.ref}-base`);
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
