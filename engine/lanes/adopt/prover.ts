// Tests and measures drafts of a branch with the pack's judge, in a clone of the user's head. The
// clone is made only once the notebook lacks an answer.

import { UserError, userMessage } from "../../../dsl/errors.ts";
import type { BenchCall } from "../../host/judge/bench.ts";
import { type Rig, warmUp } from "../../host/judge/calibrate.ts";
import {
  type Change,
  changesIn,
  type Figure,
  metricFigures,
  scoreFigure,
  takenOnly,
} from "../../host/judge/changes.ts";
import { brokenGuard } from "../../host/judge/guards.ts";
import {
  judgeEnvironment,
  type Measured,
  OutOfTime,
  regimeEnvironment,
} from "../../host/judge/measure.ts";
import { Pairs, ruleAfter, typicalMetrics } from "../../host/judge/pairs.ts";
import type { Reading } from "../../host/judge/reading.ts";
import type { NoiseRule } from "../../host/judge/rule/mod.ts";
import { type Draft, draftKey, toDraft } from "../../host/workspace/result/draft.ts";
import type { Target } from "../../host/workspace/result/target.ts";
import { beats } from "../../journal/keep_rule.ts";
import type { Scale } from "../../journal/metrics.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { changeSummary } from "../../views/changes.ts";
import { type ThrowawayOptions, throwawayRig } from "../check/throwaway.ts";
import { type Keep, objectiveFigures } from "./lineage.ts";
import type { Notebook } from "./notebook.ts";

/** The draft that changes nothing. */
const HEAD: Draft = toDraft([]);

/** Enough for an interval that means something. */
const EVIDENCE_PAIRS = 6;
/** A share of a gain takes more readings to show than the gain did. */
const MAX_PAIRS = 40;

/** A draft against the head. */
export interface Evidence {
  holds: boolean;
  reason: string;
  tests: "pass" | "fail" | "none";
  /** The score comes first, then any objectives. Empty if either side could not be measured. */
  metrics: Change[];
  /** How many of them those are. */
  deciding?: number;
  /** Those that were checked, and hold. */
  guards: string[];
  holdout?: Change;
}

export interface ProverOptions extends ThrowawayOptions {
  notebook: Notebook;
  /** In epoch milliseconds. Past it, whatever is not in the notebook throws `OutOfTime`. */
  deadline: number;
}

export class Prover implements AsyncDisposable {
  readonly rule: NoiseRule;
  readonly objectives: Figure[];
  /** May be brought forward for a while, to leave time for what comes after. */
  deadline: number;
  /** How long the slowest assessment took, or would have without the notebook. */
  assessSecs = 0;
  #secs = 0;
  #opening?: Promise<Rig>;
  readonly #resources = new AsyncDisposableStack();
  readonly #scales = new Map<boolean, Scale | undefined>();
  readonly #trees = new Map<string, string>();

  /** `keep` is the result's last, whose series says how to measure. */
  constructor(
    private readonly manifest: Manifest,
    private readonly target: Target,
    private readonly keep: Keep,
    private readonly options: ProverOptions,
  ) {
    const rule = ruleAfter(manifest.judge!, keep.loop, keep.segment);
    this.rule = { ...rule, max_pairs: Math.max(rule.max_pairs, MAX_PAIRS) };
    this.objectives = objectiveFigures(keep);
    this.deadline = options.deadline;
  }

  /** For another figure than the score, which is noisy or not in its own right. */
  get otherRule(): NoiseRule {
    return { ...this.rule, exact: this.manifest.judge!.exact || undefined };
  }

  /** Any one of them can make a gain, so they share what the score leaves of the error rate. */
  objectivesIn(pairs: Pairs): Promise<Change[]> {
    return changesIn(pairs, this.objectives, { ...this.otherRule, alpha: this.rule.alpha / 2 });
  }

  /** Why a draft does not build or pass the tests, if it does not. `rival` is measured next. */
  async fault(draft: Draft, rival = HEAD): Promise<string | undefined> {
    const { note } = await this.#recall(`test ${draftKey(draft)}`, async (rig) => {
      const id = await this.#treeOf(rig, draft);
      const { fault } = await rig.bench.test(id, await this.#call(rig, draft, rival));
      return { note: fault?.note };
    });
    return note;
  }

  /** Readings for one `purpose`, which no other shares. `before` is the side `best`. */
  pairs(purpose: string, before: Draft, after: Draft): Pairs {
    const pairs: Pairs = new Pairs(async (side) => {
      const [draft, rival] = side === "best" ? [before, after] : [after, before];
      const name = [purpose, draftKey(before), draftKey(after), side, pairs.taken[side].length];
      const holdout = purpose === "holdout";
      const scale = await this.#scale(holdout);
      return (await this.#read(name.join(" "), draft, rival, { scale, holdout })).reading;
    });
    return pairs;
  }

  async assess(draft: Draft, purpose = "evidence"): Promise<Evidence> {
    const before = this.#secs;
    const evidence = await this.#assess(draft, purpose);
    this.assessSecs = Math.max(this.assessSecs, this.#secs - before);
    return evidence;
  }

  async #assess(draft: Draft, purpose: string): Promise<Evidence> {
    const judge = this.manifest.judge!;
    const { name } = this.target.head;
    const tests = judge.test_cmd === undefined ? "none" : "pass";
    const evidence: Evidence = { holds: false, reason: "", tests, metrics: [], guards: [] };
    const fault = await this.fault(draft);
    if (fault) {
      const anyway = await this.fault(HEAD, draft) ? ` (${name} fails without it too)` : "";
      return { ...evidence, tests: "fail", reason: fault + anyway };
    }
    const pairs = this.pairs(purpose, HEAD, draft);
    const [before, after] = [await pairs.at("best", 0), await pairs.at("candidate", 0)];
    if (!after.valid) return { ...evidence, reason: `its reading is invalid: ${after.note}` };
    if (!before.valid) {
      const holds = this.keep.segment.baseline.score === null;
      return { ...evidence, holds, reason: `the reading of ${name} is invalid: ${before.note}` };
    }
    const score = await this.#scoreChange(pairs, false);
    const objectives = await this.objectivesIn(pairs);
    const known = [score, ...objectives];
    const others = metricFigures(before.metrics)
      .filter(({ name }) => !known.some((it) => it.name === name));
    evidence.metrics = [...known, ...await changesIn(takenOnly(pairs), others, this.rule)];
    evidence.deciding = known.length;
    const gains = known.filter(({ verdict }) => verdict === "better");
    evidence.reason = (gains.length > 0 ? gains : [score]).map(changeSummary).join("; ");
    const isTrade = gains.length > 0 && gains[0] !== score;
    const winsOtherwise = isTrade || after.solved && !before.solved ||
      score.within === 0 && beats({ ...judge, ...this.rule }, after, before);
    if (score.verdict !== "better" && !winsOtherwise) {
      return { ...evidence, reason: `${evidence.reason}: ${score.verdict}` };
    }
    const breach = await this.breach(draft, pairs);
    if (breach) return { ...evidence, reason: `it ${breach}` };
    evidence.guards = judge.guards;
    if (!judge.holdout_cmd || winsOtherwise) return { ...evidence, holds: true };
    const holdout = await this.#scoreChange(this.pairs("holdout", HEAD, draft), true);
    if (holdout.verdict === "better") return { ...evidence, holdout, holds: true };
    return {
      ...evidence,
      holdout,
      reason: `the holdout does not follow: ${changeSummary(holdout)}`,
    };
  }

  /** Which guard a draft breaks, if any. `known` are readings of it against the head. */
  async breach(
    draft: Draft,
    known = this.pairs("glance", HEAD, draft),
  ): Promise<string | undefined> {
    const { guards, exact } = this.manifest.judge!;
    if (guards.length === 0) return;
    for (const side of ["best", "candidate"] as const) await known.at(side, exact ? 0 : 2);
    const baseline = typicalMetrics(known.taken.best) ?? {};
    const varying = Object.keys(baseline).filter((name) =>
      known.taken.best.some(({ metrics }) => metrics?.[name]?.value !== baseline[name].value)
    );
    const pairs = this.pairs("guard", HEAD, draft);
    const { rule } = this;
    return brokenGuard(guards, { rule, baseline, varying, known: known.taken.candidate, pairs });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#resources.disposeAsync();
  }

  async #scoreChange(pairs: Pairs, holdout: boolean): Promise<Change> {
    const { objective } = this.manifest.judge!;
    const figure = scoreFigure(objective, this.rule.direction, await this.#scale(holdout));
    const rule = holdout ? this.otherRule : this.rule;
    const [change] = await changesIn(pairs, [figure], { ...rule, minPairs: EVIDENCE_PAIRS });
    if (change.verdict === "undecided" && Date.now() >= this.deadline) throw new OutOfTime();
    return change;
  }

  /** The head may have other benchmarks than the run's baseline had, so it sets a scale anew. */
  async #scale(holdout: boolean): Promise<Scale | undefined> {
    if (this.manifest.judge!.bench_cmd === undefined) return;
    if (!this.#scales.has(holdout)) {
      const call = { holdout, segment: undefined };
      const { scale } = await this.#read(`scale ${holdout}`, HEAD, HEAD, call);
      this.#scales.set(holdout, scale);
    }
    return this.#scales.get(holdout);
  }

  #read(name: string, draft: Draft, rival: Draft, more: BenchCall): Promise<Measured> {
    return this.#recall(name, async (rig) => {
      const call = { ...await this.#call(rig, draft, rival), ...more };
      const measured = await rig.bench.read(await this.#treeOf(rig, draft), call);
      const { detail: _, output: __, ...reading }: Reading = measured.reading;
      return { ...measured, reading, scale: more.scale ? undefined : measured.scale };
    });
  }

  #recall<T>(question: string, findOut: (rig: Rig) => Promise<T>): Promise<T> {
    return this.options.notebook.recall(question, async () => {
      if (Date.now() >= this.deadline) throw new OutOfTime();
      const rig = await (this.#opening ??= this.#open());
      const started = Date.now();
      return { answer: await findOut(rig), secs: (Date.now() - started) / 1000 };
    }).then(({ answer, secs }) => {
      this.#secs += secs;
      return answer;
    });
  }

  async #call(rig: Rig, draft: Draft, rival: Draft): Promise<BenchCall> {
    const { segment } = this.keep;
    return {
      segment,
      env: draft === HEAD
        ? regimeEnvironment(segment.regime)
        : judgeEnvironment({ ...segment, keeps: [] }),
      rival: await this.#treeOf(rig, rival),
      deadline: this.deadline,
      signal: this.options.signal,
    };
  }

  async #open(): Promise<Rig> {
    const { target: { top, head }, options, options: { deadline, notebook } } = this;
    const late = Number.isFinite(deadline) ? [AbortSignal.timeout(deadline - Date.now() + 1)] : [];
    const signal = AbortSignal.any([...late, ...options.signal ? [options.signal] : []]);
    const manifest = { ...this.manifest, repo: { path: top, ref: head.commit } };
    try {
      const rig = this.#resources.use(await throwawayRig(manifest, { ...options, signal }));
      if (this.keep.segment.calibration?.place === "cold") rig.stage.place = "cold";
      const env = regimeEnvironment(this.keep.segment.regime);
      // Only a search tests enough trees to gain from the tests' caches.
      const tests = notebook.file !== undefined;
      await warmUp(rig, await rig.workspace.treeOf(), { env, tests, signal });
      return rig;
    } catch (error) {
      if (late[0]?.aborted) throw new OutOfTime();
      throw new UserError(`${head.name} cannot be set up for measuring: ${userMessage(error)}`);
    }
  }

  async #treeOf({ workspace }: Rig, draft: Draft): Promise<string> {
    const key = draftKey(draft);
    if (!this.#trees.has(key)) {
      const files = [];
      for (const [path, { to }] of draft.edits) {
        files.push({ path, mode: to?.mode, content: to && await this.target.blobs.read(to) });
      }
      this.#trees.set(key, await workspace.withFiles(workspace.head(), files));
    }
    return this.#trees.get(key)!;
  }
}
