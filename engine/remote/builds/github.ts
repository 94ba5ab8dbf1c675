// Builds by dispatching a GitHub Actions workflow.

import { Buffer } from "node:buffer";
import { UserError } from "../../../dsl/errors.ts";
import { awaitRun, dispatchWorkflow, locateWorkflow, withToken } from "../github/actions.ts";
import { openGitHub } from "../github/client.ts";
import type { Build, BuildOptions } from "./types.ts";
import { type GitHubBuild, inputProblems } from "./workflow_inputs.ts";

const USER = "a github-actions build";

export async function checkWorkflow(
  target: GitHubBuild,
  options: BuildOptions,
  isId = (value: string): boolean => /\{\{\s*correlation_id\s*\}\}/.test(value),
): Promise<void> {
  if (target.outputs.digest !== "registry-tag") {
    throw new UserError('reading the digest from an artifact is not supported; use "registry-tag"');
  }
  const github = openGitHub(await withToken(options.env, USER), options);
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
  const env = await withToken(build.env, USER);
  await checkWorkflow(target, { ...build, env }, (value) => value.includes(build.id));
  const github = openGitHub(env, build);
  const { owner, repo } = locateWorkflow(target);
  const run_id = await dispatchWorkflow(github, locateWorkflow(target), {
    ...target,
    marker: target.outputs.correlation === "run-name" ? build.id : undefined,
    advice: `any could be this build's; use outputs.correlation = "run-name"`,
    note: build.note,
    signal: build.signal,
  });
  const run = { owner, repo, run_id };
  try {
    const { conclusion, html_url } = await awaitRun(github, run, build);
    if (conclusion !== "success") throw new UserError(`${html_url} ended in ${conclusion}`);
  } catch (error) {
    if (build.signal.aborted) {
      await openGitHub(env, { maxWaitMs: 0 }).rest.actions.cancelWorkflowRun(run)
        .catch(() => build.note(`could not cancel the run ${run.run_id}`));
    }
    throw error;
  }
}
