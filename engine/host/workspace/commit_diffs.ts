// Reads commits through the engine's own Git folder, so it is safe while a run is live.

import { Buffer } from "node:buffer";
import { join } from "node:path";
import { git, noAnswer } from "../../base/git.ts";
import { SecretBlobs } from "./git/secret_blobs.ts";
import { privateGitDir } from "./setup/records.ts";

/** Each commit's change, by id, without files that hold a secret. Empty if the workspace is gone. */
export async function commitDiffs(
  stateDir: string,
  commits: string[],
): Promise<Map<string, string>> {
  const args = [
    "--git-dir",
    privateGitDir("."),
    "diff-tree",
    "--stdin",
    "-r",
    "--patch",
    "--format=%x00%H%x00",
  ];
  const stdin = commits.map((id) => `${id}\n`).join("");
  const output = await git(args, { cwd: stateDir, stdin }).catch(noAnswer) ?? "";
  const secretBlobs = new SecretBlobs(join(privateGitDir(stateDir), "objects"));
  const shown = (patch: string) => Buffer.from(secretBlobs.leaveOut(Buffer.from(patch))).toString();
  const [, ...parts] = output.split(/\0([0-9a-f]{40,64})\0\n*/);
  return new Map(
    parts.flatMap((id, at) => at % 2 === 0 ? [[id, shown(parts[at + 1])] as const] : []),
  );
}
