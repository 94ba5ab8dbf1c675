// How repositories, issues and pull requests are written.

import { UserError } from "../../../dsl/errors.ts";
import { githubApiUrl } from "../../base/github_token.ts";

export interface Repo {
  owner: string;
  repo: string;
}

/** An issue or a pull request. */
export interface Item extends Repo {
  number: number;
}

const REPO = String.raw`(\w[\w.-]*)/(?!\.\.?(?:$|[/#]))([\w.-]+)`;
const NUMBER = String.raw`([1-9]\d{0,9})`;
const SHORT = new RegExp(`^${REPO}#${NUMBER}$`);
const PAGE = new RegExp(`^/${REPO}/(?:issues|pull)/${NUMBER}(?:/|$)`);

export function parseRepo(text: string): Repo {
  const [, owner, repo] = new RegExp(`^${REPO}$`).exec(text) ?? [];
  if (owner) return { owner, repo };
  throw new UserError(`a repository is written OWNER/REPO, not ${JSON.stringify(text)}`);
}

/** Takes `owner/repo#7`, or the address of its page on the GitHub that `env` names. */
export function parseItem(text: string, env: Record<string, string>): Item {
  const url = /^https?:\/\//.test(text) ? URL.parse(text) : null;
  const [, owner, repo, number] = (url ? PAGE.exec(url.pathname) : SHORT.exec(text)) ?? [];
  if (!owner) {
    throw new UserError(
      `an issue or pull request is written OWNER/REPO#N or as its URL, not ${JSON.stringify(text)}`,
    );
  }
  // The same name on github.com would be a stranger's repository.
  if (url && !env.GITHUB_API_URL && !/^(www\.)?github\.com$/.test(url.host)) {
    throw new UserError(
      `${text} is not on ${githubApiUrl(env)}; set GITHUB_API_URL, such as ${url.origin}/api/v3`,
    );
  }
  return { owner, repo, number: Number(number) };
}

export function itemName({ owner, repo, number }: Item): string {
  return `${owner}/${repo}#${number}`;
}

export function isItemName(text: string): boolean {
  return SHORT.test(text);
}
