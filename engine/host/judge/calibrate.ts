// Gets to know a judge on the baseline, before any turn: whether the tests pass and keep passing,
// whether its readings repeat, and whether it looks at the tree that it is given.

import { basename } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import type { Direction } from "../../../dsl/plan/types.ts";
import { printableLines } from "../../base/text/format.ts";
import type { Calibration, Place } from "../../journal/loop_events.ts";
import type { Scale } from "../../journal/metrics.ts";
import type { Workspace } from "../workspace/mod.ts";
import { isUsersOwn } from "../workspace/setup/users_work.ts";
import { isDependencyFile } from "../workspace/tree/prepare.ts";
import { BASELINE_IS_NOT_APPLIED } from "../world_commands.ts";
import { Bench, type BenchCall } from "./bench.ts";
import { checkGuards } from "./guards.ts";
import type { JudgeHost, Measured } from "./measure.ts";
import { type Fence, fenceFor, isFenced } from "./protect.ts";
import { faultText, type Reading } from "./reading.ts";
import { describeSpread, needsBaselineReading, summariseSpread } from "./rule/mod.ts";
import { ruleFor } from "./pairs.ts";
import { RunStage } from "./stages.ts";

/** No language takes this for a program, nor any judge for data. */
const RUBBISH = ") replaced to see whether the judge notices (\n";
/** A noisy reading within this share of the baseline's could be the baseline's. */
const NOISY_LIKENESS = 0.3;

export const BLIND = "the judge gave its usual score after every file that the agent may change " +
  "was replaced with rubbish, so it may not be measuring this tree; look for an absolute path, " +
  "an installed copy of the project, or a server that is already running";
export const FLAKY = "the tests are flaky: they passed and failed on the same untouched tree, so " +
  "a good candidate may be discarded, and a broken one kept";

/** All that measuring in one workspace takes. */
export interface Rig extends JudgeHost {
  workspace: Workspace;
  stage: RunStage;
  bench: Bench;
  fence: Fence;
}

/** `base` is the commit that the run began from. */
export async function rigFor(
  host: JudgeHost & { workspace: Workspace },
  base?: string,
): Promise<Rig> {
  const { manifest, processes, workspace } = host;
  const stage = new RunStage(manifest, workspace);
  const fence = await fenceFor(manifest, workspace, base ?? workspace.head());
  return { manifest, processes, workspace, stage, fence, bench: new Bench(host, stage) };
}

export interface CalibrateOptions extends BenchCall {
  /** Why the pack must be measured in its workspace, if it must. */
  tie?: string;
  /** One test run and one reading, for a look at the baseline. */
  glance?: boolean;
}

export interface Calibrated {
  calibration: Omit<Calibration, "judge">;
  /** All valid. */
  readings: Reading[];
  /** How long the slowest took. */
  secs: number;
  direction: Direction;
  scale?: Scale;
}

export class InvalidBaseline extends UserError {
  constructor({ manifest }: JudgeHost, readonly reading: Reading) {
    const hint = manifest.world.apply_cmd ? `\nNote that ${BASELINE_IS_NOT_APPLIED}.` : "";
    super(printableLines(`the baseline is invalid: ${faultText(reading)}${hint}`));
  }
}

/** Measures the workspace's last commit. Throws `InvalidBaseline`, or as `measure` does. */
export async function calibrate(rig: Rig, options: CalibrateOptions): Promise<Calibrated> {
  const home = await rig.workspace.treeOf();
  const { tie, glance } = options;
  const inWorkspace = (unguarded: string, found: Calibrated): Calibrated => ({
    ...found,
    calibration: { ...found.calibration, unguarded },
  });
  let found: Calibrated;
  try {
    found = await readBaseline(rig, home, tie ? "workspace" : "warm", options);
    if (tie) found = inWorkspace(tie, found);
  } catch (error) {
    if (tie || glance || !(error instanceof InvalidBaseline)) throw error;
    // The workspace may have what no commit does, such as data that the user put there.
    const why = `a clean tree does not work (${error.reading.note})`;
    found = inWorkspace(why, await readBaseline(rig, home, "workspace", options));
  }
  const { judge, world, workspaceDir } = rig.manifest;
  // Rubbish must not be deployed, nor written to a folder that the user may be looking at.
  const risky = world.apply_cmd || world.restore_cmd || isUsersOwn(rig.manifest, workspaceDir);
  if (glance || judge!.exact || risky) return found;

  const first = rig.stage.place;
  const place = await placeThatSees(rig, home, found, options);
  if (place && place !== first) {
    const again = await readBaseline(rig, home, place, options);
    return place === "cold" ? again : inWorkspace("the judge looks nowhere else", again);
  }
  rig.stage.place = first;
  if (first === "warm") await warmUp(rig, home, { ...options, scale: found.scale });
  return place ? found : { ...found, calibration: { ...found.calibration, blind: true } };
}

/** Fills the caches of the sides that have not had `home`. */
export function warmUp(
  { manifest, stage, bench }: Rig,
  home: string,
  { tests, ...call }: BenchCall & { tests?: boolean },
): Promise<void> {
  return stage.warm(home, async () => {
    await (tests ? bench.test(home, call) : bench.build(home, call));
    if (!manifest.judge!.exact) await bench.read(home, call);
  });
}

async function readBaseline(
  rig: Rig,
  home: string,
  place: Place,
  { glance, ...call }: CalibrateOptions,
): Promise<Calibrated> {
  const { bench, stage, manifest } = rig;
  const judge = manifest.judge!;
  const taken: Measured[] = [];
  const tests: { fault?: Reading; secs?: number }[] = [];
  const read = async () => {
    const measured = await bench.read(home, { ...call, scale: taken[0]?.scale });
    if (!measured.reading.valid) throw new InvalidBaseline(rig, measured.reading);
    if (taken.length === 0) checkGuards(judge.guards, measured.reading.metrics);
    taken.push(measured);
  };
  const direction = () => taken[0].scale?.direction ?? judge.direction!;
  const scores = () => taken.map(({ reading }) => reading.score!);
  const wantsMore = () =>
    taken.length === 0 || !glance && needsBaselineReading(ruleFor(judge, direction()), scores());

  stage.place = place;
  await stage.warm(home, async () => {
    // A first failure gets a second run, which tells broken tests from flaky ones.
    do tests.push(await bench.test(home, call)); while (tests.length < 2 && tests[0].fault);
    if (tests.every(({ fault }) => fault)) throw new InvalidBaseline(rig, tests[0].fault!);
    if (wantsMore()) await read();
  }, glance ? 1 : undefined);
  while (wantsMore()) await read();

  const readings = taken.map(({ reading }) => reading);
  const varying = Object.entries(readings[0].metrics ?? {})
    .filter(([name, { value }]) =>
      readings.some(({ metrics }) => metrics?.[name]?.value !== value)
    );
  const testSecs = tests.flatMap(({ secs }) => secs ?? []);
  return {
    readings,
    secs: Math.max(...taken.map(({ secs }) => secs)),
    direction: direction(),
    scale: taken[0].scale,
    calibration: {
      place,
      spread: describeSpread(summariseSpread(scores())),
      varying: varying.map(([name]) => name),
      flaky: tests.some(({ fault }) => fault) || undefined,
      test_secs: testSecs.length > 0 ? Math.max(...testSecs) : undefined,
    },
  };
}

/** The first place, from the present one on, in which spoiling the files shows in the reading. */
async function placeThatSees(
  { workspace, stage, bench, fence }: Rig,
  home: string,
  { readings, scale }: Calibrated,
  call: BenchCall,
): Promise<Place | undefined> {
  const paths = (await workspace.filesOf(home)).filter((path) =>
    !isFenced(fence, path) && !isDependencyFile(path) && !basename(path).startsWith(".")
  );
  if (paths.length === 0) return stage.place;
  const spoilt = await workspace.overwritten(home, paths, RUBBISH);
  const { mean, min, max } = summariseSpread(readings.map(({ score }) => score!));
  const likeness = min === max ? 0 : Math.max(max - min, NOISY_LIKENESS * Math.abs(mean));
  const places: Place[] = ["warm", "cold", "workspace"];
  for (const place of places.slice(places.indexOf(stage.place))) {
    stage.place = place;
    try {
      if (place === "workspace") await workspace.restore(undefined, spoilt);
      const { score } = (await bench.read(spoilt, { ...call, scale, onLine: undefined })).reading;
      if (score === null || Math.abs(score - mean) > likeness) return place;
    } finally {
      if (place === "workspace") await workspace.restore();
    }
  }
}
