// Repositories, issues and pull requests on the loopback GitHub API. Each repository is a real bare
// one, served by Git's own backend at the API's address, to holders of the token only.

import { join } from "node:path";
import { FakeGitHub, refusal, type Reply } from "./fake_github.ts";
import { scratch } from "./files.ts";
import { git } from "./git.ts";
import { serveGit } from "./git_server.ts";

type Pull = Reply<"pulls", "get"> & { repo: string };
type Kind = "comment" | "review" | "line";

const LISTS: Record<Kind, string> = {
  comment: "issues/:number/comments",
  review: "pulls/:number/reviews",
  line: "pulls/:number/comments",
};

export class FakeForge extends FakeGitHub {
  /** Every pull request, oldest first. A test may change one, for instance to close it. */
  readonly pulls: Pull[] = [];
  /** Runs once a pull request exists and before the answer is sent; a Response replaces that. */
  onOpened?: (pull: Pull) => Response | void | Promise<Response | void>;
  readonly #root = scratch();
  readonly #issues: (Reply<"issues", "get"> & { repo: string })[] = [];
  readonly #said: { item: string; kind: Kind; comment: object }[] = [];

  constructor() {
    super();
    const repoOf = ({ params }) => `${params.owner}/${params.repo}`;
    const route = (method, path, handler) =>
      this.on(
        `${method} /repos/:owner/:repo${path}`,
        (call) =>
          this.#root.exists(`${repoOf(call)}.git`) ? handler(repoOf(call), call) : undefined,
      );
    const find = (items, repo, { params }) =>
      items.find((item) => item.repo === repo && item.number === Number(params.number));
    const inState = (items, repo, { url }) =>
      items.filter((item) =>
        item.repo === repo && [item.state, "all"].includes(url.searchParams.get("state") ?? "open")
      );
    const asIssue = (pull) => ({ ...pull, labels: [], pull_request: { html_url: pull.html_url } });
    const allIssues = () => [...this.#issues, ...this.pulls.map(asIssue)];

    route("GET", "", (repo): Reply<"repos", "get"> => ({
      full_name: repo,
      clone_url: this.cloneUrl(repo),
      default_branch: "main",
    }));
    const ask = (repo, ...args) => {
      try {
        return git(this.gitDir(repo), ...args);
      } catch {
        return undefined;
      }
    };
    route(
      "GET",
      "/branches/:branch",
      (repo, { params }): Reply<"repos", "getBranch"> | undefined => {
        const name = decodeURIComponent(params.branch);
        const sha = ask(repo, "rev-parse", "--verify", `refs/heads/${name}`);
        return sha ? { name, commit: { sha } } : undefined;
      },
    );
    route("GET", "/compare/:basehead", (repo, { params }) => {
      const [base, head] = params.basehead.split("...");
      const shared = ask(repo, "merge-base", base, head);
      const ahead = base === head ? "identical" : "ahead";
      return shared &&
        { status: shared === base ? ahead : shared === head ? "behind" : "diverged" };
    });
    route("GET", "/issues", (repo, call) => inState(allIssues(), repo, call));
    route("GET", "/issues/:number", (repo, call) => find(allIssues(), repo, call));
    route("GET", "/pulls", (repo, call) => {
      const head = call.url.searchParams.get("head");
      return inState(this.pulls, repo, call).filter((pull) => !head || pull.head.label === head);
    });
    route("GET", "/pulls/:number", (repo, call) => find(this.pulls, repo, call));
    route(
      "PATCH",
      "/pulls/:number",
      (repo, call) => Object.assign(find(this.pulls, repo, call), call.body),
    );
    route("POST", "/pulls", (repo, { body }) => this.#open(repo, body));
    for (const [kind, path] of Object.entries(LISTS)) {
      route(
        "GET",
        `/${path}`,
        (repo, { params }) =>
          this.#said.filter((said) =>
            said.kind === kind && said.item === `${repo}#${params.number}`
          )
            .map(({ comment }) => comment),
      );
    }
    route(
      "POST",
      `/${LISTS.comment}`,
      (repo, { params, body }) => this.say(`${repo}#${params.number}`, "crucible-bot", body.body),
    );
  }

  /** Makes `owner/name`, as a bare clone of the repository at `from` or else empty. */
  addRepo(repo: string, from?: string): this {
    const command = from ? ["clone", "-q", "--bare", from] : ["init", "-q", "--bare", "-b", "main"];
    git(this.#root.dir, ...command, `${repo}.git`);
    git(this.gitDir(repo), "config", "http.receivepack", "true");
    return this;
  }

  gitDir(repo: string): string {
    return join(this.#root.dir, `${repo}.git`);
  }

  cloneUrl(repo: string): string {
    return `${this.url}/${repo}.git`;
  }

  /** Returns the issue, which a test may edit. Its `name` is `owner/repo#N`. */
  addIssue(repo: string, { title, body = "", labels = [], ...rest }) {
    const item = this.#newItem(repo, "issues");
    const issue = { ...item, title, body, labels: labels.map((name) => ({ name })), ...rest };
    this.#issues.push(issue);
    return issue;
  }

  /** A pull request whose branches need not exist. */
  addPull(repo: string, fields = {}) {
    const pull = { ...this.#newItem(repo, "pull"), head: { ref: "work" }, ...fields };
    this.pulls.push(pull);
    return pull;
  }

  /** Adds a conversation comment, a `review` or a comment on a `line`, by default from a member. */
  say(item: string, login: string, body: string, { kind = "comment" as Kind, ...fields } = {}) {
    const now = new Date().toISOString();
    const comment = {
      id: 1000 + this.#said.length,
      user: { login },
      author_association: "MEMBER",
      body,
      ...kind === "review" ? { state: "COMMENTED", submitted_at: now } : { created_at: now },
      ...fields,
    };
    this.#said.push({ item, kind, comment });
    return comment;
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    await super[Symbol.asyncDispose]();
    await this.#root[Symbol.asyncDispose]();
  }

  protected override serve(request: Request): Promise<Response> {
    if (!new URL(request.url).pathname.includes(".git/")) return super.serve(request);
    return serveGit(request, this.#root.dir, this.token);
  }

  #newItem(repo: string, page: string) {
    const number = [...this.#issues, ...this.pulls].filter((item) => item.repo === repo).length + 1;
    const now = new Date().toISOString();
    return {
      ...{ repo, number, name: `${repo}#${number}`, state: "open" },
      ...{ html_url: `${this.url}/${repo}/${page}/${number}`, created_at: now, updated_at: now },
    };
  }

  async #open(repo: string, { head, base, title, body, draft }) {
    const branches = git(this.gitDir(repo), "branch", "--format=%(refname:short)").split("\n");
    if (
      ![head, base].every((name) => branches.includes(name)) || title.length > 256 ||
      body.length > 65_536
    ) {
      return refusal(422, "Validation Failed");
    }
    if (
      this.pulls.some((pull) =>
        pull.repo === repo && pull.head.ref === head && pull.state === "open"
      )
    ) {
      return refusal(422, `A pull request already exists for ${head}.`);
    }
    const label = `${repo.split("/")[0]}:${head}`;
    const pull = this.addPull(repo, {
      title,
      body,
      draft,
      head: { ref: head, label },
      base: { ref: base },
    });
    return await this.onOpened?.(pull) ?? pull;
  }
}
