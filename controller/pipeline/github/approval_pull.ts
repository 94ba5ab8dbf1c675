// Approval on GitHub: a pack is shown as a draft pull request in CONTROLLER_PACK_REPO.

import { join } from "node:path";
import { unpackPack } from "../../../engine/remote/cluster/pack_archive.ts";
import { parseRepo } from "../../../engine/remote/github/names.ts";
import { Processes } from "../../../engine/base/process/mod.ts";
import { codeSpan } from "../../../engine/base/text/markdown.ts";
import { git } from "../../../engine/base/git.ts";
import type { Controller } from "../../base/context.ts";
import { scratchFolder } from "../../catalog/packs/inspect.ts";
import { packArchive } from "../../catalog/packs/store.ts";
import { sql } from "../../base/store/sql.ts";
import { ifUnchanged, type IssueRow, move, NO_FAILURE } from "../issues.ts";
import { findScope } from "../scopes.ts";
import { pipelineSettings } from "../settings.ts";
import type { Scope } from "../types.ts";
import { connectGitHub } from "./logins.ts";

/** Every name and commit follows from the scope, so a second try finds the first one's work. */
export async function openApprovalPull(controller: Controller, issue: IssueRow): Promise<void> {
  const { db, config: { env }, signal } = controller;
  const { packRepo, approvers } = pipelineSettings(controller);
  const awaiting = { ...NO_FAILURE, status: "awaiting-approval", reason: null } as const;
  if (!packRepo) return void await move(controller, issue, awaiting);
  const { findPull, openDraft, pushBranches } = await import(
    "../../../engine/remote/github/pulls.ts"
  );
  const scope = (await findScope(db, issue))!;
  const github = await connectGitHub(controller, "publish");
  const { data: remote } = await github.rest.repos.get({ ...parseRepo(packRepo) });
  const repo = parseRepo(remote.full_name);
  const branch = `crucible-pack/${issue.key.replace(/[^\w-]/g, "-")}/${scope.id}`;
  await using scratch = scratchFolder(controller);
  const { gitDir, base, head } = await commitPack(controller, scope, scratch.path);
  let pull = await findPull(github, repo, branch);
  if (!pull) {
    const commits = { [branch]: head, [`${branch}-base`]: base };
    await pushBranches({ gitDir, url: remote.clone_url }, commits, { env, signal });
    const body = `An agent drafted this pack for ${codeSpan(issue.key)}. Read every file, ` +
      `starting with SCOPE.md: its commands will be run.\n\n` +
      `Digest: ${codeSpan(scope.pack_digest)}\n\n` +
      `An approving review, or the comment \`/approve\`, from ` +
      `${approvers.map((login) => codeSpan(login)).join(" or ")} starts the run. ` +
      `Closing this parks the issue. There is no need to merge it.`;
    const draft = { head: branch, base: `${branch}-base`, title: `Pack for ${issue.key}`, body };
    pull = await openDraft(github, repo, draft);
  }
  const url = pull.html_url;
  await ifUnchanged(controller, issue, async () => {
    await db.rows(sql`
      update scopes set approval_pr = ${url}, approval_commit = ${head} where id = ${scope.id}`);
    return await move(controller, issue, awaiting, { note: `asked for approval in ${url}` });
  });
}

/** An empty commit and the pack on top of it, the same whoever makes them and whenever. */
async function commitPack({ db, config }: Controller, scope: Scope, scratch: string) {
  const [gitDir, cwd] = [join(scratch, "git"), join(scratch, "pack")];
  Deno.mkdirSync(cwd);
  await unpackPack(await packArchive(db, scope.pack_digest), cwd);
  const env: Record<string, string> = { PATH: config.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  for (const role of ["AUTHOR", "COMMITTER"]) {
    env[`GIT_${role}_NAME`] = "Crucible";
    env[`GIT_${role}_EMAIL`] = "crucible@localhost";
    env[`GIT_${role}_DATE`] = scope.created_at;
  }
  const options = { cwd, processes: new Processes({ env }) };
  await git(["init", "--quiet", "--bare", gitDir], options);
  // The pack's own attributes must not make Git store other bytes than those that run.
  Deno.mkdirSync(join(gitDir, "info"), { recursive: true });
  Deno.writeTextFileSync(
    join(gitDir, "info/attributes"),
    "* -text -ident -working-tree-encoding\n",
  );
  const run = (...args: string[]) =>
    git([`--git-dir=${gitDir}`, `--work-tree=${cwd}`, ...args], options);
  const base = await run("commit-tree", "-m", "Start", await run("write-tree"));
  await run("add", "--all", "--force");
  const message = `Add the pack ${scope.pack_digest}`;
  const head = await run("commit-tree", "-p", base, "-m", message, await run("write-tree"));
  return { gitDir, base, head };
}
