// `crucible verify`: measures a run's baseline and its kept commit again, each in a clean checkout.

import { join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { UNCONFINED } from "../../host/agents/mod.ts";
import { figure } from "../../base/text/format.ts";
import { Clones } from "../../host/judge/clones.ts";
import { type Pairs, ruleAfter } from "../../host/judge/pairs.ts";
import { entryAt } from "../../host/workspace/files.ts";
import { openWorkspace } from "../../host/workspace/mod.ts";
import { ENGINE_FILES } from "../../host/workspace/tree/excludes.ts";
import { beats } from "../../journal/keep_rule.ts";
import type { LoopState, Segment } from "../../journal/loop_state.ts";
import { readRun } from "../../journal/mod.ts";
import { bearsOut, type Gain, gainIn, loopStanding } from "../../journal/standing.ts";
import { type JudgeSettings, loadPack } from "../../pack/manifest/mod.ts";
import { lockState, lockWorkspace } from "../../runtime/run/lock.ts";
import { archivedRuns, openChildren, resolveStateDir } from "../../runtime/run/mod.ts";
import { lastVariant, readStartRecord } from "../../runtime/run/state_folder.ts";
import { urlVariables } from "../../../dsl/plan/queries.ts";

export interface VerifyOptions {
  /** Defaults to `state` beside the manifest. */
  stateDir?: string;
  /** Runs the judge with no sandbox, even if the run had one. */
  unconfined?: boolean;
  /** The whole environment. Defaults to the process's. */
  env?: Record<string, string>;
  signal?: AbortSignal;
}

interface Finding {
  reproduced: boolean;
  reason: string;
  /** The fresh scores. Null where a reading was invalid. */
  measured: { baseline: number | null; best: number | null };
}

/** A segment that kept something, and its run. */
interface Claim {
  loop: LoopState;
  segment: Segment;
}

export interface Verification extends Finding {
  objective: string;
  commits: { baseline: string; best: string };
  /** The scores that the run recorded. */
  recorded: { baseline: number | null; best: number | null };
  /** Where it fails: what the run's workspace holds and a clean checkout lacks. */
  uncommitted: string[];
}

export async function verifyRun(path: string, options: VerifyOptions = {}): Promise<Verification> {
  const { env = Deno.env.toObject(), signal } = options;
  const { manifest, workflow } = await loadPack(path, {
    standIns: true,
    ...lastVariant(path, options.stateDir),
  });
  if (!manifest.judge) throw new UserError(`${path} has no [judge], so there is no gain to verify`);
  const stateDir = resolveStateDir(manifest, options.stateDir);
  const claim = lastGain(stateDir);
  if (!claim) {
    throw new UserError(`the run in ${stateDir} kept nothing, so there is no gain to verify`);
  }
  await using resources = new AsyncDisposableStack();
  const { token } = resources.use(await lockState(stateDir));
  resources.use(lockWorkspace(manifest.workspaceDir));
  const overrides = options.unconfined ? UNCONFINED : readStartRecord(stateDir)?.overrides;
  const children = { env, overrides, token, stateDir, withheld: urlVariables(workflow) };
  const processes = await openChildren(manifest, resources, children);
  const note = () => {};
  const workspace = await openWorkspace(manifest, {
    stateDir,
    processes,
    resume: true,
    note,
    signal,
  });
  resources.defer(() => workspace.close());
  const { loop, segment } = claim;
  const clones = resources.use(new Clones({ manifest, processes, workspace }, segment));
  const commits = { baseline: segment.baseline.commit!, best: segment.keeps.at(-1)!.commit! };
  const call = { segment, signal };
  const fault = await clones.bench.admit(commits.best, call);
  const finding = fault
    ? {
      reproduced: false,
      reason: `on the kept commit, ${fault.note}`,
      measured: { baseline: null, best: null },
    }
    : await reproduce(manifest.judge, claim, clones.pairs(call));
  const { baseline, best } = loopStanding(loop, segment)!;
  const clean = finding.reproduced ? undefined : await clones.hold(commits.best, call);
  return {
    ...finding,
    objective: manifest.judge.objective,
    commits,
    recorded: { baseline, best },
    uncommitted: clean ? missingFrom(workspace.dir, clean.tree.dir) : [],
  };
}

/** The segment that kept the latest run's commit: an earlier one, if nothing was kept since. */
function lastGain(stateDir: string): Claim | undefined {
  const { head } = readRun(stateDir).loop;
  for (const dir of [stateDir, ...archivedRuns(stateDir).reverse()]) {
    const { loop } = readRun(dir);
    const segment = loop.segments.findLast(({ keeps }) => keeps.length > 0);
    if (segment) return segment.keeps.at(-1)!.commit === head ? { loop, segment } : undefined;
  }
}

/** Whether fresh readings bear out the gain that the run recorded. */
async function reproduce(
  judge: JudgeSettings,
  { loop, segment }: Claim,
  pairs: Pairs,
): Promise<Finding> {
  const [before, after] = [await pairs.at("best", 0), await pairs.at("candidate", 0)];
  let measured = { baseline: before.score, best: after.score };
  const verdict = (reproduced: boolean, reason: string) => ({ reproduced, reason, measured });
  if (!after.valid) return verdict(false, `the kept commit's reading is invalid: ${after.note}`);
  if (!before.valid && segment.baseline.score !== null) {
    return verdict(false, `the baseline's reading is invalid: ${before.note}`);
  }
  const recorded = loopStanding(loop, segment)!;
  if (recorded.solved && !segment.baseline.solved) {
    return verdict(after.solved, `the kept commit is ${after.solved ? "" : "no longer "}solved`);
  }
  if (!before.valid) return verdict(true, "the kept commit is valid, and the baseline is not");

  const rule = ruleAfter(judge, loop, segment);
  const comparison = await pairs.compare(rule);
  const fresh = gainIn(comparison);
  measured = { baseline: fresh.baseline, best: fresh.best };
  const { exact, finding, note } = comparison;
  if (exact ? !beats({ ...judge, ...rule }, after, before) : finding !== "better") {
    return verdict(false, exact ? "the kept commit is no better than the baseline" : note);
  }
  // A judge that repeats its baseline exactly has no noise to excuse a shortfall.
  const strict = exact && !judge.exact && fresh.baseline === recorded.baseline;
  const claimed = `the run recorded ${figure(recorded.gain)}`;
  return fallsShort(fresh, recorded, strict)
    ? verdict(false, `the gain is only ${figure(fresh.gain)}, and ${claimed}`)
    : verdict(true, `${exact ? `the gain is ${figure(fresh.gain)}` : note}, and ${claimed}`);
}

function fallsShort(fresh: Gain, recorded: Gain, strict: boolean): boolean {
  if (recorded.gain === null || recorded.gain <= 0) return false;
  return strict ? fresh.gain! < recorded.gain * (1 - 1e-9) : !bearsOut(fresh, recorded);
}

const MOST = 20;

/** The first paths that the workspace has and a clean checkout lacks: its ignored files. */
function missingFrom(workspace: string, checkout: string): string[] {
  function* walk(folder: string): Generator<string> {
    const entries = [...Deno.readDirSync(join(workspace, folder))];
    for (const { name, isDirectory } of entries.sort((a, b) => a.name < b.name ? -1 : 1)) {
      const path = join(folder, name);
      if (name === ".git" || ENGINE_FILES.includes(path)) continue;
      const twin = entryAt(join(checkout, path));
      if (!twin) yield isDirectory ? `${path}/` : path;
      else if (isDirectory && twin.isDirectory) yield* walk(path);
    }
  }
  return walk("").take(MOST).toArray();
}
