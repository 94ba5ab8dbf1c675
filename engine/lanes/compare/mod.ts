// `crucible compare`: two states of a repository, each in a clone of its own, measured in turn.

import { UserError } from "../../../dsl/errors.ts";
import { describeMachine } from "../../base/machine.ts";
import { Bench } from "../../host/judge/bench.ts";
import {
  type Change,
  changesIn,
  type Figure,
  metricFigures,
  scoreFigure,
} from "../../host/judge/changes.ts";
import { OutOfTime } from "../../host/judge/measure.ts";
import { Pairs, ruleFor } from "../../host/judge/pairs.ts";
import { faultText, type Reading } from "../../host/judge/reading.ts";
import { git, noAnswer } from "../../base/git.ts";
import type { Scale } from "../../journal/metrics.ts";
import type { JudgeSettings, Manifest } from "../../pack/manifest/mod.ts";
import { type ThrowawayOptions, throwawayRig, whyNoClone } from "../check/throwaway.ts";
import { copyUncommitted } from "./working_tree.ts";

const WORKING_TREE = "working tree";
/** A quick benchmark gets as many pairs as fit in `secs`, since it tends to be a noisy one. */
const PAIRS = { least: 60, most: 250, secs: 120 };

export interface CompareOptions extends ThrowawayOptions {
  /** The top folder of the repository. */
  repo: string;
  before: string;
  /** The default is the working tree. */
  after?: string;
  maxPairs?: number;
  maxSecs?: number;
  tolerance?: number;
}

interface Named {
  name: string;
  /** Null for the working tree. */
  commit: string | null;
}

export interface Compared {
  before: Named;
  after: Named;
  /** Some metric is proven worse. */
  regression: boolean;
  metrics: Change[];
  readings: number;
  machine: string;
}

interface Reader extends AsyncDisposable {
  /** Each side has its own, since a benchmark may have been added or removed between them. */
  scale?: Scale;
  /** What its last reading took. */
  secs: number;
  read(deadline?: number): Promise<Reading>;
}

export async function compareTrees(manifest: Manifest, options: CompareOptions): Promise<Compared> {
  const { judge } = manifest;
  const obstacle = whyNoClone(manifest);
  if (!judge || obstacle) throw new UserError(`${manifest.path} cannot compare: ${obstacle}`);
  const { repo, maxPairs, maxSecs = Infinity, tolerance } = options;
  const deadline = Date.now() + maxSecs * 1000;
  const before = await resolve(repo, options.before);
  const after = options.after === undefined
    ? { name: WORKING_TREE, commit: null }
    : await resolve(repo, options.after);
  await using best = await openReader(manifest, before, options);
  await using candidate = await openReader(manifest, after, options);
  const pairs = new Pairs((side) => ({ best, candidate })[side].read(deadline));
  let first: Reading[];
  try {
    first = [await pairs.at("best", 0), await pairs.at("candidate", 0)];
  } catch (error) {
    if (!(error instanceof OutOfTime)) throw error;
    throw new UserError("--max-time ran out before each side had one reading");
  }
  const figures = figuresFor(judge, first, [best.scale, candidate.scale]);
  const metrics = await changesIn(pairs, figures, {
    ...ruleFor(judge, "lower"),
    max_pairs: maxPairs ?? pairsFor(best.secs + candidate.secs),
    tolerance,
  });
  if (metrics.every(({ before, after }) => !before || !after)) {
    throw new UserError(`${before.name} and ${after.name} report no metric in common`);
  }
  return {
    before,
    after,
    regression: metrics.some(({ verdict }) => verdict === "worse"),
    metrics,
    readings: pairs.taken.best.length + pairs.taken.candidate.length,
    machine: describeMachine(),
  };
}

function pairsFor(secsEach: number): number {
  return Math.min(PAIRS.most, Math.max(PAIRS.least, Math.floor(PAIRS.secs / secsEach)));
}

async function resolve(repo: string, name: string): Promise<Named> {
  const args = ["rev-parse", "-q", "--verify", "--end-of-options", `${name}^{commit}`];
  const commit = await git(args, { cwd: repo }).catch(noAnswer);
  if (commit) return { name, commit };
  throw new UserError(
    `${JSON.stringify(name)} is not a branch, tag or commit of ${repo}; in a shallow clone, ` +
      "fetch it first",
  );
}

async function openReader(
  manifest: Manifest,
  { name, commit }: Named,
  options: CompareOptions,
): Promise<Reader> {
  const { repo, signal } = options;
  await using resources = new AsyncDisposableStack();
  const ref = commit ?? (await resolve(repo, "HEAD")).commit!;
  const rig = resources.use(
    await throwawayRig({ ...manifest, repo: { path: repo, ref } }, options),
  );
  const edited = !commit && await copyUncommitted(repo, rig.workspace.dir, ref);
  const held = { tree: rig.workspace, prepared: !edited };
  const bench = new Bench(rig, { hold: () => Promise.resolve(held) });
  const owned = resources.move();
  const reader: Reader = {
    secs: 0,
    async read(deadline) {
      const { reading, scale, secs } = await bench.read(ref, {
        scale: reader.scale,
        deadline,
        signal,
      });
      reader.scale ??= scale;
      reader.secs = secs;
      if (reading.valid) return reading;
      throw new UserError(`cannot measure ${name}: ${faultText(reading)}`);
    },
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
  return reader;
}

/** `--metric` narrows the table, and with it what can count as a regression. */
function figuresFor(
  { objective, metric, direction }: JudgeSettings,
  [before, after]: Reading[],
  [scale, other]: (Scale | undefined)[],
): Figure[] {
  const scored = [scale, other].map((it) => it?.scored ?? []);
  const all = metricFigures({ ...before.metrics, ...after.metrics, ...before.metrics });
  const metrics = all.filter(({ name }) => !metric || scored.flat().includes(name));
  const isShared = scale?.unit === other?.unit && scale?.direction === other?.direction &&
    String(scored[0].toSorted()) === String(scored[1].toSorted());
  const isListed = scored[0].length === 1 && metrics.some(({ name }) => name === scored[0][0]);
  const score = scoreFigure(objective, scale?.direction ?? direction!, scale);
  if (!isShared) return metrics;
  return isListed
    ? metrics.map((it) => it.name === score.name ? { ...it, better: score.better } : it)
    : [...metrics, score];
}
