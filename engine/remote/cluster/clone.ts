import { UserError } from "../../../dsl/errors.ts";
import { githubGitEnv } from "../../base/github_token.ts";
import { describeExit, Processes } from "../../base/process/mod.ts";
import { gitLoginEnv, gitLogins } from "../../host/workspace/git/logins.ts";

export interface Remote {
  url: string;
  /** A branch, a tag or a whole commit id. The default is the remote's default branch. */
  ref?: string;
}

interface CloneOptions {
  env: Record<string, string>;
  depth?: number;
  signal?: AbortSignal;
}

/** A login in a URL would be readable by anyone who can list pods. */
export function refuseLogin(url: string): string {
  if (!/^https?:\/\/[^/]*@/.test(url)) return url;
  throw new UserError("the repository's URL must not hold a login; keep the token in a Secret");
}

/** Checks out one ref into a new folder, without its whole history, and returns the commit. */
export async function shallowClone(
  { url, ref = "HEAD" }: Remote,
  dir: string,
  { env, depth = 1, signal }: CloneOptions,
): Promise<string> {
  const base = { ...env, ...githubGitEnv(env), GIT_TERMINAL_PROMPT: "0" };
  const processes = new Processes({ env: { ...base, ...gitLoginEnv(gitLogins(env), base) } });
  const git = async (...args: string[]) => {
    const exit = await processes.run(["git", ...args], { cwd: dir, signal });
    if (exit.code !== 0) {
      throw new UserError(`cannot clone ${url} at ${ref}: ${describeExit(exit)}`);
    }
    return exit.stdout.trim();
  };
  await Deno.mkdir(dir, { recursive: true });
  await git("init", "--quiet");
  await git("remote", "add", "--", "origin", url);
  await git("fetch", "--quiet", `--depth=${depth}`, "--", "origin", ref);
  await git("checkout", "--quiet", "-B", "main", "FETCH_HEAD");
  await git("submodule", "--quiet", "update", "--init", "--recursive");
  return git("rev-parse", "HEAD");
}
