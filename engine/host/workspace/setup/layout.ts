// What a new run learns from the folder it starts in: its branch, modules and excludes.

import { join, relative } from "node:path";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { isWithin } from "../files.ts";
import type { ModulePlace } from "../git/modules.ts";
import type { Plumbing } from "../git/plumbing.ts";
import { Repository } from "../git/repository.ts";
import { carriedPaths, ENGINE_FILES, type Excludes, plainPath } from "../tree/excludes.ts";
import { listPreparations } from "../tree/prepare.ts";
import type { WorkspaceOptions } from "../types.ts";
import { describeSource } from "./clone.ts";
import type { Made } from "./create.ts";
import type { InjectedFile } from "./injects.ts";
import { readSetup, type SetupRecord } from "./records.ts";

export interface Start extends WorkspaceOptions {
  injects: InjectedFile[];
  usersOwn: boolean;
  /** How the folder was just made; undefined if it was there already. */
  made?: Made;
}

export function newSetup(
  manifest: Manifest,
  { repository, workTree, settings }: Plumbing,
  options: Start,
): SetupRecord {
  // Components were prepared when they were set up.
  const prepared = manifest.components.flatMap(({ dir }) => {
    const component = Repository.at(join(workTree, dir));
    return (component && readSetup(component)?.prepared)?.map((path) => join(dir, path)) ?? [];
  });
  const inComponents = listPreparations(manifest).filter(({ folder }) => folder);
  return {
    upstream: repository.head(),
    base: "",
    usersOwn: options.usersOwn,
    made: Boolean(options.made),
    clonedFrom: options.made?.cloned ? describeSource(manifest.repo!) : undefined,
    patterns: settings.local.exclude,
    lfs: settings.lfs,
    injected: [],
    frozen: [],
    preparedBy: JSON.stringify(inComponents),
    prepared,
  };
}

export function excludesFor(
  manifest: Manifest,
  dir: string,
  setup: SetupRecord,
  stateDir: string,
): Excludes {
  const carried = [...manifest.components, { manifest, dir: "" }]
    .flatMap((part) => carriedPaths(part.manifest).map((path) => join(part.dir, path)));
  const state = isWithin(dir, stateDir) ? [relative(dir, stateDir)] : [];
  const paths = [...ENGINE_FILES, ...carried, ...setup.prepared, ...state]
    .map(plainPath);
  return { paths, held: [] };
}

/** The user's own branches never move. */
export function branchFor(
  repository: Repository,
  start: string,
  options: Start,
): string | undefined {
  const current = repository.branch();
  if (!options.usersOwn || current?.startsWith("refs/heads/crucible/")) return current;
  for (let count = 1;; count++) {
    const ref = `refs/heads/crucible/run-${start.slice(0, 8)}${count > 1 ? `-${count}` : ""}`;
    if (!repository.readRef(ref)) return ref;
  }
}

/** Adds to each component the branch that it works on. */
export function settleModules(
  manifest: Manifest,
  dir: string,
  places: ModulePlace[],
): ModulePlace[] {
  return places.map((place) => {
    const repository = new Repository(join(dir, place.gitDir));
    const head = repository.head();
    // A commit made in there by hand stays reachable when HEAD is put back.
    if (head) repository.writeRef(`refs/crucible/found/${head.slice(0, 8)}`, head);
    const isComponent = manifest.components.some(({ dir }) => dir === place.path);
    return isComponent ? { ...place, branch: readSetup(repository)?.branch } : place;
  });
}
