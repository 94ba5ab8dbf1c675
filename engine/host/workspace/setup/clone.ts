// Cloning `[repo]`. These calls use the user's Git configuration, for credentials and proxies; they
// all run before any task has touched the clone.

import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf, UserError } from "../../../../dsl/errors.ts";
import { githubGitEnv, githubToken } from "../../../base/github_token.ts";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { remove } from "../files.ts";
import { gitLoginEnv, gitLogins } from "../git/logins.ts";
import { Repository } from "../git/repository.ts";
import { git, GitError, noAnswer } from "../../../base/git.ts";
import type { WorkspaceOptions } from "../types.ts";
import type { SetupRecord } from "./records.ts";

export type Source = NonNullable<Manifest["repo"]>;

const REMOTE_CHECK_MS = 10_000;
const NO_LOGIN = /could not read Username|Authentication failed/;

type CloneOptions = WorkspaceOptions & { packDir: string };

/** A GitHub token is the second choice, since it may open less than the user's own login does. */
export async function clone(source: Source, dir: string, options: CloneOptions): Promise<void> {
  const { env = options.processes.env } = options;
  try {
    await cloneWith(gitLoginEnv(gitLogins(env), env), source, dir, options);
  } catch (error) {
    const use = githubToken(env) ? "read" : "publish";
    if (!NO_LOGIN.test(messageOf(error)) || !githubToken(env, use)) throw error;
    // The folder itself may be a mounted volume.
    for (const name of existsSync(dir) ? readdirSync(dir) : []) remove(join(dir, name));
    await cloneWith(githubGitEnv(env, use), source, dir, options);
  }
}

async function cloneWith(
  login: Record<string, string>,
  source: Source,
  dir: string,
  options: CloneOptions,
): Promise<void> {
  const { processes, packDir, signal } = options;
  const location = sourceLocation(source, packDir);
  const shown = location.replace(/\/\/[^/]*@/, "//");
  if (source.path !== undefined) requireRepository(location);
  const env = { GIT_LFS_SKIP_SMUDGE: "1", ...login };
  const run = (cwd: string, ...args: string[]) => git(args, { cwd, env, processes, signal });
  const flags = [
    "-q",
    "--template=",
    "--no-hardlinks",
    "--origin=origin",
    "--config=core.autocrlf=false",
  ];
  try {
    const [edits] = await Promise.all([
      source.path !== undefined && !source.ref &&
      run(location, "--no-optional-locks", "status", "--porcelain", "-uno").catch(noAnswer),
      run(packDir, "clone", ...flags, "--", location, dir),
    ]);
    if (edits) options.note(`${shown} has uncommitted changes, which the workspace does not get`);
    if (source.ref) await checkOut(source.ref, shown, (...args) => run(dir, ...args));
    if (!Repository.at(dir)?.head()) {
      throw new UserError(
        `cannot clone ${shown}: it has no commit yet; commit the files to work on`,
      );
    }
    if (!existsSync(join(dir, ".gitmodules"))) return;
    // A repository on this machine may have submodules on this machine; a remote one may not.
    const local = source.path === undefined ? [] : ["-c", "protocol.file.allow=always"];
    await run(
      dir,
      ...local,
      "-c",
      "core.autocrlf=false",
      "submodule",
      "update",
      "-q",
      "--init",
      "--recursive",
    );
  } catch (error) {
    throw error instanceof GitError ? new UserError(`cannot clone ${shown}: ${error.said}`) : error;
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

function sourceLocation({ url, path }: Source, packDir: string): string {
  return url ?? resolve(packDir, path ?? ".");
}

function requireRepository(path: string): void {
  if (!existsSync(path)) throw new UserError(`[repo].path does not exist: ${path}`);
  if (Repository.at(path) || existsSync(join(path, "HEAD")) || Deno.statSync(path).isFile) return;
  const top = Repository.around(path)?.top;
  const fix = top
    ? `name its top folder, ${top}`
    : "run git init there and commit, or copy the files with [workspace].setup_cmd";
  throw new UserError(`[repo].path is not the top of a Git repository: ${path}; ${fix}`);
}

async function checkOut(
  ref: string,
  shown: string,
  run: (...args: string[]) => Promise<string>,
): Promise<void> {
  const find = (name: string) =>
    run("rev-parse", "-q", "--verify", "--end-of-options", `${name}^{commit}`).catch(noAnswer);
  const onBranch = ref !== "HEAD" && await find(`refs/remotes/origin/${ref}`);
  // Refs such as a pull request's do not come with a clone.
  const commit = onBranch || (await find(ref) ??
    await run("fetch", "-q", "--", "origin", ref).then(() => find("FETCH_HEAD"), noAnswer));
  if (!commit) {
    throw new UserError(
      `[repo].ref ${JSON.stringify(ref)} is not a branch, tag or commit of ${shown}`,
    );
  }
  await run("checkout", "-q", "-B", onBranch ? ref : "crucible/work", commit);
}
