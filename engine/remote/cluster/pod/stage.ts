// Puts a pack where its run can write to it. In a pod, this is the init container.

import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { git } from "../../../base/git.ts";
import { fetchWithRetry } from "../../../base/http/retry.ts";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { unpackPack } from "../pack_archive.ts";
import { hasJournal } from "./journal.ts";

/** Over two minutes of them, which outlasts a controller that is being replaced. */
const ATTEMPTS = 12;

/** `from` is a folder, an archive or an archive's URL. A run in progress keeps its workspace. */
export async function stagePack(
  from: string,
  to: string,
  env: Record<string, string>,
): Promise<void> {
  const entries = (dir: string) => readdirSync(dir).filter((name) => name !== "state");
  const resuming = hasJournal(join(to, "state"));
  const leftovers = resuming ? [] : entries(to);
  for (const name of leftovers) rmSync(join(to, name), { recursive: true });
  if (/^https?:\/\//.test(from)) return unpackPack(await download(from, env), to);
  if (!existsSync(from)) {
    throw new UserError(`the image has no pack at ${from}; add it there, or render with --pack`);
  }
  if (statSync(from).isFile()) return unpackPack(readFileSync(from), to);
  // An image's pack may come with a workspace, which must not be laid over the run's.
  for (const name of entries(from).filter((name) => !existsSync(join(to, name)))) {
    cpSync(join(from, name), join(to, name), { recursive: true, verbatimSymlinks: true });
  }
}

async function download(
  url: string,
  env: Record<string, string>,
): Promise<ReadableStream<Uint8Array>> {
  const token = env.CRUCIBLE_POD_TOKEN;
  const headers = { ...token && { authorization: `Bearer ${token}` } };
  const response = await fetchWithRetry(() => new Request(url, { headers }), {
    attempts: ATTEMPTS,
  });
  if (response.ok && response.body) return response.body;
  await response.body?.cancel();
  throw new UserError(`cannot fetch the pack from ${url}: HTTP ${response.status}`);
}

/** The folder of a `[repo].path` that lies in the pack, and so comes in its archive. */
export function shippedRepo({ repo, workspace, packDir }: Manifest): string | undefined {
  if (repo?.path === undefined || workspace.setup_cmd) return;
  const dir = resolve(packDir, repo.path);
  return `${dir}/`.startsWith(`${packDir}/`) ? dir : undefined;
}

/** An archive leaves out Git's own files, so the code to work on needs a first commit again. */
export async function commitShippedRepo(manifest: Manifest): Promise<void> {
  const cwd = shippedRepo(manifest);
  if (!cwd) return;
  const branch = manifest.repo!.ref ?? "main";
  const author = ["-c", "user.name=crucible", "-c", "user.email=crucible@localhost"];
  await git(["init", "-q", "--template=", `--initial-branch=${branch}`], { cwd });
  await git(["add", "-A", "--", ".", ":!state"], { cwd });
  await git([...author, "commit", "-q", "--no-gpg-sign", "-m", "The pack as registered"], { cwd });
}
