// Packs what a run has kept for its controller, since the workspace may go with a pod.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../../dsl/errors.ts";
import type { Env } from "../../base/env.ts";
import { Processes } from "../../base/process/mod.ts";
import { missingSecrets, resolveSecrets } from "../../host/agents/secrets.ts";
import { remove, replaceFile, textAt } from "../../host/workspace/files.ts";
import { fromRaw, GITLINK } from "../../host/workspace/git/objects.ts";
import { PACK_FILE, packBase, packCommits } from "../../host/workspace/result/packed.ts";
import { type History, readResult, type Replayed } from "../../host/workspace/result/result.ts";
import { resultDoubt } from "../../journal/standing.ts";
import { keptCommit, type RunState } from "../../journal/state.ts";
import { loadManifest } from "../../pack/manifest/mod.ts";
import { childSettings } from "../run/environment.ts";
import { EVIDENCE, RESULT_INDEX, type ResultIndex } from "./protocol.ts";

/** Leaves room for the tar and the gzip around it. */
const MAX_PACK_BYTES = EVIDENCE["run-result"].limitBytes - 2 ** 20;

type Packed = Omit<ResultIndex, "kept">;

/** Fills the folder of `run-result`, and with `isLast` that of `run-base`. A failure is in the index. */
export async function packKept(
  stateDir: string,
  state: RunState,
  { env, isLast }: { env: Env; isLast: boolean },
): Promise<void> {
  const [kept, doubt] = [keptCommit(state)!, resultDoubt(state.loop, state.shutdown?.outcome)];
  const dir = join(stateDir, EVIDENCE["run-result"].path);
  const baseDir = join(stateDir, EVIDENCE["run-base"].path);
  const earlier: ResultIndex | null = JSON.parse(textAt(join(dir, RESULT_INDEX)) ?? "null");
  const isDone = earlier?.kept === kept && earlier.doubt === doubt && existsSync(baseDir);
  if (isDone) return;

  async function pack(): Promise<Packed | undefined> {
    const manifest = await loadManifest(state.start!.manifest!);
    const processes = new Processes(childSettings(manifest, env));
    using result = await readResult(manifest, { processes, head: kept });
    const [history] = result.histories;
    if (history.component) throw new Error("a composite's result stays in its workspace");
    // Without the values, as after a crash, nothing could tell whether setup wrote one to a file.
    if (!history.upstream && missingSecrets(resolveSecrets(manifest, env)).length > 0) {
      if (earlier) return;
      throw new Error("the run was cut off, and its files cannot be checked for secrets");
    }
    const replayed = await history.withoutInjects();
    const size = await packCommits(history.plumbing, replayed, dir);
    if (size > MAX_PACK_BYTES) {
      throw new Error(`its ${Math.ceil(size / 2 ** 20)} MiB are over the limit of 255 MiB`);
    }
    if (isLast && replayed.commits.length > 0) {
      // Only the final tree needs it, and a partial clone may lack some of it.
      const size = await packBase(history.plumbing, replayed, baseDir).catch(() => Infinity);
      if (size > MAX_PACK_BYTES) remove(baseDir);
    }
    const { url, ref } = manifest.repo ?? {};
    return { ...describe(history, replayed), repo: { url: url?.replace(/\/\/[^/]*@/, "//"), ref } };
  }

  const packed = await pack().catch((error): Packed => {
    remove(join(dir, PACK_FILE));
    return { unstored: messageOf(error), warnings: [] };
  });
  if (packed) replaceFile(join(dir, RESULT_INDEX), JSON.stringify({ kept, doubt, ...packed }));
}

function describe(history: History, { base, head, commits, withSecrets }: Replayed): Packed {
  const changes = commits.flatMap(({ changes }) => changes);
  const paths = (some: typeof changes) => [...new Set(some.map(({ path }) => fromRaw(path)))];
  const lists = {
    "files that hold a secret are left out": withSecrets,
    "changes to injected files are left out": history.leftOut,
    "files above 50 MiB, which GitHub may refuse": history.large,
    "the new commits of submodules are not included": paths(
      changes.filter((it) => it.mode === GITLINK),
    ),
  };
  const warnings = Object.entries(lists).filter(([, names]) => names.length > 0)
    .map(([what, names]) => `${what}: ${names.slice(0, 20).join(", ")}`);
  if (history.lfs) warnings.push("files in Git LFS are only pointers");
  return { range: { base, head, commits: commits.length, files: paths(changes).length }, warnings };
}
