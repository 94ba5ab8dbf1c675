// Where GitHub is and how to sign in to it, for its API and for Git.

import { Buffer } from "node:buffer";
import { UserError } from "../../dsl/errors.ts";
import { type Env, gitConfigEnv } from "./env.ts";

export const TOKEN_VARIABLES = ["AUTORESEARCH_PR_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"];

/** `publish` is for pushing and opening pull requests, which may have a token of their own. */
export type TokenUse = "read" | "publish";

export function githubToken(env: Env, use: TokenUse = "read"): string | undefined {
  const own = use === "publish" ? env.AUTORESEARCH_PR_TOKEN : undefined;
  return [own, env.GITHUB_TOKEN, env.GH_TOKEN].map((token) => token?.trim()).find(Boolean);
}

export function githubApiUrl(env: Env): string {
  const url = env.GITHUB_API_URL || "https://api.github.com";
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
    throw new UserError(`GITHUB_API_URL must be an http or https URL, not "${url}"`);
  }
  return url.replace(/\/+$/, "");
}

/** Variables that make Git send the token to this GitHub and no other host, outside argv. */
export function githubGitEnv(env: Env, use: TokenUse = "read"): Env {
  const token = githubToken(env, use);
  if (!token) return {};
  const origin = new URL(githubApiUrl(env)).origin.replace("//api.", "//");
  const login = Buffer.from(`x-access-token:${token}`).toString("base64");
  return gitConfigEnv(env, [[`http.${origin}/.extraHeader`, `Authorization: Basic ${login}`]]);
}

export function githubCloneUrl(env: Env, repo: string): string {
  return `${new URL(githubApiUrl(env)).origin.replace("//api.", "//")}/${repo}.git`;
}
