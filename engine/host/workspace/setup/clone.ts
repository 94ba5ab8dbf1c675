// Cloning `[repo]`. These calls use the user's Git configuration, for credentials and proxies; they
// all run before any task has touched the clone.

import { existsSync, readdirSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { messageOf, UserError } from "../../../../dsl/errors.ts";
import { githubGitEnv, githubToken } from "../../../base/github_token.ts";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { remove } from "../files.ts";
import { gitLoginEnv, gitLogins } from "../git/logins.ts";
import { Repository } from "../git/repository.ts";
import { applySettings, readSettings } from "../git/settings.ts";
import { git, GitError, noAnswer, requireSuccess } from "../../../base/git.ts";
import type { WorkspaceOptions } from "../types.ts";
import type { SetupRecord } from "./records.ts";

export type Source = NonNullable<Manifest["repo"]>;

const REMOTE_CHECK_MS = 10_000;
const NO_LOGIN = /could not read Username|Authentication failed/;
const UNLISTED = "a repository that .gitmodules does not list";

const CLONE = ["clone", "-q", "--template=", "--no-hardlinks", "--no-checkout", "--origin=origin"];

type CloneOptions = WorkspaceOptions & { packDir: string };
type Run = (cwd: string, ...args: string[]) => Promise<string>;

interface Cloning extends CloneOptions {
  run: Run;
  /** The workspace. */
  top: string;
  /** Whether `[repo]` is a path. */
  trusted: boolean;
}

/**
 * Returns the checkout that it cloned, if that is on this machine. A GitHub token is the second
 * choice, since it may open less than the user's own login does.
 */
export async function clone(
  source: Source,
  dir: string,
  options: CloneOptions,
): Promise<string | undefined> {
  const { env = options.processes.env } = options;
  try {
    return await cloneWith(gitLoginEnv(gitLogins(env), env), source, dir, options);
  } catch (error) {
    const use = githubToken(env) ? "read" : "publish";
    if (!NO_LOGIN.test(messageOf(error)) || !githubToken(env, use)) throw error;
    // The folder itself may be a mounted volume.
    for (const name of existsSync(dir) ? readdirSync(dir) : []) remove(join(dir, name));
    return await cloneWith(githubGitEnv(env, use), source, dir, options);
  }
}

async function cloneWith(
  env: Record<string, string>,
  source: Source,
  dir: string,
  options: CloneOptions,
): Promise<string | undefined> {
  const { processes, packDir, signal, note } = options;
  const location = sourceLocation(source, packDir);
  const shown = location.replace(/\/\/[^/]*@/, "//");
  const run: Run = (cwd, ...args) => git(args, { cwd, env, processes, signal });
  if (source.path !== undefined) await requireRepository(resolve(packDir, source.path), run);
  const local = source.path !== undefined && Repository.at(location) ? location : undefined;
  try {
    const [edits] = await Promise.all([
      local && !source.ref &&
      run(local, "--no-optional-locks", "status", "--porcelain", "-uno").catch(noAnswer),
      run(packDir, ...CLONE, "--", location, dir),
    ]);
    if (edits) note(`${shown} has uncommitted changes, which the workspace does not get`);
    if (source.ref) await chooseRef(source.ref, shown, dir, run);
    if (!Repository.at(dir)?.head()) {
      throw new UserError(
        `cannot clone ${shown}: it has no commit yet; commit the files to work on`,
      );
    }
    await checkOut(dir, local, { ...options, run, top: dir, trusted: source.path !== undefined });
    return local;
  } catch (error) {
    throw error instanceof GitError ? new UserError(`cannot clone ${shown}: ${error.said}`) : error;
  }
}

/** Writes the files of a new clone's HEAD and its submodules as the checkout `local` would. */
async function checkOut(dir: string, local: string | undefined, options: Cloning): Promise<void> {
  const { run, processes } = options;
  const repository = Repository.at(dir)!;
  const settings = local && await readSettings(local, Repository.at(local)!, { processes });
  if (settings) applySettings(settings, repository);
  const write = () => run(dir, "reset", "-q", "--hard", "--no-recurse-submodules");
  await write().catch(async (error) => {
    if (!local || !/\blfs\b/.test(messageOf(error))) throw error;
    // The user has not downloaded this commit's data, and only their repository knows where it is.
    await run(local, "lfs", "fetch", "origin", repository.head()!).catch(() =>
      Promise.reject(error)
    );
    await write();
  });
  const list = ["git", "-c", "core.fsmonitor=", "ls-files", "-z", "-t", "--stage"];
  const listed = await processes.capture(list, { cwd: dir });
  const links = new TextDecoder().decode(requireSuccess("ls-files", listed))
    .matchAll(/(?:^|\0)H 160000 (\w+) 0\t([^\0]+)/g);
  for (const [, commit, path] of links) await addModule(dir, local, { path, commit }, options);
}

/** The user's own copy comes first: it has their settings, and commits that they have not pushed. */
async function addModule(
  parent: string,
  local: string | undefined,
  { path, commit }: { path: string; commit: string },
  options: Cloning,
): Promise<void> {
  const { run, note, top, trusted } = options;
  const dir = join(parent, path);
  const name = relative(top, dir);
  const submodule = (...args: string[]) =>
    // A repository on this machine may have submodules on this machine; a remote one may not.
    run(
      parent,
      ...trusted ? ["-c", "protocol.file.allow=always"] : [],
      "submodule",
      "-q",
      ...args,
      "--",
      `:(literal)${path}`,
    );
  const declared = await submodule("init").catch(noAnswer) !== undefined;
  const theirs = local && Repository.at(join(local, path)) && join(local, path);
  if (theirs && await run(theirs, "cat-file", "-e", commit).catch(noAnswer) !== undefined) {
    await run(parent, ...CLONE, "--", theirs, dir);
    await run(dir, "update-ref", "--no-deref", "HEAD", commit);
    await checkOut(dir, theirs, options);
    if (declared) await submodule("absorbgitdirs").catch(noAnswer);
    else note(`${name} is ${UNLISTED}; it is cloned from ${theirs}`);
  } else if (!declared) {
    note(`${name} is empty in the workspace: it is ${UNLISTED}`);
  } else {
    await submodule("update", "--checkout", "--init", "--recursive").catch((error) => {
      if (!local || theirs || !(error instanceof GitError) || Repository.at(dir)) throw error;
      note(`the submodule ${name} is empty, as in your checkout: ${error.said}`);
    });
  }
}

/** Whether `[repo]` now names another commit than the one cloned. Unknown counts as no. */
export async function hasMovedOn(
  { repo, packDir }: Manifest,
  setup: SetupRecord,
  { processes, signal }: WorkspaceOptions,
): Promise<boolean> {
  if (!repo || !setup.clonedFrom || !setup.upstream) return false;
  if (setup.clonedFrom !== describeSource(repo)) return true;
  const ref = repo.ref ?? "HEAD";
  const args = ["ls-remote", "--", sourceLocation(repo, packDir), ref, `${ref}^{}`];
  const listed = await git(args, { cwd: packDir, processes, signal, timeoutMs: REMOTE_CHECK_MS })
    .catch(noAnswer);
  const rows = listed?.split("\n").filter((row) => !row.includes("\trefs/remotes/")) ?? [];
  return Boolean(rows[0]) && !rows.some((row) => row.startsWith(setup.upstream!));
}

export function describeSource({ url, path, ref }: Source): string {
  return JSON.stringify([url?.replace(/\/\/[^/]*@/, "//"), path, ref]);
}

/** For a folder inside a repository, the whole repository. */
function sourceLocation({ url, path }: Source, packDir: string): string {
  if (url) return url;
  const given = resolve(packDir, path ?? ".");
  return existsSync(given) && !isBare(given) && Repository.around(given)?.top || given;
}

/** A bundle counts. */
function isBare(path: string): boolean {
  return existsSync(join(path, "HEAD")) && existsSync(join(path, "objects")) ||
    Deno.statSync(path).isFile;
}

async function requireRepository(path: string, run: Run): Promise<void> {
  if (!existsSync(path)) throw new UserError(`[repo].path does not exist: ${path}`);
  if (Repository.at(path) || isBare(path)) return;
  const top = Repository.around(path)?.top;
  if (top && await run(path, "ls-tree", "HEAD").catch(noAnswer)) return;
  throw new UserError(
    top
      ? `[repo].path has no committed file in the repository ${top}: ${path}; commit the files to work on`
      : `[repo].path is not in a Git repository: ${path}; run git init there and commit, or copy the files with [workspace].setup_cmd`,
  );
}

/** Puts HEAD on a branch at `ref`, and writes no file. */
async function chooseRef(ref: string, shown: string, dir: string, runIn: Run): Promise<void> {
  const run = (...args: string[]) => runIn(dir, ...args);
  const find = (name: string) =>
    run("rev-parse", "-q", "--verify", "--end-of-options", `${name}^{commit}`).catch(noAnswer);
  const onBranch = ref !== "HEAD" && await find(`refs/remotes/origin/${ref}`);
  // Refs such as a pull request's do not come with a clone.
  const commit = onBranch || (await find(ref) ??
    await run("fetch", "-q", "--update-shallow", "--", "origin", ref).then(
      () => find("FETCH_HEAD"),
      noAnswer,
    ));
  if (!commit) {
    throw new UserError(
      `[repo].ref ${JSON.stringify(ref)} is not a branch, tag or commit of ${shown}`,
    );
  }
  Repository.at(dir)!.point(commit, `refs/heads/${onBranch ? ref : "crucible/work"}`);
}
