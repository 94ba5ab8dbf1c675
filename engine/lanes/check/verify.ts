// `crucible verify`: measures a run's baseline and its kept commit again, each in a clean checkout.

import { UserError } from "../../../dsl/errors.ts";
import type { Segment } from "../../journal/loop_state.ts";
import { readRun } from "../../journal/mod.ts";
import { loadPack } from "../../pack/manifest/mod.ts";
import { Processes } from "../../base/process/mod.ts";
import { judgeEnvironment, measure, regimeEnvironment } from "../../host/judge/measure.ts";
import { invalid, type Reading } from "../../host/judge/reading.ts";
import { linkNeighbours } from "../../host/neighbours.ts";
import type { Side } from "../../journal/noise_types.ts";
import { runWorldCommand, worldToken } from "../../host/world_commands.ts";
import { childSettings } from "../../runtime/run/children.ts";
import { lockState } from "../../runtime/run/lock.ts";
import { archivedRuns, stateDirOf } from "../../runtime/run/mod.ts";
import { type IsolatedTree, openWorkspace } from "../../host/workspace/mod.ts";
import type { Bench } from "./bench.ts";
import { compare, type Comparison } from "./compare.ts";
import { missingFrom } from "./uncommitted.ts";

export interface VerifyOptions {
  /** Defaults to `state` beside the manifest. */
  stateDir?: string;
  /** The whole environment. Defaults to the process's. */
  env?: Record<string, string>;
  signal?: AbortSignal;
}

export interface Verification extends Comparison {
  objective: string;
  commits: { baseline: string; best: string };
  /** The scores that the run recorded. */
  recorded: { baseline: number | null; best: number | null };
  /** Where it fails: what the run's workspace holds and a clean checkout lacks. */
  uncommitted: string[];
}

export async function verifyRun(path: string, options: VerifyOptions = {}): Promise<Verification> {
  const { env = Deno.env.toObject(), signal } = options;
  const { manifest } = await loadPack(path, { standIns: true });
  if (!manifest.judge) throw new UserError(`${path} has no [judge], so there is no gain to verify`);
  const stateDir = stateDirOf(manifest, options.stateDir);
  const segment = lastGain(stateDir);
  if (!segment) {
    throw new UserError(`the run in ${stateDir} kept nothing, so there is no gain to verify`);
  }
  await using resources = new AsyncDisposableStack();
  const { token } = resources.use(await lockState(stateDir));
  const processes = resources.use(new Processes({ ...childSettings(manifest, env), token }));
  const note = () => {};
  const workspace = await openWorkspace(manifest, {
    stateDir,
    processes,
    resume: true,
    note,
    signal,
  });
  resources.defer(() => workspace.close());
  return await verifySegment({ manifest, processes, workspace, signal }, segment);
}

/** The segment that kept the latest run's commit: an earlier one, if nothing was kept since. */
function lastGain(stateDir: string): Segment | undefined {
  const { head } = readRun(stateDir).loop;
  for (const dir of [stateDir, ...archivedRuns(stateDir).reverse()]) {
    const segment = readRun(dir).loop.segments.findLast(({ keeps }) => keeps.length > 0);
    if (segment) return segment.keeps.at(-1)!.commit === head ? segment : undefined;
  }
}

async function verifySegment(bench: Bench, segment: Segment): Promise<Verification> {
  const { manifest, workspace, signal } = bench;
  const [baseline, best] = [segment.baseline, segment.keeps.at(-1)!];
  await using resources = new AsyncDisposableStack();
  const checkOut = async (from: string) => {
    const tree = await workspace.isolate({ from, signal });
    resources.defer(() => tree.release());
    linkNeighbours(manifest, tree.dir);
    return tree;
  };
  const trees = { best: await checkOut(baseline.commit!), candidate: await checkOut(best.commit!) };
  // The world is left as the run left it, whatever happens.
  resources.defer(() =>
    restoreWorld({ ...bench, signal: undefined }, workspace.dir, worldToken(best))
  );

  let inPlace: Side | undefined;
  const read = async (side: Side): Promise<Reading> => {
    const failure = side !== inPlace && await place(bench, trees[side], segment, side);
    inPlace = side;
    if (failure) return invalid(failure);
    const env = side === "best"
      ? regimeEnvironment(segment.regime)
      : judgeEnvironment({ ...segment, keeps: segment.keeps.slice(0, -1) });
    const options = { processes: bench.processes, env, signal };
    return (await measure(manifest.judge!, trees[side], options)).reading;
  };
  const comparison = await compare(manifest.judge!, segment, read);
  return {
    ...comparison,
    objective: manifest.judge!.objective,
    commits: { baseline: baseline.commit!, best: best.commit! },
    recorded: { baseline: baseline.score, best: best.score },
    uncommitted: comparison.reproduced ? [] : missingFrom(workspace.dir, trees.candidate.dir),
  };
}

/** Gives the world the state of one side. Returns why that failed, if it did. */
async function place(
  bench: Bench,
  { dir }: IsolatedTree,
  { baseline, keeps }: Segment,
  side: Side,
): Promise<string | undefined> {
  // The kept commit is applied as it was in the run: on top of the state kept before it.
  const before = side === "best" ? baseline : keeps.at(-2) ?? baseline;
  await restoreWorld(bench, dir, worldToken(before));
  if (side === "best" && bench.manifest.world.restore_cmd) return;
  return (await runWorldCommand(bench, "apply_cmd", dir, { signal: bench.signal })).failure;
}

async function restoreWorld(bench: Bench, dir: string, token?: string): Promise<void> {
  if (token === undefined) return;
  const options = { env: { CRUCIBLE_TOKEN: token }, signal: bench.signal };
  const { failure } = await runWorldCommand(bench, "restore_cmd", dir, options);
  if (failure) throw new UserError(`cannot verify: ${failure}`);
}
