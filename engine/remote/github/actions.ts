// Starts a GitHub Actions workflow and follows its run, for builds and for calls.

import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../../dsl/errors.ts";
import type { Env } from "../../base/env.ts";
import { githubToken } from "../../base/github_token.ts";
import { Processes } from "../../base/process/mod.ts";
import { type GitHub, openGitHub } from "./client.ts";

const FIRST_POLL_MS = 250;
const LONGEST_POLL_MS = 15_000;

type Workflow = Record<"owner" | "repo" | "workflow_id", string>;

export function locateWorkflow(target: { repo: string; workflow: string }): Workflow {
  const [owner, repo] = target.repo.split("/");
  return { owner, repo, workflow_id: target.workflow.replace(".github/workflows/", "") };
}

interface Dispatch {
  ref: string;
  inputs: Record<string, string>;
  /** Text that the run's title will hold. Without it, the run is the one new run. */
  marker?: string;
  /** What to do if that is ambiguous. */
  advice: string;
  note(message: string): void;
  signal: AbortSignal;
}

/** Returns the id of the run, which appears a little after the dispatch. */
export async function dispatchWorkflow(
  github: GitHub,
  workflow: Workflow,
  { ref, inputs, marker, advice, note, signal }: Dispatch,
): Promise<number> {
  const { owner, repo, workflow_id } = workflow;
  const recentRuns = async () => {
    const query = { ...workflow, event: "workflow_dispatch", per_page: 100 };
    return (await github.rest.actions.listWorkflowRuns(query)).data.workflow_runs;
  };
  const newestBefore = Math.max(0, ...(await recentRuns()).map(({ id }) => id));
  await github.rest.actions.createWorkflowDispatch({ ...workflow, ref, inputs });
  note(`dispatched ${workflow_id} in ${owner}/${repo}; waiting for its run`);
  return poll(async () => {
    const runs = (await recentRuns()).filter(({ id, display_title }) =>
      marker ? display_title.includes(marker) : id > newestBefore
    );
    if (runs.length <= 1) return runs[0]?.id;
    throw new UserError(`${runs.length} runs of ${workflow_id} started together, and ${advice}`);
  }, signal);
}

interface Following extends Pick<Dispatch, "note" | "signal"> {
  env: Env;
  onCancelled?(): void;
}

/** If `signal` aborts, the run is cancelled before that is thrown. */
export async function awaitRun(
  github: GitHub,
  run: { owner: string; repo: string; run_id: number },
  { env, note, signal, onCancelled }: Following,
): Promise<{ conclusion: string | null; html_url: string }> {
  let shown: string | null = null;
  try {
    return await poll(async () => {
      const { data } = await github.rest.actions.getWorkflowRun(run);
      if (data.status !== shown) note(`${data.html_url} is ${shown = data.status}`);
      return data.status === "completed" ? data : undefined;
    }, signal);
  } catch (error) {
    if (!signal.aborted) throw error;
    await openGitHub(env, { maxWaitMs: 0 }).rest.actions.cancelWorkflowRun(run)
      .then(onCancelled, () => note(`could not cancel the run ${run.run_id}`));
    throw error;
  }
}

async function poll<T>(look: () => Promise<T | undefined>, signal: AbortSignal): Promise<T> {
  for (let pauseMs = FIRST_POLL_MS;; pauseMs = Math.min(pauseMs * 1.5, LONGEST_POLL_MS)) {
    const found = await look();
    if (found !== undefined) return found;
    await sleep(pauseMs, undefined, { signal });
  }
}

/** `env` with a token, if need be from `gh`. `user` says what needs it. */
export async function withToken(env: Env, user: string): Promise<Env> {
  if (githubToken(env)) return env;
  const { code, stdout } = await new Processes({ env }).run(["gh", "auth", "token"], {
    cwd: ".",
    timeoutMs: 30_000,
  });
  if (code !== 0) throw new UserError(`${user} needs GITHUB_TOKEN, or \`gh auth login\``);
  return { ...env, GITHUB_TOKEN: stdout.trim() };
}
