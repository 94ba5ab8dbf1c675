import { readdirSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { onDisk } from "../disk_errors.ts";
import { entryAt, realLocation, remove } from "../files.ts";
import { GITLINK, toRaw } from "../git/objects.ts";
import { Repository } from "../git/repository.ts";
import { plainSettings } from "../git/settings.ts";
import { SpareHistory } from "../git/spare.ts";
import { noAnswer } from "../../../base/git.ts";
import type { Workspace, WorkspaceOptions } from "../types.ts";
import { assemble, setAside } from "./assemble.ts";
import { clear, dropUnfinished, making, populate, unfinishedMarker } from "./create.ts";
import { expandInjects } from "./injects.ts";
import { bringBackPrevious, retire } from "./previous.ts";
import {
  hasHistory,
  HEAD_REF,
  markSettled,
  readRunRecord,
  requireHistory,
  type RunRecord,
} from "./records.ts";
import { BASELINE, startRun } from "./start.ts";
import { recordedGit, type UsersGit } from "./users_git.ts";
import { hideFromUser, isUsersOwn, refuseTrackedFolder } from "./users_work.ts";

/** Sets the workspace up, reuses it, or picks up the run recorded in the state folder. */
export function openWorkspace(manifest: Manifest, given: WorkspaceOptions): Promise<Workspace> {
  return onDisk(async () => {
    Deno.mkdirSync(given.stateDir, { recursive: true });
    const options = { ...given, stateDir: Deno.realPathSync(given.stateDir) };
    const dir = realLocation(options.dir ?? manifest.workspaceDir);
    remove(join(options.stateDir, "plan-iso"));
    const record = options.resume && !entryAt(unfinishedMarker(dir)) &&
      readRunRecord(options.stateDir);
    if (record) return await resume(manifest, dir, record, options);

    const injects = expandInjects(manifest);
    const usersOwn = await clearWay(manifest, dir, options);
    if (!options.dir) hideFromUser(dir);
    if (entryAt(dir) && readdirSync(dir).length > 0) {
      return await startRun(manifest, dir, { ...options, injects, usersOwn });
    }
    return await making(dir, async () => {
      const made = await populate(manifest, dir, options);
      await addComponents(manifest, dir, options);
      const workspace = await startRun(manifest, dir, {
        ...options,
        injects,
        usersOwn: false,
        made,
      });
      await bringBackPrevious(dir, options);
      return workspace;
    });
  });
}

/** Leaves at `dir` either something to reuse or nothing. Says whether it is the user's own. */
async function clearWay(
  manifest: Manifest,
  dir: string,
  options: WorkspaceOptions,
): Promise<boolean> {
  dropUnfinished(dir);
  if (!entryAt(dir)) return false;
  if (!entryAt(dir)?.isDirectory) throw new UserError(`[workspace].dir is not a folder: ${dir}`);
  await refuseTrackedFolder(dir, options);
  const usersOwn = isUsersOwn(manifest, dir);
  if (usersOwn && options.fresh) {
    throw new UserError(`--fresh would delete ${dir}, which is your own folder; run without it`);
  }
  if (readdirSync(dir).length === 0) clear(dir);
  else if (options.fresh) await retire(dir, options);
  return usersOwn;
}

/** Sets each component up as a workspace of its own, then links them from a first commit. */
async function addComponents(
  manifest: Manifest,
  dir: string,
  options: WorkspaceOptions,
): Promise<void> {
  if (manifest.components.length === 0) return;
  const links = [];
  const stateDir = join(options.stateDir, "component");
  for (const component of manifest.components) {
    const place = {
      stateDir,
      dir: join(dir, component.dir),
      resume: false,
      fresh: false,
      rewind: undefined,
    };
    const workspace = await openWorkspace(component.manifest, { ...options, ...place });
    await workspace.close();
    links.push({ path: toRaw(component.dir), mode: GITLINK, id: workspace.head() });
  }
  remove(stateDir);
  const repository = Repository.create(dir);
  const { objects } = repository;
  repository.point(
    objects.writeCommit(objects.writeTree(links), undefined, BASELINE),
    "refs/heads/main",
  );
}

async function resume(
  manifest: Manifest,
  dir: string,
  record: RunRecord,
  options: WorkspaceOptions,
): Promise<Workspace> {
  const { stateDir } = options;
  new SpareHistory(stateDir, dir, record.modules).recover(!hasHistory(Repository.at(dir)));
  const repository = Repository.at(dir);
  requireHistory(repository, dir);
  repository.objects.dropEmptyObjects();
  const usersGit = recordedGit(stateDir) ?? withoutSettings(record);
  const at = (start: string) =>
    assemble(manifest, { ...record, start }, { dir, repository, usersGit }, options);
  // Power loss can take the newest commits.
  const opened = await at(repository.readRef(HEAD_REF) ?? record.start).catch(noAnswer) ??
    await at(record.start);
  const { workspace } = opened;
  opened.frozen.verify();
  markSettled(repository, false);
  opened.secure();
  const tree = await workspace.snapshot();
  if (tree !== await workspace.treeOf()) {
    const ref = `refs/crucible/interrupted/${tree.slice(0, 8)}`;
    await setAside(opened, { tree, parent: workspace.head(), ref });
    options.note(`uncommitted changes in the workspace are saved as ${ref}`);
  }
  await workspace.restoreFrozen();
  return workspace;
}

/** For a run that Crucible 0.1 began, which recorded only ignore patterns. */
function withoutSettings({ excludes, modules = [] }: RunRecord): UsersGit {
  const settings = plainSettings((excludes as { patterns?: string[] }).patterns);
  return { settings, modules: modules.map(({ path }) => ({ path, settings })), sparse: [] };
}
