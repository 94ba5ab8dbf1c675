// Opening a pull request at most once, and pushing its branches.

import { UserError } from "../../../dsl/errors.ts";
import type { Env } from "../../base/env.ts";
import { Processes } from "../../base/process/mod.ts";
import { git } from "../../base/git.ts";
import { type GitHub, GitHubError } from "./client.ts";
import { parseRepo, type Repo } from "./names.ts";
import { githubGitEnv } from "../../base/github_token.ts";

export interface Pull {
  number: number;
  html_url: string;
  state: string;
}

export interface Draft {
  head: string;
  base: string;
  title: string;
  body: string;
}

/** A branch that ends at the commit `head`, and has its own commits after `base`. */
export interface Proposal extends Pick<Draft, "head" | "base" | "title" | "body"> {
  branch: string;
  gitDir: string;
  lfs: boolean;
  /** Those that it may be opened on, given the repository's default. */
  targets(usual: string): string[];
}

/** Pushes it, and opens its draft unless it has one. If no target fits, `base` is pushed too. */
export async function publishBranch(
  github: GitHub,
  slug: string,
  { branch, head, base, gitDir, lfs, targets, ...text }: Proposal,
  options: { env: Env; signal: AbortSignal; note?(message: string): void },
): Promise<{ repo: Repo; pull: Pull; isNew: boolean }> {
  const { data: remote } = await github.rest.repos.get({ ...parseRepo(slug) });
  // A repository that was renamed answers under its new name.
  const repo = parseRepo(remote.full_name);
  const open = await findPull(github, repo, branch);
  if (open?.state === "closed") throw new UserError(`${open.html_url} has been closed`);
  const branches = targets(remote.default_branch);
  const onto = open ? undefined : await branchFor(github, repo, { base, branches });
  const pinned = !open && !onto && `${branch}-base`;
  if (pinned) {
    options.note?.(`no branch of ${slug} has ${base.slice(0, 8)}, so it is pushed as ${pinned}`);
  }
  const commits = { [branch]: head, ...pinned && { [pinned]: base } };
  await pushBranches({ gitDir, url: remote.clone_url, lfs }, commits, options);
  const pull = open ??
    await openDraft(github, repo, { ...text, head: branch, base: pinned || onto! });
  return { repo, pull, isNew: !open };
}

/** The pull request from a branch, whether it is open or closed. */
export async function findPull(
  github: GitHub,
  repo: Repo,
  branch: string,
): Promise<Pull | undefined> {
  const head = `${repo.owner}:${branch}`;
  const { data } = await github.rest.pulls.list({ ...repo, head, state: "all" });
  // GitHub ignores a filter that it cannot read.
  return data.find((pull) => pull.head.ref === branch);
}

/** The first of these branches on which a pull request from `base` would show only its own commits. */
export async function branchFor(
  github: GitHub,
  repo: Repo,
  { base, branches }: { base: string; branches: (string | undefined)[] },
): Promise<string | undefined> {
  for (const branch of branches) {
    if (!branch) continue;
    try {
      const { commit } = (await github.rest.repos.getBranch({ ...repo, branch })).data;
      const compared = { ...repo, basehead: `${base}...${commit.sha}`, per_page: 1 };
      const { status } = (await github.rest.repos.compareCommitsWithBasehead(compared)).data;
      // A fork's branch may only be behind, and merging then brings it up to date too.
      if (status !== "diverged") return branch;
    } catch (error) {
      if (!(error instanceof GitHubError) || error.status !== 404) throw error;
    }
  }
}

/** A request whose answer was lost may have worked, so a failure is followed by a look. */
export async function openDraft(github: GitHub, repo: Repo, draft: Draft): Promise<Pull> {
  for (let attempt = 1;; attempt++) {
    try {
      return (await github.rest.pulls.create({ ...repo, ...draft, draft: true })).data;
    } catch (error) {
      if (!(error instanceof GitHubError)) throw error;
      const opened = await findPull(github, repo, draft.head);
      if (opened) return opened;
      if (attempt === 2 || (error.status > 0 && error.status < 500)) throw error;
    }
  }
}

/** Never forces. The token travels in Git's environment, and only to the API's own host. */
export async function pushBranches(
  { gitDir, url, lfs }: { gitDir: string; url: string; lfs?: boolean },
  commits: Record<string, string>,
  { env, signal }: { env: Record<string, string>; signal: AbortSignal },
): Promise<void> {
  const refs = Object.entries(commits).map(([branch, id]) => `${id}:refs/heads/${branch}`);
  const options = {
    cwd: gitDir,
    processes: new Processes({ env }),
    env: githubGitEnv(env, "publish"),
    signal,
  };
  if (lfs) {
    // What the hook of Git LFS would do. Data that was never downloaded is not ours to send.
    const settings = [
      "lfs.allowincompletepush=true",
      "core.bare=true",
      // In place of --git-dir, with which Git LFS takes our own store for a file:// remote's.
      "safe.bareRepository=all",
      `remote.publish.url=${url}`,
    ];
    const args = ["lfs", "push", "publish", ...Object.values(commits)];
    await git([...settings.flatMap((it) => ["-c", it]), ...args], options);
  }
  await git(["--git-dir", gitDir, "push", "--quiet", "--no-signed", "--", url, ...refs], options);
}
