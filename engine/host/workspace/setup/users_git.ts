// Which repository's settings hold in a run, and their record in the state folder. Only a Git folder
// that no task has been in is read: the user's own, or a workspace's before its first run.

import { cpSync } from "node:fs";
import { join, resolve } from "node:path";
import { noAnswer } from "../../../base/git.ts";
import type { Processes } from "../../../base/process/mod.ts";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { entryAt, isWithin, remove, replaceFile } from "../files.ts";
import { type ModulePlace, Modules } from "../git/modules.ts";
import { type Entry, fromRaw, GITLINK, toRaw } from "../git/objects.ts";
import { Plumbing } from "../git/plumbing.ts";
import { Repository } from "../git/repository.ts";
import { type GitSettings, hasFilter, readSettings } from "../git/settings.ts";
import type { Checkout, Layout } from "../tree/checkout.ts";
import type { Start } from "./layout.ts";
import { privateGitDir, readRecord, type SetupRecord } from "./records.ts";

export interface UsersGit extends Layout {
  settings: GitSettings;
  /** The files were checked out with no conversion, as Crucible 0.1 did, and must stay so. */
  unconverted?: boolean;
}

const recordFile = (stateDir: string): string => join(stateDir, "workspace.settings.json");

export function recordedGit(stateDir: string): UsersGit | undefined {
  return readRecord(recordFile(stateDir));
}

/** Reads the settings of the workspace and of each module in the commit `start`, and records them. */
export async function learnUsersGit(
  manifest: Manifest,
  { dir, repository, known, start }: {
    dir: string;
    repository: Repository;
    known?: SetupRecord;
    start?: string;
  },
  { stateDir, processes, usersOwn, made }: Start,
): Promise<{ usersGit: UsersGit; places?: ModulePlace[] }> {
  // A throwaway copy of the workspace has a state folder of its own.
  const last = known && (recordedGit(stateDir) ?? recordedGit(join(manifest.packDir, "state")));
  const unconverted = Boolean(known && !usersOwn && (last ? last.unconverted : !known.lfs));
  const sources = [
    { path: "", top: made ? made.source : known?.clonedFrom && clonedFolder(manifest) },
    ...manifest.components.map(({ dir, manifest }) => ({ path: dir, top: clonedFolder(manifest) })),
  ];
  const read = async (path: string, own: Repository, earlier?: GitSettings) => {
    const source = sources.findLast((it) => isWithin(it.path || ".", path || "."))!;
    const top = source.top && join(source.top, path.slice(source.path.length));
    const theirs = top && Repository.at(top);
    if (theirs) return await readSettings(top, theirs, { processes });
    const local = known && !usersOwn
      ? earlier?.local ?? { config: [], exclude: path ? [] : known.patterns }
      : undefined;
    const settings = await readSettings(join(dir, path), own, { processes, local });
    if (!local) copyExtras(settings, join(stateDir, "workspace.filters", path));
    return settings;
  };
  const adapt = (settings: GitSettings): GitSettings => {
    const { exclude, local } = settings;
    return unconverted
      ? { config: [], exclude, local: { config: [], exclude: local.exclude } }
      : settings;
  };
  const settings = adapt(await read("", repository, last?.settings));
  if (!known && !usersOwn && !made?.source) await addSourceIgnores(manifest, settings, processes);
  const plumbing = new Plumbing(privateGitDir(stateDir), dir, repository, processes, settings);
  const places = start ? await Modules.discover(plumbing, start) : undefined;
  const sparse = await sparseFiles(plumbing, "", repository);
  const usersGit: UsersGit = { settings, modules: [], sparse, unconverted };
  for (const { path, gitDir } of places ?? []) {
    const own = new Repository(join(dir, gitDir));
    const earlier = last?.modules.find((module) => module.path === path)?.settings;
    usersGit.modules.push({ path, settings: adapt(await read(path, own, earlier)) });
    usersGit.sparse = usersGit.sparse.concat(await sparseFiles(plumbing, `${path}/`, own));
  }
  replaceFile(recordFile(stateDir), JSON.stringify(usersGit));
  Deno.chmodSync(recordFile(stateDir), 0o600);
  return { usersGit, places };
}

/** Says so where the files are not what their repository means them to be. */
export async function noteMissingFilters(
  checkout: Checkout,
  { settings, modules, unconverted }: UsersGit,
  note: Start["note"],
): Promise<void> {
  for (
    const [name, state, fix] of [
      ["lfs", "Git LFS pointers", "install git-lfs and run git lfs install"],
      ["git-crypt", "encrypted", "run git-crypt unlock in your repository"],
    ]
  ) {
    if ([settings, ...modules.map((it) => it.settings)].some((it) => hasFilter(it, name))) continue;
    const paths = await checkout.filtered(name);
    if (paths.length === 0) continue;
    const remedy = `${unconverted ? "" : `${fix}, then `}start with --fresh`;
    note(`files such as ${paths[0]} are ${state} in the workspace; for their content, ${remedy}`);
  }
}

/** The top folder of the local repository that a pack clones. */
function clonedFolder({ repo, packDir, workspace }: Manifest): string | undefined {
  if (repo?.path === undefined || workspace.setup_cmd) return;
  const path = resolve(packDir, repo.path);
  return entryAt(path) && !entryAt(join(path, "HEAD")) ? Repository.around(path)?.top : undefined;
}

/** What the user never commits there is not committed in a copy that `setup_cmd` made either. */
async function addSourceIgnores(
  { repo, packDir }: Manifest,
  settings: GitSettings,
  processes: Processes,
): Promise<void> {
  const path = repo?.path !== undefined && resolve(packDir, repo.path);
  const source = path && entryAt(path) && Repository.around(path);
  if (!source) return;
  const { exclude, local } = await readSettings(source.top, source.repository, { processes });
  settings.local.exclude = [...exclude, ...local.exclude, ...settings.local.exclude];
}

/** Takes what filters need out of a Git folder that tasks are about to get. */
function copyExtras({ local: { extras = {} } }: GitSettings, folder: string): void {
  for (const [name, path] of Object.entries(extras)) {
    const entry = entryAt(path);
    if (!entry?.isFile && !entry?.isDirectory) continue;
    Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
    remove(extras[name] = join(folder, name));
    cpSync(path, extras[name], { recursive: true, verbatimSymlinks: true });
  }
}

/** The files that Git left out of a sparse checkout. The worst that a task can do is add to them. */
async function sparseFiles(
  plumbing: Plumbing,
  prefix: string,
  repository: Repository,
): Promise<Entry[]> {
  if (!entryAt(join(repository.gitDir, "info/sparse-checkout"))) return [];
  const options = { index: join(repository.gitDir, "index"), store: repository.objects };
  const rows = await plumbing.fields(["ls-files", "-z", "-t", "--stage"], options).catch(noAnswer);
  return (rows ?? []).flatMap((row) => {
    const [, mode, id, name] = /^S (\d+) (\w+) 0\t(.*)/s.exec(row) ?? [];
    const path = toRaw(prefix) + name;
    const absent = name && mode !== GITLINK && !entryAt(join(plumbing.workTree, fromRaw(path)));
    return absent ? { mode, id, path } : [];
  });
}
