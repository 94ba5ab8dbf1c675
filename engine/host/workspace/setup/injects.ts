import { existsSync, globSync, readdirSync, statSync } from "node:fs";
import { basename, join, normalize, resolve } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import type { Inject, Manifest } from "../../../pack/manifest/mod.ts";
import { entryAt, isWithin, vacate } from "../files.ts";

export interface InjectedFile {
  /** Absolute. */
  from: string;
  /** Relative to the workspace. */
  to: string;
  frozen: boolean;
  /** Where the folder that it came with goes, if a folder was injected. */
  folder?: string;
}

/** Every file that the manifest injects, components included. A later entry beats an earlier one. */
export function expandInjects(manifest: Manifest): InjectedFile[] {
  const files = [
    ...manifest.components.flatMap(({ manifest, dir }) =>
      expandInjects(manifest).map((file) => ({
        ...file,
        to: join(dir, file.to),
        folder: file.folder && join(dir, file.folder),
      }))
    ),
    ...manifest.workspace.inject.flatMap((entry) => expand(entry, manifest)),
  ];
  const intoGit = files.find(({ to }) => to.split("/").includes(".git"));
  if (intoGit) throw new UserError(`cannot inject ${intoGit.to}: .git belongs to Git`);
  return [...new Map(files.map((file) => [file.to, file])).values()];
}

/** The folders that take no new files. */
export function frozenFolders(files: InjectedFile[]): string[] {
  return [...new Set(files.flatMap(({ frozen, folder }) => frozen && folder || []))];
}

/** Copies files in, replacing a link at the destination without following it. */
export function copyInjects(root: string, files: InjectedFile[]): void {
  for (const { from, to } of files) {
    if (entryAt(join(root, to))?.isDirectory) {
      throw new UserError(
        `cannot inject ${to}: it is a folder in the workspace; name a file in it`,
      );
    }
    const inPlace = entryAt(join(root, to))?.isFile && Deno.realPathSync(from) === join(root, to);
    if (!inPlace) Deno.copyFileSync(from, vacate(root, to));
  }
}

function expand(entry: Inject, { packDir, workspaceDir }: Manifest): InjectedFile[] {
  // `**` and `.` must not pull in the workspace or the records of earlier runs.
  const own = [workspaceDir, join(packDir, "state")].filter((dir) => !isWithin(dir, packDir));
  const isOwn = (path: string) =>
    basename(path) === ".git" || own.some((dir) => isWithin(dir, path));
  const walk = (
    from: string,
    to: string,
    frozen: boolean,
    above: string[] = [],
  ): InjectedFile[] => {
    const stats = statSync(from, { throwIfNoEntry: false });
    if (stats?.isFile()) return [{ from, to: normalize(to), frozen }];
    if (!stats?.isDirectory()) {
      throw new UserError(`cannot inject ${to}: ${from} is missing or is not a file or folder`);
    }
    const real = Deno.realPathSync(from);
    if (above.includes(real)) throw new UserError(`cannot inject ${to}: its links form a loop`);
    const files = readdirSync(from).sort().filter((name) => !isOwn(join(from, name)))
      .flatMap((name) => walk(join(from, name), join(to, name), frozen, [...above, real]));
    // The workspace's root is where tasks work, so it stays open.
    const folder = join(to, ".").replace(/\/$/, "");
    return folder === "." ? files : files.map((file) => ({ ...file, folder }));
  };
  if (typeof entry !== "string") return walk(resolve(packDir, entry.src), entry.dst, entry.frozen);
  if (!/[*?[{]/.test(entry) || existsSync(join(packDir, entry))) {
    return walk(join(packDir, entry), entry, true);
  }
  const matches = globSync(entry, { cwd: packDir }).filter((path) => !isOwn(join(packDir, path)));
  if (matches.length === 0) {
    throw new UserError(
      `the inject pattern ${JSON.stringify(entry)} matches nothing in ${packDir}`,
    );
  }
  return matches.sort().flatMap((path) => walk(join(packDir, path), path, true));
}
