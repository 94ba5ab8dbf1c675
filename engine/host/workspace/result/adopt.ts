// Puts a result on a new branch of the user's repository. Only objects and that one ref are
// written: the checkout, the index and existing branches stay as they are.

import { join, relative, resolve } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import type { Processes } from "../../../base/process/mod.ts";
import { entryAt, realLocation } from "../files.ts";
import { type Entry, fromRaw, GITLINK, toRaw } from "../git/objects.ts";
import { Repository } from "../git/repository.ts";
import { git, noAnswer } from "../../../base/git.ts";
import { readSettings } from "../git/settings.ts";
import { copyLfsData } from "./large_files.ts";
import { firstMismatch, replay } from "./replay.ts";
import { type History, refuseSecrets } from "./result.ts";

export interface Adopted {
  /** The top folder of the user's repository. */
  repo: string;
  branch: string;
  base: string;
  head: string;
  commits: number;
  /** The branch was there already, with exactly these commits. */
  existed: boolean;
  /** Injected files that were changed, and are not on the branch. */
  leftOut: string[];
  /** Submodules whose new commits are still only in the workspace. */
  submodules: string[];
}

interface AdoptOptions {
  processes: Processes;
  /** The default is `crucible/<first 8 digits of the result's commit>`. */
  branch?: string;
  /** The default is `[repo].path`, or else the repository that holds the pack. */
  repo?: string;
}

/** Of a manifest, what says where the user's repositories are. */
export type Origin = Pick<Manifest, "packDir" | "repo" | "components">;
export type Adoptable = Omit<History, "withoutInjects">;

/** One entry for each repository that gained something. Every check comes before any branch. */
export async function adopt(
  manifest: Origin,
  result: { head: string; histories: Adoptable[] },
  options: AdoptOptions,
): Promise<Adopted[]> {
  const { processes, branch = `crucible/${result.head.slice(0, 8)}` } = options;
  if (options.repo && manifest.components.length > 0) {
    throw new UserError(
      "--repo cannot be used with a composite: each component has its own repository",
    );
  }
  const valid = await git(["check-ref-format", `refs/heads/${branch}`], {
    cwd: manifest.packDir,
    processes,
  }).catch(noAnswer);
  if (valid === undefined || branch.startsWith("-") || branch === "HEAD") {
    throw new UserError(`${JSON.stringify(branch)} is not a valid branch name`);
  }
  refuseSecrets(result.histories.flatMap(({ withSecrets }) => withSecrets));
  const adopted: Adopted[] = [];
  for (const history of result.histories.filter(({ commits }) => commits.length > 0)) {
    const own = manifest.components.find(({ name }) => name === history.component?.name)?.manifest;
    const next = await transfer(own ?? manifest, history, { ...options, branch });
    if (adopted.some(({ repo }) => repo === next.repo)) {
      throw new UserError(
        `two components come from ${next.repo}, and cannot share the branch ${branch}`,
      );
    }
    adopted.push(next);
  }
  for (const { repo, head } of adopted.filter(({ existed }) => !existed)) {
    // The empty old value makes Git refuse to move a branch that has appeared meanwhile.
    await git(["update-ref", "-m", "crucible adopt", `refs/heads/${branch}`, head, ""], {
      cwd: repo,
      processes,
    });
  }
  return adopted;
}

async function transfer(
  manifest: Origin,
  history: Adoptable,
  options: AdoptOptions & { branch: string },
): Promise<Adopted> {
  const { plumbing, commits, upstream, leftOut } = history;
  const { processes, branch } = options;
  const { top, repository, from } = findTarget(manifest, options.repo);
  const store = repository.objects;
  const find = (name: string) =>
    git(["rev-parse", "-q", "--verify", `${name}^{commit}`], { cwd: top, processes }).catch(
      noAnswer,
    );
  const shared = upstream && await find(upstream);
  const base = shared ?? await find("HEAD");
  if (!base) throw new UserError(`cannot adopt into ${top}: it has no commit yet`);
  const files = await plumbing.list(base, store);
  const prefix = shared ? "" : await findCopiedFolder(history, files, { top, from });
  const head = replay(commits, { store, onto: base, files, prefix });
  const existing = await find(`refs/heads/${branch}`);
  if (existing && existing !== head) {
    throw new UserError(
      `the branch ${branch} already exists in ${top}; name another with --branch`,
    );
  }
  const changes = commits.flatMap(({ changes }) => changes);
  const isBlob = ({ mode }: Entry) => mode.startsWith("1") && mode !== GITLINK;
  const blobs = changes.filter(isBlob).map(({ id }) => id);
  if (!existing && blobs.length > 0) {
    await plumbing.copyObjects(blobs, plumbing.repository.objects, store);
    const to = history.lfs && (await readSettings(top, repository, { processes })).lfs;
    await copyLfsData(plumbing, commits, { from: history.lfs, to });
  }
  const submodules = [
    ...new Set(changes.filter(({ mode }) => mode === GITLINK).map(({ path }) => fromRaw(path))),
  ];
  return {
    repo: top,
    branch,
    base,
    head,
    commits: commits.length,
    existed: Boolean(existing),
    leftOut,
    submodules,
  };
}

function findTarget(
  manifest: Origin,
  given?: string,
): { top: string; repository: Repository; from: string } {
  const from = realLocation(
    given ? resolve(given) : resolve(manifest.packDir, manifest.repo?.path ?? "."),
  );
  const bare = entryAt(join(from, "HEAD")) && entryAt(join(from, "objects"));
  const found = bare
    ? { top: from, repository: new Repository(from) }
    : entryAt(from) && Repository.around(from);
  if (found) return { ...found, from };
  throw new UserError(
    `${from} is not in a Git repository; name one with --repo, or take the change from crucible diff`,
  );
}

/**
 * Where a workspace that shares no history with the repository lies in it, as after a `setup_cmd`
 * that copies a folder: the one folder in which the files are as the commits expect.
 */
async function findCopiedFolder(
  { commits, plumbing, injected }: Adoptable,
  files: Entry[],
  { top, from }: { top: string; from: string },
): Promise<string> {
  // The pack's own copies of injected files say nothing about where the sources are.
  const sources = (await plumbing.list(`${commits[0].id}^`)).filter(({ path }) =>
    !injected.has(fromRaw(path))
  );
  const ids = new Map(sources.map(({ path, id }) => [id, path]));
  const votes = new Map<string, number>();
  for (const { path, id } of files) {
    const original = ids.get(id);
    if (!original || !`/${path}`.endsWith(`/${original}`)) continue;
    const prefix = path.slice(0, -original.length);
    votes.set(prefix, (votes.get(prefix) ?? 0) + 1);
  }
  const near = toRaw(relative(top, from));
  const rank = (prefix: string) =>
    votes.get(prefix)! + (prefix.startsWith(near) ? files.length : 0);
  const likely = [...votes.keys()].sort((a, b) => rank(b) - rank(a));
  const prefix = likely.find((prefix) => !firstMismatch(commits, files, prefix));
  if (prefix !== undefined) return prefix;
  const detail = likely.length > 0
    ? `${firstMismatch(commits, files, likely[0])} differs there`
    : "none of its files is there";
  throw new UserError(
    `cannot adopt into ${top}: it shares no commit with the workspace, and ${detail}; ` +
      "name another repository with --repo, or take the change from crucible diff",
  );
}
