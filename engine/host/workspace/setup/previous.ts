// Going back on earlier runs. With `--fresh` the old workspace's result goes to a repository in the
// state folder, and from there onto a branch of each new workspace; a crash in between loses nothing.

import { cpSync } from "node:fs";
import { join } from "node:path";
import { entryAt, replaceFile } from "../files.ts";
import { GITLINK } from "../git/objects.ts";
import { Plumbing } from "../git/plumbing.ts";
import { Repository } from "../git/repository.ts";
import { git, noAnswer } from "../../../base/git.ts";
import { isPartial, readSettings } from "../git/settings.ts";
import { Checkout } from "../tree/checkout.ts";
import { ENGINE_FILES } from "../tree/excludes.ts";
import type { Rewind, Workspace, WorkspaceOptions } from "../types.ts";
import { clear, unfinishedMarker } from "./create.ts";
import { copyInjects, type InjectedFile } from "./injects.ts";
import { HEAD_REF, isUnsettled, privateGitDir, readSetup } from "./records.ts";
import { recordedGit } from "./users_git.ts";

const PREFIX = "crucible/previous";
const FETCH = [
  "fetch",
  "-q",
  "--no-tags",
  "--update-shallow",
  "--no-write-fetch-head",
  "--no-recurse-submodules",
];

/** Saves the history and files of `dir`, then deletes it. */
export async function retire(dir: string, options: WorkspaceOptions): Promise<void> {
  const { stateDir, processes } = options;
  const repository = Repository.at(dir) ?? Repository.create(dir);
  const { objects } = repository;
  const head = isUnsettled(repository) && repository.readRef(HEAD_REF) || repository.head();
  const setup = readSetup(repository);
  const recorded = setup && recordedGit(stateDir);
  const local = { config: [], exclude: repository.excludeLines() };
  const settings = recorded?.settings ?? await readSettings(dir, repository, { processes, local });
  const plumbing = new Plumbing(privateGitDir(stateDir), dir, repository, processes, settings);
  const paths = [...ENGINE_FILES, ...setup?.prepared ?? []];
  const checkout = new Checkout(plumbing, { paths, held: [] }, recorded);
  const committed = head ? await plumbing.list(head) : [];
  // Submodules and components are saved as their files, since their own repositories go too.
  await checkout.load(objects.writeTree(committed.filter(({ mode }) => mode !== GITLINK)));
  const tree = await checkout.capture();
  const saved = head && tree === objects.writeTree(committed)
    ? head
    : objects.writeCommit(tree, head, "Files found in the workspace");
  const name = saved.slice(0, 8);
  plumbing.ensure(`refs/heads/${name}`, `${saved}\n`);

  const archive = join(stateDir, "previous.git");
  await git(["init", "-q", "--bare", "--template=", `--object-format=${objects.hash}`, archive], {
    cwd: stateDir,
    processes,
  });
  if (isPartial(settings)) {
    // A fetch would want every file that the clone never had.
    cpSync(objects.dir, join(archive, "objects"), { recursive: true, force: false });
    new Repository(archive).writeRef(`refs/heads/${name}`, saved);
  } else {
    const args = ["--git-dir", archive, ...FETCH, plumbing.gitDir, `${name}:refs/heads/${name}`];
    await git(args, { cwd: stateDir, processes });
  }
  options.note(`the previous result is saved on the branch ${PREFIX}/${name} of the new workspace`);
  if (!setup?.made) {
    // Someone else made this folder, and it may hold ignored files or other branches of theirs.
    const aside = `${dir}.before-${name}-${Date.now()}`;
    Deno.renameSync(dir, aside);
    return options.note(`${dir} was not made by a run, so it is kept whole as ${aside}`);
  }
  replaceFile(unfinishedMarker(dir), "");
  clear(dir);
}

/** Gives a new workspace a branch for each result saved before. */
export async function bringBackPrevious(
  dir: string,
  { stateDir, processes, note }: WorkspaceOptions,
): Promise<void> {
  const archive = join(stateDir, "previous.git");
  if (!entryAt(archive)) return;
  const args = [...FETCH, archive, `refs/heads/*:refs/heads/${PREFIX}/*`];
  if (await git(args, { cwd: dir, processes }).catch(noAnswer) !== undefined) return;
  note(`earlier results could not be added to this workspace; they are branches of ${archive}`);
}

interface RewindOptions extends Rewind {
  plumbing: Plumbing;
  /** The commit at which setup ended. The user's own checkout has no such fixed point. */
  setupBase?: string;
  injects: InjectedFile[];
}

/** Goes back to where an earlier run began. Leaves today's injects for the caller to commit. */
export async function rewind(workspace: Workspace, options: RewindOptions): Promise<void> {
  const { to, keepAs, plumbing, setupBase, injects } = options;
  // A commit from before --fresh would take back what [repo] has gained since.
  const isOurs = await workspace.hasCommit(to) &&
    (!setupBase ||
      await plumbing.text(["merge-base", setupBase, to]).catch(noAnswer) === setupBase);
  const base = isOurs ? to : setupBase ?? workspace.head();
  if (base === workspace.head()) return;
  await workspace.keepRef(keepAs, workspace.head());
  await workspace.restore(base);
  copyInjects(workspace.dir, injects.filter(({ to }) => !entryAt(join(workspace.dir, to))));
}
