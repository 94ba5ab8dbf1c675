// The start of a new run in a folder that exists: afterwards everything in it is committed.

import { join } from "node:path";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { remove } from "../files.ts";
import { Plumbing } from "../git/plumbing.ts";
import { Repository } from "../git/repository.ts";
import { SpareHistory } from "../git/spare.ts";
import { Checkout } from "../tree/checkout.ts";
import { ENGINE_FILES, RESULT_FILE } from "../tree/excludes.ts";
import { FrozenFiles } from "../tree/frozen.ts";
import { listPreparations, prepare } from "../tree/prepare.ts";
import type { Workspace } from "../types.ts";
import { assemble, type Opened, setAside } from "./assemble.ts";
import { hasMovedOn } from "./clone.ts";
import { copyInjects, frozenFolders, type InjectedFile } from "./injects.ts";
import { branchFor, excludesFor, newSetup, settleModules, type Start } from "./layout.ts";
import {
  frozenDir,
  HEAD_REF,
  isUnsettled,
  markSettled,
  privateGitDir,
  readSetup,
  type RunRecord,
  type SetupRecord,
  writeRunRecord,
  writeSetup,
} from "./records.ts";
import { rewind } from "./previous.ts";
import { learnUsersGit, noteMissingFilters } from "./users_git.ts";
import { requireClean } from "./users_work.ts";

export const BASELINE = "autoresearch: baseline workspace";
const EDITS = "Edits made in the workspace between runs";

export async function startRun(
  manifest: Manifest,
  dir: string,
  options: Start,
): Promise<Workspace> {
  const { stateDir, processes, injects, usersOwn } = options;
  const repository = Repository.at(dir) ?? Repository.create(dir);
  const known = readSetup(repository);
  const interrupted = known && !usersOwn && isUnsettled(repository);
  const found = interrupted && repository.readRef(HEAD_REF) || repository.head();
  const { usersGit, places } = await learnUsersGit(manifest, {
    dir,
    repository,
    known,
    start: found,
  }, options);
  const plumbing = new Plumbing(
    privateGitDir(stateDir),
    dir,
    repository,
    processes,
    usersGit.settings,
  );
  const setup = known ?? newSetup(manifest, plumbing, options);
  const excludes = excludesFor(manifest, dir, setup, stateDir);
  const newInjects = injects.filter(({ to }) => !setup.injected.includes(to));
  const start = found ??
    await firstCommit(new Checkout(plumbing, excludes), usersOwn ? [] : newInjects.splice(0));
  setup.branch = interrupted ? setup.branch : branchFor(repository, start, options);

  writeRunRecord(stateDir, undefined);
  new SpareHistory(stateDir, dir).drop();
  const frozen =
    FrozenFiles.capture(frozenDir(stateDir), injects.filter((file) => file.frozen)).files;
  const modules = places && settleModules(manifest, dir, places);
  const record: RunRecord = { start, branch: setup.branch, excludes, frozen, modules, nested: [] };
  const opened = await assemble(manifest, record, { dir, repository, usersGit }, options);
  const { workspace, checkout } = opened;
  if (known) holdEngineFiles(manifest, checkout);
  if (setup.ownsInputs === false && !checkout.tracks("inputs")) remove(join(dir, "inputs"));
  delete setup.ownsInputs;
  if (usersOwn) {
    await requireClean(opened);
    options.note(
      "working in your own checkout, on a crucible/ branch; edits made during the run may be reset",
    );
  }
  setup.base ||= start;
  setup.lfs = usersGit.settings.lfs;
  setup.injected = [...new Set([...setup.injected, ...injects.map(({ to }) => to)])];
  setup.frozen = frozen.map(({ path }) => path);
  if (!known) writeSetup(repository, setup);

  if (interrupted) await saveInterrupted(opened, options);
  markSettled(repository, false);
  copyInjects(dir, newInjects);
  await commitWhatIsThere(opened, setup, newInjects, known ? options : undefined);
  if (known && options.rewind) {
    await rewind(workspace, {
      ...options.rewind,
      plumbing: checkout.plumbing,
      setupBase: usersOwn ? undefined : setup.base,
      injects,
    });
    await workspace.commit(BASELINE);
  }
  await prepareOnce(manifest, opened, setup, options);
  if (!known) setup.base = workspace.head();
  writeSetup(repository, setup);

  await protect(manifest, opened, usersOwn);
  // Only now, so that what setup and the user put in these folders is committed and not removed.
  // A new file there could sway a judge. Without one, it is simply a task's work.
  opened.frozen.folders = manifest.judge ? frozenFolders(injects) : [];
  writeRunRecord(stateDir, {
    ...record,
    start: workspace.head(),
    excludes: checkout.excludes,
    nested: checkout.nested,
    frozenFolders: opened.frozen.folders,
  });
  opened.secure();
  await noteMissingFilters(checkout, usersGit, options.note);
  if (known && await hasMovedOn(manifest, setup, options)) {
    options.note(
      "[repo] has moved on since this workspace was set up; --fresh starts over from it",
    );
  }
  return workspace;
}

/** Settles what commits and discards leave alone for the rest of the run. */
async function protect(
  manifest: Manifest,
  { workspace, checkout }: Opened,
  usersOwn: boolean,
): Promise<void> {
  workspace.exclude(checkout.excludes.paths);
  holdEngineFiles(manifest, checkout);
  checkout.nested = checkout.repositories();
  // Whatever is untracked by now hides behind ignore rules that a task could change.
  const untracked = await (usersOwn ? checkout.everythingUntracked() : checkout.leftovers());
  checkout.excludes.paths.push(...untracked);
}

function holdEngineFiles(manifest: Manifest, checkout: Checkout): void {
  // A playbook has no results table, so a tracked RESULTS.md is an ordinary file there.
  const overwritten = manifest.workflow?.type === "playbook" ? [RESULT_FILE] : ENGINE_FILES;
  checkout.excludes.held = overwritten.filter((path) => checkout.tracks(path));
}

async function firstCommit(checkout: Checkout, injects: InjectedFile[]): Promise<string> {
  const { repository } = checkout.plumbing;
  copyInjects(checkout.dir, injects);
  await checkout.load(repository.objects.writeTree([]));
  const commit = repository.objects.writeCommit(await checkout.capture(), undefined, BASELINE);
  repository.point(commit, repository.branch());
  return commit;
}

/** What an interrupted run left was never judged, so the new run does not build on it. */
async function saveInterrupted(opened: Opened, { note }: Start): Promise<void> {
  const { workspace, repository } = opened;
  const tree = await workspace.snapshot();
  if (tree !== await workspace.treeOf()) {
    const branch = `crucible/saved/${tree.slice(0, 8)}`;
    await setAside(opened, { tree, parent: workspace.head(), ref: `refs/heads/${branch}` });
    note(
      `the last run left changes uncommitted; they are saved on the workspace's branch ${branch}`,
    );
  }
  const found = repository.head();
  if (found && found !== workspace.head()) {
    await workspace.keepRef(`found/${found.slice(0, 8)}`, found);
  }
  await workspace.restore();
}

async function commitWhatIsThere(
  { workspace }: Opened,
  setup: SetupRecord,
  newInjects: InjectedFile[],
  reuse?: Start,
): Promise<void> {
  const paths = reuse
    ? (await workspace.diff(workspace.head(), await workspace.snapshot())).paths
    : [];
  const injected = new Set([...setup.frozen, ...newInjects.map(({ to }) => to)]);
  const edited = paths.some((path) => !injected.has(path));
  if (edited) {
    reuse?.note(
      "the workspace had uncommitted edits; they are committed, and this run builds on them",
    );
  }
  await workspace.commit(edited ? EDITS : BASELINE);
}

/** What `prepare_cmd` leaves untracked, such as a virtualenv, is carried like an ignored file. */
async function prepareOnce(
  manifest: Manifest,
  { workspace, checkout }: Opened,
  setup: SetupRecord,
  options: Start,
): Promise<void> {
  const preparations = listPreparations(manifest);
  if (setup.preparedBy === JSON.stringify(preparations)) return;
  await prepare(workspace.dir, preparations, { ...options, keepBackground: true });
  const made = await checkout.leftovers();
  setup.prepared.push(...made);
  setup.preparedBy = JSON.stringify(preparations);
  workspace.exclude(made);
  await workspace.commit(BASELINE);
}
