// `crucible adopt`: a result as branches of the user's repository, on its current head.

import { UserError, userMessage } from "../../../dsl/errors.ts";
import { git, noAnswer } from "../../base/git.ts";
import { fromRaw, GITLINK } from "../../host/workspace/git/objects.ts";
import { foldForward } from "../../host/workspace/result/replay.ts";
import { refuseSecrets } from "../../host/workspace/result/result.ts";
import { type Adoptable, type Origin, Target } from "../../host/workspace/result/target.ts";
import { Keeps } from "./keeps.ts";
import { planBranches, type Planned } from "./plan.ts";
import type { Adopted, AdoptOptions } from "./types.ts";

export { readLineage } from "./lineage.ts";
export { adoptedLines } from "./text.ts";
export type { Adopted, AdoptOptions };

/** A branch whose commits are written. `was` is where it stands now. */
interface Ready {
  target: Target;
  planned: Planned;
  adopted: Adopted;
  was?: string;
}

/** Empty if the head has the result already. Every check comes before any branch. */
export async function adopt(
  origin: Origin,
  result: { head: string; histories: Adoptable[] },
  options: AdoptOptions,
): Promise<Adopted[]> {
  const stem = options.branch ??
    `crucible/${result.head.slice(0, 8)}${options.minimal === undefined ? "" : "-minimal"}`;
  await checkOptions(origin, stem, options);
  refuseSecrets(result.histories.flatMap(({ withSecrets }) => withSecrets));
  const keeps = new Keeps(options.lineage?.keeps ?? []);
  const histories = result.histories.map((history) => ({
    ...history,
    commits: foldForward(history.commits, (commit) => keeps.of(commit)?.isUndone ?? false),
  }));
  const commits = histories.flatMap(({ commits }) => commits);
  if (commits.length === 0) {
    throw new UserError("there is nothing to adopt: no kept commit changes your files");
  }
  const picked = options.pick && keeps.picked(commits, options.pick);
  const ready: Ready[] = [];
  for (const history of histories.filter(({ commits }) => commits.length > 0)) {
    const own = origin.components.find(({ name }) => name === history.component?.name)?.manifest;
    const target = await Target.open(own ?? origin, history, options);
    if (ready.some(({ adopted }) => adopted.repo === target.top)) {
      throw new UserError(
        `two components come from ${target.top}, and cannot share the branch ${stem}`,
      );
    }
    await target.takeLfsData();
    for (const [index, planned] of (await planBranches(target, keeps, picked, options)).entries()) {
      const suffix = planned.conflict ? "-unmerged" : options.split ? `-${index + 1}` : "";
      ready.push(await prepare(target, keeps, planned, stem + suffix, options));
    }
  }
  for (const { target, planned, adopted: { branch, head, existed }, was } of ready) {
    if (!existed) await target.setBranch(branch, head, was);
    planned.notebook?.set(`branch ${branch}`, head);
  }
  if (options.prRepo) { for (const each of ready) await publish(each, keeps, options); }
  return ready.map(({ adopted }) => adopted);
}

/** Whether a branch can be merged as it is, as far as anything says. */
export function isSound({ conflict, evidence, failed }: Adopted): boolean {
  return !conflict && !failed && evidence?.holds !== false;
}

async function checkOptions(
  { components, packDir }: Origin,
  branch: string,
  { processes, repo, onto, prRepo }: AdoptOptions,
): Promise<void> {
  const single = repo ? "--repo" : onto ? "--onto" : prRepo && "--pr-repo";
  if (single && components.length > 0) {
    throw new UserError(
      `${single} cannot be used with a composite: each component has its own repository`,
    );
  }
  const args = ["check-ref-format", `refs/heads/${branch}`];
  const valid = await git(args, { cwd: packDir, processes }).catch(noAnswer);
  if (valid === undefined || branch.startsWith("-") || branch === "HEAD") {
    throw new UserError(`${JSON.stringify(branch)} is not a valid branch name`);
  }
}

async function prepare(
  target: Target,
  keeps: Keeps,
  planned: Planned,
  wanted: string,
  options: AdoptOptions,
): Promise<Ready> {
  const { draft: { steps, edits }, conflict, evidence, unmeasured, parts, notebook } = planned;
  // Readings that are not kept would give the same change another id each time.
  const measured = notebook && evidence?.metrics.slice(0, evidence.deciding);
  const own = steps.length === 1 && measured?.length ? measured : undefined;
  const start = conflict ? target.began : target.head;
  const described = steps.map((step) => ({ ...step, message: keeps.messageFor(step, own) }));
  const head = await target.commit(described, start);

  let branch = wanted;
  let was = await target.branchAt(branch);
  const isTaken = async () =>
    was && was !== head &&
    (notebook?.get(`branch ${branch}`) !== was || await target.isCheckedOut(branch));
  if (!options.branch && await isTaken()) {
    branch += `-${head.slice(0, 6)}`;
    was = await target.branchAt(branch);
  }
  if (await isTaken()) {
    throw new UserError(
      `the branch ${branch} already exists in ${target.top}; name another with --branch`,
    );
  }
  const commits = steps.flatMap(({ commits }) => commits);
  const adopted: Adopted = {
    repo: target.top,
    branch,
    base: start.commit,
    onto: target.head.name,
    head,
    commits: steps.length,
    subject: keeps.subjectOf({ commits, edits }, evidence?.metrics[0]),
    keeps: commits.map((commit) => keeps.nameOf(commit)),
    existed: was === head,
    moved: target.moved,
    leftOut: target.history.leftOut,
    submodules: [...edits].filter(([, { to }]) => to?.mode === GITLINK).map(([at]) => fromRaw(at)),
    conflict: conflict &&
      { paths: conflict.paths, keeps: conflict.commits.map((commit) => keeps.nameOf(commit)) },
    evidence,
    unmeasured,
    failed: planned.failed,
    parts,
  };
  return { target, planned, adopted, was };
}

/** A failure leaves the branch, and the other pull requests, as they are. */
async function publish(
  { target, planned, adopted }: Ready,
  keeps: Keeps,
  options: AdoptOptions,
): Promise<void> {
  if (!isSound(adopted) && !options.force) {
    adopted.unpublished = "it cannot be merged as it is; --force opens it anyway";
    return;
  }
  const { openPull } = await import("./pull_requests.ts");
  const accounts = keeps.accountsOf(planned.draft.steps.flatMap(({ commits }) => commits));
  try {
    adopted.pull = await openPull(target, adopted, accounts, options);
  } catch (error) {
    adopted.unpublished = userMessage(error);
  }
}
