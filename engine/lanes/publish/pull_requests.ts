// A run's draft pull requests: one for each repository that gained something. The branch is
// journalled before anything is sent, so a resumed run finds its pull request and adds to it.

import { messageOf, UserError } from "../../../dsl/errors.ts";
import { claimOutput } from "../../host/agents/outputs.ts";
import { type GitHub, openGitHub } from "../../remote/github/client.ts";
import { isItemName, type Repo } from "../../remote/github/names.ts";
import { publishBranch } from "../../remote/github/pulls.ts";
import { githubToken } from "../../base/github_token.ts";
import type { PrBranch } from "../../journal/loop_events.ts";
import { type Run, runLink } from "../../runtime/run/mod.ts";
import { type History, readResult } from "../../host/workspace/mod.ts";
import { refuseSecrets } from "../../host/workspace/result/result.ts";
import { artifactText, findArtifacts } from "./artifacts.ts";
import { branchName, publishedRunId } from "./names.ts";
import { prBody, prTitle } from "./pr_text.ts";

interface Publication {
  run: Run;
  github: GitHub;
  /** The workspace held earlier runs' work when this one began. */
  inherited: boolean;
  /** The components that changed. */
  changed: string[];
  signal: AbortSignal;
}

interface Published {
  history: History;
  repo: Repo;
  number: number;
  /** The body it was opened with, if that was just now. */
  body?: string;
}

/** One repository's failure is a note, and does not hold back the others. */
export async function openPullRequests(run: Run, signal: AbortSignal): Promise<void> {
  const { manifest, processes, env, note, journal: { state: { start, loop } } } = run;
  if (!githubToken(env, "publish")) {
    throw new UserError("set GITHUB_TOKEN or AUTORESEARCH_PR_TOKEN");
  }
  using result = await readResult(manifest, { processes, head: loop.head });
  const github = openGitHub(env, { use: "publish", note, signal });
  const changed = result.histories.filter(({ commits }) => commits.length > 0)
    .flatMap(({ component }) => component?.name ?? []);
  const publication = { run, github, signal, changed, inherited: start!.base !== result.base };
  const published: Published[] = [];
  for (const history of result.histories) {
    const { component, commits } = history;
    const repo = component ? component.prRepo : manifest.publish.pr_repo ?? loop.settings!.pr_repo;
    if (!repo) continue;
    if (commits.length === 0) {
      if (!component) note("no pull request: the kept commits change no file of the repository");
      continue;
    }
    await publish(publication, history, repo).then(
      (done) => done && published.push(done),
      (error) => note(`the pull request in ${repo} was not published: ${messageOf(error)}`),
    );
  }
  // Only now are all the addresses known that a composite's bodies link to.
  for (const { history, repo, number, body: sent } of published) {
    const body = pullRequestBody(publication, history);
    if (body === sent) continue;
    await github.rest.pulls.update({ ...repo, pull_number: number, body })
      .catch((error) => note(`a pull request's description is out of date: ${messageOf(error)}`));
  }
}

async function publish(
  publication: Publication,
  history: History,
  slug: string,
): Promise<Published | undefined> {
  const { run, run: { journal, env }, github, signal } = publication;
  const { loop } = journal.state;
  const name = history.component?.name ?? "";
  const isOwn = (entry: PrBranch) => entry.name === name && entry.repo === slug;
  // A composite's may still lack its links to the others.
  if (!history.component && loop.prLinks.find(isOwn)?.commit === loop.head) return;

  const branch = loop.prBranches.find(isOwn)?.branch ?? reserve(run, history, slug);
  const { gitDir, base, head, withSecrets } = await history.withoutInjects();
  refuseSecrets(withSecrets);
  const body = pullRequestBody(publication, history);
  const { CRUCIBLE_PR_BASE: named } = env;
  const { repo, pull, isNew } = await publishBranch(github, slug, {
    branch,
    base,
    head,
    gitDir,
    lfs: Boolean(history.lfs),
    targets: (usual) => named ? [named, usual].filter((name) => name !== "HEAD") : [],
    title: prTitle(journal.state, name),
    body,
  }, { env, signal });
  const link = { url: pull.html_url, repo: slug, name, branch, commit: loop.head };
  journal.append({ kind: "pr_links", links: [link] });
  return { history, repo, number: pull.number, body: isNew ? body : undefined };
}

function reserve(run: Run, { component, commits }: History, repo: string): string {
  const { journal, journal: { state: { loop } } } = run;
  const refusal = claimOutput(
    { ...run, prRepo: loop.settings!.pr_repo, record: (event) => void journal.append(event) },
    { kind: "draft-pr", tool: "publish", target: repo },
  );
  if (refusal) throw new UserError(refusal);
  const branch = branchName(loop.settings!.goal, component ? commits.at(-1)!.id : loop.head!);
  journal.append({ kind: "pr_branch", name: component?.name ?? "", repo, branch });
  return branch;
}

function pullRequestBody(
  { run, inherited, changed }: Publication,
  { component, leftOut }: History,
): string {
  const { journal: { state }, env } = run;
  const embeds = findArtifacts(run).filter(({ embed }) => embed).map((artifact) => ({
    title: artifact.title,
    text: artifactText(artifact, run) ?? `${artifact.name} is not text that can be shown here.`,
  }));
  return prBody({
    state,
    embeds,
    leftOut,
    inherited,
    runId: publishedRunId(state),
    siblings: state.loop.prLinks.filter(({ name }) => component && name !== component.name),
    unpublished: changed.filter((name) =>
      name !== component?.name && state.loop.prLinks.every((link) => link.name !== name)
    ),
    issue: isItemName(env.CRUCIBLE_ITEM ?? "") ? env.CRUCIBLE_ITEM : undefined,
    link: runLink(env),
  });
}
