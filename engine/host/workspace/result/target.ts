// The user's repository, as a result goes into it. Only objects and new branches are written there:
// the checkout, the index and the user's own branches stay as they are.

import { join, relative, resolve } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import type { Processes } from "../../../base/process/mod.ts";
import { entryAt, realLocation } from "../files.ts";
import { type Entry, fromRaw, GITLINK, toRaw } from "../git/objects.ts";
import { Repository } from "../git/repository.ts";
import { git, noAnswer } from "../../../base/git.ts";
import { readSettings } from "../git/settings.ts";
import { Blobs } from "./blobs.ts";
import { type Conflict, type Draft, type Files, rebase, type Step, stepsFrom } from "./draft.ts";
import { copyLfsData } from "./large_files.ts";
import { ABSENT, firstMismatch, replay } from "./replay.ts";
import type { History } from "./result.ts";

/** Of a manifest, what says where the user's repositories are. */
export type Origin =
  & Pick<Manifest, "packDir" | "repo" | "components">
  & Partial<Pick<Manifest, "workspaceDir">>;
export type Adoptable = Omit<History, "withoutInjects">;

export interface TargetOptions {
  processes: Processes;
  /** The default is `[repo].path`, or else the repository that holds the pack. */
  repo?: string;
  /** The default is the branch that `[repo].ref` names, or else `HEAD`. */
  onto?: string;
}

/** A commit that a branch can start from. */
export interface Start {
  commit: string;
  files: Files;
}

interface Place {
  top: string;
  repository: Repository;
  processes: Processes;
}

export class Target {
  readonly blobs: Blobs;
  readonly top: string;
  readonly repository: Repository;

  private constructor(
    private readonly place: Place,
    readonly history: Adoptable,
    /** What the run began from, and where the user is now. */
    readonly began: Start,
    readonly head: Start & { name: string },
    /** The result's commits, on `began`. */
    readonly steps: Step[],
  ) {
    ({ top: this.top, repository: this.repository } = place);
    this.blobs = new Blobs(history.plumbing, place.repository.objects);
  }

  static async open(manifest: Origin, history: Adoptable, options: TargetOptions): Promise<Target> {
    const { from, ...found } = findTarget(manifest, options.repo);
    const place = { ...found, processes: options.processes };
    const { plumbing, commits, upstream } = history;
    const shared = upstream && await commitNamed(place, upstream);
    const name = options.onto ?? await currentHead(place, manifest, shared);
    const commit = await commitNamed(place, name);
    if (!commit) {
      const lack = options.onto ? `branch, tag or commit ${JSON.stringify(name)}` : "commit yet";
      throw new UserError(`cannot adopt into ${place.top}: it has no ${lack}`);
    }
    const startAt = async (commit: string): Promise<Start> => {
      const entries = await plumbing.list(commit, place.repository.objects);
      return { commit, files: new Map(entries.map((entry) => [entry.path, entry])) };
    };
    const head = { ...await startAt(commit), name };
    const began = shared && shared !== commit ? await startAt(shared) : head;
    const prefix = shared
      ? ""
      : await findCopiedFolder(history, [...head.files.values()], { top: place.top, from });
    return new Target(place, history, began, head, stepsFrom(commits, began.files, prefix));
  }

  get moved(): boolean {
    return this.began.commit !== this.head.commit;
  }

  /** Nothing if Git fails. */
  ask(...args: string[]): Promise<string | undefined> {
    return ask(this.place, args);
  }

  /** Takes steps from where the run began to the head, following files that were renamed since. */
  async ontoHead(steps: Step[]): Promise<Draft | Conflict> {
    const { began, head, blobs } = this;
    const isGone = (path: string) => began.files.has(path) && !head.files.has(path);
    const listed = steps.some(({ edits }) => edits.keys().some(isGone)) &&
      await this.ask(
        "diff-tree",
        "-r",
        "-z",
        "-M",
        "--name-status",
        "--diff-filter=R",
        began.commit,
        head.commit,
      );
    const renames = toRaw(listed || "").matchAll(/R\d+\0([^\0]+)\0([^\0]+)/g);
    const names = new Map(renames.map(([, from, to]) => [from, to]));
    const renamed = steps.map((step) => ({
      ...step,
      edits: new Map([...step.edits].map(([path, edit]) => [names.get(path) ?? path, edit])),
    }));
    return await rebase(renamed, head.files, { blobs });
  }

  /** Gives the repository the data that the result's Git LFS pointers name. */
  async takeLfsData(): Promise<void> {
    const { plumbing, commits, lfs } = this.history;
    const to = lfs && (await readSettings(this.top, this.repository, this.place)).lfs;
    await copyLfsData(plumbing, commits, { from: lfs, to });
  }

  /** Writes the commits, as the user's, and returns the last. The same input gives the same ids. */
  async commit(steps: (Step & { message: string })[], start: Start): Promise<string> {
    const { plumbing } = this.history;
    const store = this.repository.objects;
    const user = (await this.ask("var", "GIT_AUTHOR_IDENT"))?.replace(/ \d+ \S+$/, "");
    const earliest = parseInt(await this.ask("rev-list", "-1", "--timestamp", start.commit) ?? "0");
    const commits = steps.map(({ commits, edits, message }) => {
      const [, who, time, zone] = /^(.*) (\d+) (\S+)$/.exec(commits.at(-1)!.author)!;
      const changes = [...edits].map(([path, { to }]) => ({ mode: ABSENT, id: "", ...to, path }));
      const author = `${user ?? who} ${Math.max(Number(time), earliest)} ${zone}`;
      return { message, author, changes };
    });
    const blobs = commits.flatMap(({ changes }) => changes)
      .filter(({ mode }) => mode !== ABSENT && mode !== GITLINK).map(({ id }) => id);
    if (blobs.length > 0) await plumbing.copyObjects(blobs, this.blobs.store, store);
    return replay(commits, { store, onto: start.commit, files: [...start.files.values()] });
  }

  branchAt(name: string): Promise<string | undefined> {
    return commitNamed(this.place, `refs/heads/${name}`);
  }

  async isCheckedOut(name: string): Promise<boolean> {
    const rows = (await this.ask("worktree", "list", "--porcelain"))?.split("\n");
    return rows?.includes(`branch refs/heads/${name}`) ?? true;
  }

  /** Git refuses if the branch is not at `was`, or is there at all when that is left out. */
  async setBranch(name: string, commit: string, was = ""): Promise<void> {
    const args = ["update-ref", "-m", "crucible adopt", `refs/heads/${name}`, commit, was];
    await git(args, { cwd: this.top, processes: this.place.processes });
  }
}

function ask({ top, processes }: Place, args: string[]): Promise<string | undefined> {
  return git(args, { cwd: top, processes }).catch(noAnswer);
}

function commitNamed(place: Place, name: string): Promise<string | undefined> {
  return ask(place, ["rev-parse", "-q", "--verify", "--end-of-options", `${name}^{commit}`]);
}

/** A pack that works on one ref is not meant for whatever else is checked out. */
async function currentHead(
  place: Place,
  { repo, workspaceDir }: Origin,
  began?: string,
): Promise<string> {
  const branch = await ask(place, ["symbolic-ref", "-q", "--short", "HEAD"]);
  // A run in the user's own checkout leaves that on the run's branch.
  if (
    began && workspaceDir && place.top === realLocation(workspaceDir) &&
    branch?.startsWith("crucible/")
  ) {
    return began.slice(0, 12);
  }
  const ref = repo?.ref ?? "HEAD";
  if (ref === "HEAD") return branch ?? ref;
  for (const name of [ref, `origin/${ref}`]) if (await commitNamed(place, name)) return name;
  return began?.slice(0, 12) ?? "HEAD";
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
  // The first commit may stand for earlier ones too.
  for (const { path, was } of commits[0].changes) if (was) ids.set(was, path);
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
