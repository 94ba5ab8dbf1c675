import { resolve } from "node:path";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { git } from "../../../base/git.ts";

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
