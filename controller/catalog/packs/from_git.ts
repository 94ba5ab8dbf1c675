// Fetching a pack from a Git repository.

import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { Processes } from "../../../engine/base/process/mod.ts";
import { git, GitError } from "../../../engine/base/git.ts";
import type { Context } from "../../base/context.ts";
import { invalid } from "../../base/errors.ts";
import { repositoryLogin } from "../secrets/repository.ts";
import { MANIFEST, scratchFolder } from "./inspect.ts";
import { type StoredPack, storePack } from "./store.ts";
import type { PackSource } from "../../base/pack_types.ts";
import { filterEnv } from "../../../engine/base/env.ts";

const FETCH_MS = 120_000;

const NETWORK_SETTINGS = /^(PATH|(https?|no|all)_proxy|(GIT_SSL|SSL_CERT|CURL_CA)_\w+)$/i;

interface Place {
  id?: string;
  repo: string;
  ref?: string;
  secret?: string;
}

export async function storeFromGit(
  context: Context,
  input: Place & { path?: string },
  vouched: boolean,
): Promise<{ source: PackSource; pack: StoredPack }> {
  const { repo, ref, path } = input;
  await using clone = scratchFolder(context);
  const rev = await checkOutRepository(context, input, { dir: clone.path, vouched, links: true });
  const dir = join(clone.path, path ?? "");
  const isInside = existsSync(join(dir, MANIFEST)) &&
    `${realpathSync(dir)}/`.startsWith(`${realpathSync(clone.path)}/`);
  if (!isInside) throw invalid("path", `${repo} has no ${join(path ?? "", MANIFEST)}`);
  return { source: { kind: "git", repo, ref, path, rev }, pack: await storePack(context, dir) };
}

/**
 * Returns the commit. Only a caller who is `vouched` for fetches as the host: from its disk, or with
 * its logins. Without `links`, a link becomes a file, so that reading the files stays among them.
 */
export async function checkOutRepository(
  context: Context,
  input: Place,
  { dir, vouched, links }: { dir: string; vouched: boolean; links: boolean },
): Promise<string> {
  const { repo, ref = "HEAD" } = input;
  const url = URL.parse(repo);
  if (url?.password || (url?.username && url.protocol !== "ssh:")) {
    throw invalid("repo", "the URL holds a credential, which would be stored and shown; remove it");
  }
  if (!vouched && !/^https?:\/\//.test(repo)) {
    throw invalid(
      "repo",
      "give an https URL; only an administrator fetches over SSH or from a path",
    );
  }
  const { config, signal } = context;
  const env = vouched ? { ...config.env, GIT_ALLOW_PROTOCOL: "https:http:ssh:git:file" } : {
    ...filterEnv(config.env, (name) => NETWORK_SETTINGS.test(name)),
    HOME: "/nonexistent",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_ALLOW_PROTOCOL: "https:http",
  };
  const login = await repositoryLogin(context, input, { env, unapproved: !vouched });
  const processes = new Processes({ env: { ...env, ...login } });
  const options = { cwd: dir, processes, timeoutMs: FETCH_MS, signal };
  const run = (...args: string[]) => git(args, options);
  await run("init", "-q", "--template=");
  const fetchRef = () => run("fetch", "-q", "--depth=1", "--", repo, ref).then(() => "FETCH_HEAD");
  // A server gives a commit only for its whole id, so a short one is looked for in the history.
  async function fetchHistory(error: unknown): Promise<string> {
    if (!/^[\da-f]{4,39}$/i.test(ref)) throw error;
    await run("fetch", "-q", "--tags", "--", repo, "+refs/heads/*:refs/remotes/origin/*");
    return await run("rev-parse", "--verify", `${ref}^{commit}`).catch(() => Promise.reject(error));
  }
  const commit = await fetchRef().catch(fetchHistory).catch((error) => {
    if (!(error instanceof GitError)) throw error;
    const field = /remote ref|not our ref/.test(error.said) ? "ref" : "repo";
    throw invalid(field, `cannot fetch ${ref} of ${repo}: ${error.said}`);
  });
  await run("-c", "core.autocrlf=false", "-c", `core.symlinks=${links}`, "checkout", "-q", commit);
  return await run("rev-parse", "HEAD");
}
