// A pull request for a run that has ended. Its branch follows from the result, so asking again
// finds the first one, and after a refusal costs no new run.

import { branchName, publishedRunId } from "../../../engine/lanes/publish/names.ts";
import { prBody, prTitle } from "../../../engine/lanes/publish/pr_text.ts";
import { openGitHub } from "../../../engine/remote/github/client.ts";
import { parseRepo } from "../../../engine/remote/github/names.ts";
import {
  branchFor,
  findPull,
  openDraft,
  pushBranches,
} from "../../../engine/remote/github/pulls.ts";
import type { Context } from "../../base/context.ts";
import { findRun } from "../store.ts";
import { hasEnded, type Run, type RunSummary } from "../types.ts";
import { ApiError, invalid } from "../../base/errors.ts";
import { checkOut, lendsToken, requireForm, type RunResult, runResult } from "./stored.ts";
import { scratchFolder } from "../../catalog/packs/inspect.ts";
import { type Env, filterEnv } from "../../../engine/base/env.ts";
import { TOKEN_VARIABLES } from "../../../engine/base/github_token.ts";
import { bindableSecret } from "../../catalog/secrets/rights.ts";
import { useSecret } from "../../catalog/secrets/registry.ts";
import { codeSpan } from "../../../engine/base/text/markdown.ts";
import { foldRun } from "../evidence/journal.ts";
import type { Database } from "../../base/store/database.ts";
import { json, sql } from "../../base/store/sql.ts";

const PUSH_MS = 10 * 60_000;
const RATE_LIMIT_MS = 5000;

export interface PullRequest {
  repo?: string;
  base?: string;
  secret?: string;
  force?: boolean;
}

export async function openPullRequest(
  context: Context,
  id: string,
  asked: PullRequest,
): Promise<{ url: string }> {
  const run = await findRun(context.db, id);
  if (!hasEnded(run)) throw new ApiError(409, `the run is still ${run.status}`);
  const result = await runResult(context, id);
  const range = requireForm(result, "patch");
  if (result.doubt && !asked.force) {
    throw invalid("force", `${result.doubt}; force it to open one anyway`);
  }
  const slug = asked.repo ?? result.pr_repo;
  if (!slug) throw invalid("repo", "name the repository, as OWNER/REPOSITORY");
  const env = await withToken(context, run, { ...asked, repo: slug });
  const signal = AbortSignal.any([context.signal, AbortSignal.timeout(PUSH_MS)]);
  const github = openGitHub(env, { use: "publish", signal, maxWaitMs: RATE_LIMIT_MS });
  const { data: remote } = await github.rest.repos.get({ ...parseRepo(slug) });
  const repo = parseRepo(remote.full_name);
  const { goal, ...text } = await describe(context, run, result);
  const branch = branchName(goal, range.head);

  let pull = await findPull(github, repo, branch);
  if (pull?.state === "closed") {
    throw new ApiError(409, `${pull.html_url} has been closed; reopen it`);
  }
  if (!pull) {
    const branches = asked.base ? [asked.base] : [result.repo?.ref, remote.default_branch];
    const base = await branchFor(github, repo, { base: range.base, branches });
    if (!base) {
      const tried = branches.filter(Boolean).join(" or ");
      throw invalid(
        "base",
        `${slug} has no branch ${tried} with the commit that the run started from`,
      );
    }
    await using scratch = scratchFolder(context);
    const gitDir = await checkOut(context, id, { dir: scratch.path, range });
    await pushBranches({ gitDir, url: remote.clone_url }, { [branch]: range.head }, {
      env,
      signal,
    });
    pull = await openDraft(github, repo, { head: branch, base, ...text });
  }
  await remember(context.db, id, { url: pull.html_url, repo: slug, name: "", branch });
  return { url: pull.html_url };
}

async function withToken(context: Context, run: Run, { repo, secret }: PullRequest): Promise<Env> {
  const { env } = context.config;
  const withoutTokens = filterEnv(env, (name) => !TOKEN_VARIABLES.includes(name));
  if (secret !== undefined) {
    const { id } = await bindableSecret(context, secret);
    const token = await useSecret(context, id, `used to open a pull request in ${repo}`);
    return { ...withoutTokens, GITHUB_TOKEN: token };
  }
  if (await lendsToken(context, run, repo)) return env;
  throw invalid("secret", `name a secret with a GitHub token that may push to ${repo}`);
}

async function describe({ db, url }: Context, run: Run, { warnings }: RunResult) {
  const link = `${url}/runs/${run.id}`;
  const notes = warnings.map((warning) => `\n\nNote: ${codeSpan(warning)}`).join("");
  const state = await foldRun(db, run.id);
  if (!state.loop.best) {
    const goal = run.playbook ?? "run";
    const body = `These are the commits of the Crucible run ${link}.${notes}\n`;
    return { goal, title: `${goal}: the result of run ${run.id}`, body };
  }
  const facts = { state, link, runId: publishedRunId(state), issue: run.options.issue };
  const alone = { siblings: [], unpublished: [], embeds: [], leftOut: [], inherited: false };
  const body = prBody({ ...facts, ...alone }) + notes;
  return { goal: state.loop.settings!.goal, title: prTitle(state, ""), body };
}

function remember(db: Database, id: string, link: RunSummary["pr_links"][number]): Promise<void> {
  return db.exclusively(`summary:${id}`, async () => {
    const { summary } = (await db.row<{ summary: RunSummary }>(
      sql`select summary from runs where id = ${id}`,
    ))!;
    const pr_links = [...summary.pr_links.filter(({ url }) => url !== link.url), link];
    await db.rows(
      sql`update runs set summary = ${json({ ...summary, pr_links })} where id = ${id}`,
    );
  });
}
