// Builds by dispatching a GitHub Actions workflow.

import { Buffer } from "node:buffer";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../../dsl/errors.ts";
import type { Env } from "../../base/env.ts";
import { type GitHub, openGitHub } from "../github/client.ts";
import { githubToken } from "../../base/github_token.ts";
import { Processes } from "../../base/process/mod.ts";
import type { Build, BuildOptions } from "./types.ts";
import { type GitHubBuild, inputProblems } from "./workflow_inputs.ts";

const FIRST_POLL_MS = 250;
const LONGEST_POLL_MS = 15_000;

export async function checkWorkflow(
  target: GitHubBuild,
  options: BuildOptions,
  isId = (value: string): boolean => /\{\{\s*correlation_id\s*\}\}/.test(value),
): Promise<void> {
  if (target.outputs.digest !== "registry-tag") {
    throw new UserError('reading the digest from an artifact is not supported; use "registry-tag"');
  }
  const github = openGitHub(await withToken(options.env), options);
  const { path } = (await github.rest.actions.getWorkflow(locateWorkflow(target))).data;
  const { owner, repo } = locateWorkflow(target);
  const { data } = await github.rest.repos.getContent({ owner, repo, path, ref: target.ref });
  const yaml = Buffer.from("content" in data ? data.content : "", "base64").toString();
  const problems = inputProblems(yaml, target, isId);
  if (problems.length > 0) {
    throw new UserError(
      [`${path} in ${target.repo} does not fit the build:`, ...problems].join("\n  "),
    );
  }
}

export async function buildOnGitHub(build: Build): Promise<void> {
  const target = build.settings.github!;
  const env = await withToken(build.env);
  await checkWorkflow(target, { ...build, env }, (value) => value.includes(build.id));
  const github = openGitHub(env, build);
  const { owner, repo } = locateWorkflow(target);
  const run = { owner, repo, run_id: await dispatch(github, target, build) };
  let shown: string | null = null;
  try {
    const { conclusion, html_url } = await poll(async () => {
      const { data } = await github.rest.actions.getWorkflowRun(run);
      if (data.status !== shown) build.note(`${data.html_url} is ${shown = data.status}`);
      return data.status === "completed" ? data : undefined;
    }, build.signal);
    if (conclusion !== "success") throw new UserError(`${html_url} ended in ${conclusion}`);
  } catch (error) {
    if (build.signal.aborted) {
      await openGitHub(env, { maxWaitMs: 0 }).rest.actions.cancelWorkflowRun(run)
        .catch(() => build.note(`could not cancel the run ${run.run_id}`));
    }
    throw error;
  }
}

/** Starts the workflow and returns the id of its run, which appears a little later. */
async function dispatch(github: GitHub, target: GitHubBuild, build: Build): Promise<number> {
  const workflow = locateWorkflow(target);
  const recentRuns = async () => {
    const query = { ...workflow, event: "workflow_dispatch", per_page: 100 };
    return (await github.rest.actions.listWorkflowRuns(query)).data.workflow_runs;
  };
  const newestBefore = Math.max(0, ...(await recentRuns()).map(({ id }) => id));
  const { ref, inputs, outputs } = target;
  await github.rest.actions.createWorkflowDispatch({ ...workflow, ref, inputs });
  build.note(`dispatched ${target.workflow} in ${target.repo}; waiting for its run`);
  return poll(async () => {
    const runs = (await recentRuns()).filter(({ id, display_title }) =>
      outputs.correlation === "run-name" ? display_title.includes(build.id) : id > newestBefore
    );
    if (runs.length <= 1) return runs[0]?.id;
    throw new UserError(
      `${runs.length} runs of ${target.workflow} started together, and any could be this build's; ` +
        'use outputs.correlation = "run-name"',
    );
  }, build.signal);
}

async function poll<T>(look: () => Promise<T | undefined>, signal: AbortSignal): Promise<T> {
  for (let pauseMs = FIRST_POLL_MS;; pauseMs = Math.min(pauseMs * 1.5, LONGEST_POLL_MS)) {
    const found = await look();
    if (found !== undefined) return found;
    await sleep(pauseMs, undefined, { signal });
  }
}

function locateWorkflow(target: GitHubBuild): { owner: string; repo: string; workflow_id: string } {
  const [owner, repo] = target.repo.split("/");
  return { owner, repo, workflow_id: target.workflow };
}

async function withToken(env: Env): Promise<Env> {
  if (githubToken(env)) return env;
  const { code, stdout } = await new Processes({ env }).run(["gh", "auth", "token"], {
    cwd: ".",
    timeoutMs: 30_000,
  });
  if (code !== 0) {
    throw new UserError("a github-actions build needs GITHUB_TOKEN, or `gh auth login`");
  }
  return { ...env, GITHUB_TOKEN: stdout.trim() };
}
