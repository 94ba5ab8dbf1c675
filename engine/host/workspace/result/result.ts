// Reading what was kept. Nothing here touches the workspace's files, so a run may be going on.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { noAnswer } from "../../../base/git.ts";
import type { Processes } from "../../../base/process/mod.ts";
import { isWithin, realLocation, remove } from "../files.ts";
import { Commits } from "../git/commits.ts";
import { Modules } from "../git/modules.ts";
import { fromRaw, GITLINK, toRaw } from "../git/objects.ts";
import { Plumbing } from "../git/plumbing.ts";
import { Repository } from "../git/repository.ts";
import { SecretBlobs } from "../git/secret_blobs.ts";
import { plainSettings } from "../git/settings.ts";
import { listComponents } from "../setup/assemble.ts";
import { HEAD_REF, readSetup, type SetupRecord } from "../setup/records.ts";
import type { Component } from "../types.ts";
import { dropPassingLargeFiles } from "./large_files.ts";
import { dropPassing, type KeptCommit, keptCommits, replay } from "./replay.ts";

export type { KeptCommit };

/** Gives the same first commit each time a history is published. */
const FIXED_AUTHOR = "Crucible <crucible@localhost> 946684800 +0000";

/** What one repository gained. */
export interface History {
  /** Undefined unless the pack is a composite. */
  component?: Component;
  /** The commit that the workspace was set up from, if its history did not start there. */
  upstream?: string;
  /** Oldest first. Their changes leave injected files out. */
  commits: KeptCommit[];
  injected: Set<string>;
  /** Injected files, other than frozen ones, that the commits changed. */
  leftOut: string[];
  /** Files above 50 MiB that the last commit has. */
  large: string[];
  /** Those that a later commit replaced or deleted, which `commits` do without. */
  dropped: string[];
  /** Files in which the last commit has a secret. `commits` do without any that came and went. */
  withSecrets: string[];
  /** The folder with its Git LFS data, if it has any. */
  lfs?: string;
  /** Git in this repository's objects, free of any configuration that a task wrote. */
  plumbing: Plumbing;
  /**
   * The commits replayed on the upstream commit, without injected files or any that holds a secret.
   * Push from `gitDir` (`git --git-dir ... push URL head:refs/heads/...`), which lasts as long as
   * the result.
   */
  withoutInjects(): Promise<Replayed>;
}

export interface Replayed {
  gitDir: string;
  base: string;
  head: string;
  commits: KeptCommit[];
  /** The files that it lacks because they hold a secret. */
  withSecrets: string[];
}

export interface Result extends Disposable {
  base: string;
  head: string;
  /** One for each component of a composite, otherwise one. */
  histories: History[];
  /** The whole change as Git prints it, less frozen files and secrets. `flags` default to `--patch`. */
  diff(flags?: string[]): Promise<Uint8Array>;
}

/** Files that were never committed, and the commit to make of them. */
export interface Uncommitted extends Pick<KeptCommit, "message" | "author"> {
  tree: string;
}

interface ResultOptions {
  processes: Processes;
  /** The default is where the workspace's setup ended. */
  base?: string;
  /** The default is the engine's last commit. */
  head?: string;
  /** Goes on top of `head`. Only objects are written. */
  last?: Uncommitted;
  /** In place of the manifest's workspace. */
  dir?: string;
}

export async function readResult(manifest: Manifest, options: ResultOptions): Promise<Result> {
  const dir = realLocation(options.dir ?? manifest.workspaceDir);
  const repository = Repository.at(dir);
  const setup = repository && readSetup(repository);
  if (!repository || !setup) throw new UserError(`there is no result yet: no run has used ${dir}`);
  const base = options.base ?? setup.base;
  const tip = options.head ?? repository.readRef(HEAD_REF) ?? base;
  const scratch = Deno.makeTempDirSync({ prefix: "crucible-result-" });
  const open = (name: string, of: Repository, { lfs }: SetupRecord) =>
    new Plumbing(join(scratch, name), dir, of, options.processes, { ...plainSettings(), lfs });
  try {
    const plumbing = open("root", repository, setup);
    const places = await Modules.discover(plumbing, base);
    const commits = new Commits(plumbing, places && new Modules(plumbing, places));
    const { last } = options;
    if (last && await plumbing.text(["cat-file", "-e", last.tree]).catch(noAnswer) === undefined) {
      throw new UserError(`the files of ${last.message} are no longer in ${dir}`);
    }
    const head = last ? await commits.create(last.tree, tip, last.message, last.author) : tip;
    const secretBlobs = new SecretBlobs(repository.objects.dir);
    const histories: History[] = [];
    for (const [index, component] of listComponents(manifest).entries()) {
      const linkAt = async (commit: string) =>
        (await commits.modules?.links(commit))?.find(({ path }) => path === component.path);
      const [from, to] = [await linkAt(base), await linkAt(head)];
      const own = from?.repository && readSetup(from.repository);
      if (!from || !to || !own) {
        throw new UserError(`the workspace has no component ${component.name}`);
      }
      const injected = setup.injected.filter((path) => isWithin(component.path, path))
        .map((path) => path.slice(component.path.length + 1));
      const history = await readHistory(
        open(String(index), from.repository!, own),
        { ...own, injected, frozen: injected },
        from.commit,
        to.commit,
        secretBlobs,
      );
      histories.push({ ...history, component });
    }
    if (histories.length === 0) {
      histories.push(await readHistory(plumbing, setup, base, head, secretBlobs));
    }
    // A link that is not checked out has no files to stand for it.
    const shownTree = async (commit: string) => {
      const tree = await commits.treeOf(commit);
      const links = (await commits.modules?.links(commit) ?? []).filter((link) => !link.repository)
        .map(({ path, commit }) => ({ path: toRaw(path), mode: GITLINK, id: commit }));
      if (links.length === 0) return tree;
      return repository.objects.writeTree([...await plumbing.list(tree), ...links]);
    };
    const diff = async (flags = ["--patch"]) => {
      const trees = [await shownTree(base), await shownTree(head)];
      const changed = await plumbing.fields(["diff-tree", "-r", "-z", "--name-only", ...trees]);
      const frozen = changed.map(fromRaw).filter((path) => setup.frozen.includes(path));
      const skipped = frozen.map((path) => `:(exclude,literal)${path}`);
      const output = await plumbing.bytes(["diff", ...flags, ...trees, "--", ...skipped]);
      return secretBlobs.leaveOut(output);
    };
    return { base, head, histories, diff, [Symbol.dispose]: () => remove(scratch) };
  } catch (error) {
    remove(scratch);
    throw error;
  }
}

/** Call it before any commit leaves the workspace. */
export function refuseSecrets(paths: string[]): void {
  if (paths.length === 0) return;
  throw new UserError(
    `the result has a secret in ${paths.join(", ")}; crucible diff gives the rest of it, and ` +
      "a .gitignore keeps such a file out of commits",
  );
}

async function readHistory(
  plumbing: Plumbing,
  setup: SetupRecord,
  base: string,
  head: string,
  secretBlobs: SecretBlobs,
): Promise<History> {
  const injected = new Set(setup.injected);
  const all = await keptCommits(plumbing, base, head);
  const isInjected = ({ path }: { path: string }) => injected.has(fromRaw(path));
  const without = async (kept: KeptCommit[]) => {
    const own = kept.map((it) => ({
      ...it,
      changes: it.changes.filter((one) => !isInjected(one)),
    }));
    const clean = dropPassing(own, ({ id }) => secretBlobs.has(id));
    return { ...await dropPassingLargeFiles(plumbing, clean.commits), withSecrets: clean.staying };
  };
  // An earlier version noted none as it committed.
  await secretBlobs.find(plumbing, all.flatMap(({ changes }) => changes));
  const { commits, staying: large, dropped, withSecrets } = await without(all);
  const touched = all.flatMap(({ changes }) => changes.filter(isInjected)).map(({ path }) =>
    fromRaw(path)
  );
  const leftOut = [...new Set(touched)].filter((path) => !setup.frozen.includes(path));
  const withoutInjects = async (): Promise<Replayed> => {
    const store = plumbing.repository.objects;
    // Later commits build on earlier runs', so the replay always starts where setup ended.
    const since = await without(await keptCommits(plumbing, setup.base, head));
    let files = await plumbing.list(setup.upstream ?? setup.base);
    const withSecrets = new Set(since.withSecrets);
    const isClean = ({ path }: { path: string }) => !withSecrets.has(fromRaw(path));
    if (!setup.upstream) {
      // Then the first commit is ours too, with whatever setup wrote.
      files = files.filter((file) => !isInjected(file));
      const found = new SecretBlobs(store.dir);
      await found.find(plumbing, files);
      for (const { id, path } of files) if (found.has(id)) withSecrets.add(fromRaw(path));
      files = files.filter(isClean);
    }
    const onto = setup.upstream ??
      store.writeCommit(store.writeTree(files), undefined, "Start", FIXED_AUTHOR);
    const commits = since.commits.map((it) => ({ ...it, changes: it.changes.filter(isClean) }))
      .filter(({ changes }) => changes.length > 0);
    // Git LFS reads its server from the `.lfsconfig` at HEAD, which must not be a task's.
    plumbing.ensure("refs/heads/result", `${onto}\n`);
    const last = replay(commits, { store, onto, files });
    return {
      gitDir: plumbing.gitDir,
      base: onto,
      head: last,
      commits,
      withSecrets: [...withSecrets],
    };
  };
  const lfs = setup.lfs && existsSync(join(setup.lfs, "objects")) ? setup.lfs : undefined;
  return {
    upstream: setup.upstream,
    commits,
    injected,
    leftOut,
    large,
    dropped,
    withSecrets,
    lfs,
    plumbing,
    withoutInjects,
  };
}
