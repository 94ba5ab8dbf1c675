// Takes out of a draft whatever does not earn its place: keeps first, then files, then hunks. Each
// trial is measured against the whole draft, so all that is dropped together costs less than the
// allowed share of the gain, and small losses cannot add up.

import { OutOfTime } from "../../host/judge/measure.ts";
import { fromRaw } from "../../host/workspace/git/objects.ts";
import type { Hunk } from "../../host/workspace/result/blobs.ts";
import {
  type Draft,
  type Edits,
  rebase,
  type Step,
  toDraft,
} from "../../host/workspace/result/draft.ts";
import type { Target } from "../../host/workspace/result/target.ts";
import type { Comparison } from "../../journal/noise_types.ts";
import type { Keeps } from "./keeps.ts";
import type { Evidence, Prover } from "./prover.ts";

/** A hunk that changes up to this many lines in place is tried line by line. */
const SEPARATE_LINES = 5;
/** The closing comparisons get this many times as long as the first one took. */
const CLOSING_TIME = 3;

export interface Part {
  kind: "keep" | "file" | "hunk";
  name: string;
  fate: "dropped" | "stays" | "untried";
  /** What leaving it out costs, as a share of the gain, with the 95% interval of that. */
  share?: number;
  interval?: [number, number];
  /** Why it stays, where its share is not the reason. */
  note?: string;
}

export interface Minimised {
  draft: Draft;
  evidence: Evidence;
  parts: Part[];
}

export interface Search {
  target: Target;
  prover: Prover;
  keeps: Keeps;
  note(message: string): void;
}

/** A part, and the smallest things that it consists of. */
interface Removal<Item> {
  part: Part;
  items: Item[];
  /** How many parts had been dropped when its absence broke something. */
  brokeAt?: number;
}

interface Piece {
  path: string;
  /** Without one, the piece is the file's whole edit. */
  hunk?: Hunk;
}

/** `evidence` shows the gain of `full`. `allowed` is the share of it that may be given up. */
export class Minimiser {
  readonly #gain: number;
  readonly #parts: Part[] = [];
  #draft: Draft;
  /** The share of the gain that `#draft` lacks. */
  #lost = 0;
  #drops = 0;

  constructor(
    private readonly search: Search,
    private readonly full: Draft,
    private readonly evidence: Evidence,
    private readonly allowed: number,
  ) {
    const [{ before, after }] = evidence.metrics;
    this.#gain = Math.abs(after!.value - before!.value);
    this.#draft = full;
  }

  async run(): Promise<Minimised> {
    const { prover, note } = this.search;
    const { full, evidence } = this;
    const { deadline } = prover;
    const closing = CLOSING_TIME * 1000 * prover.assessSecs;
    prover.deadline = deadline - Math.min(closing, (deadline - Date.now()) / 2);
    await this.#dropKeeps();
    await this.#dropPieces();
    prover.deadline = deadline;

    const [draft, parts] = [this.#draft, this.#parts];
    if (draft === full) return { draft, evidence, parts };
    const fresh = await prover.assess(draft, "confirm");
    const { finding } = await this.#cost("confirm", draft, { max_pairs: 10 });
    if (fresh.holds && finding !== "worse") return { draft, evidence: fresh, parts };
    const why = fresh.holds ? "it lacks more of the gain than is allowed" : fresh.reason;
    note(`fresh readings do not confirm the smaller change, so nothing is dropped: ${why}`);
    return { draft: full, evidence, parts: [] };
  }

  /** The latest first, since it may build on the others. */
  async #dropKeeps(): Promise<void> {
    const { target, keeps } = this.search;
    const { steps } = this.full;
    const removals = steps.map((step): Removal<Step> => ({
      part: this.#part("keep", `${keeps.list(step.commits)}: ${keeps.subjectOf(step)}`),
      items: [step],
    }));
    await this.#sweep(
      removals.reverse(),
      (removed) => onHead(target, steps.filter((step) => !removed.has(step))),
    );
  }

  async #dropPieces(): Promise<void> {
    const { blobs } = this.search.target;
    const whole = this.#draft;
    const removals: Removal<Piece>[] = [];
    const pieces = new Map<string, Piece[]>();
    for (const [path, { from, to }] of whole.edits) {
      const hunks = (from && to && await blobs.hunks(from, to) || []).flatMap(byLines);
      const items: Piece[] = hunks.length > 1 ? hunks.map((hunk) => ({ path, hunk })) : [{ path }];
      pieces.set(path, items);
      removals.push({ part: this.#part("file", fromRaw(path)), items });
      for (const item of items.filter(({ hunk }) => hunk)) {
        const name = `${fromRaw(path)}:${item.hunk!.start + 1}`;
        removals.push({ part: this.#part("hunk", name), items: [item] });
      }
    }
    const isHunk = ({ part }: Removal<Piece>) => Number(part.kind === "hunk");
    const filesFirst = removals.toSorted((a, b) => isHunk(a) - isHunk(b));
    await this.#sweep(filesFirst, async (removed) => {
      const edits: Edits = new Map();
      for (const [path, { from, to }] of whole.edits) {
        const left = pieces.get(path)!.filter((piece) => !removed.has(piece));
        if (left.length === 0) continue;
        const id = left.length < pieces.get(path)!.length &&
          await blobs.patched(from!, left.map(({ hunk }) => hunk!));
        edits.set(path, { from, to: id ? { ...to!, id } : to });
      }
      // The states between the keeps were never tried without these pieces, so they become one.
      const commits = whole.steps.filter((step) => step.edits.keys().some((it) => edits.has(it)))
        .flatMap(({ commits }) => commits);
      return toDraft([{ commits, edits }]);
    });
  }

  #part(kind: Part["kind"], name: string): Part {
    this.#parts.push({ kind, name, fate: "untried" });
    return this.#parts.at(-1)!;
  }

  /** A part that something else needed is tried again once anything has gone, as that may have. */
  async #sweep<Item>(
    removals: Removal<Item>[],
    without: (removed: Set<Item>) => Promise<Draft | undefined>,
  ): Promise<void> {
    let removed = new Set<Item>();
    const isDue = ({ part, brokeAt = Infinity }: Removal<Item>) =>
      part.fate === "untried" || part.fate === "stays" && brokeAt < this.#drops;
    for (let next; (next = removals.find(isDue));) {
      const more = removed.union(new Set(next.items));
      let verdict;
      try {
        verdict = await this.#try(await without(more));
      } catch (error) {
        if (error instanceof OutOfTime) return;
        throw error;
      }
      const { broke, ...found } = verdict;
      Object.assign(next.part, { note: undefined, ...found });
      next.brokeAt = broke ? this.#drops : undefined;
      if (found.fate !== "dropped") continue;
      removed = more;
      for (const { part, items } of removals) {
        if (items.every((item) => removed.has(item))) part.fate = "dropped";
      }
    }
  }

  /** Goes on from `trial` if that is good enough. */
  async #try(trial?: Draft): Promise<Omit<Part, "kind" | "name"> & { broke?: true }> {
    const { prover } = this.search;
    const needed = (note: string) => ({ fate: "stays", note, broke: true } as const);
    if (!trial) return needed("a later keep builds on it");
    if (trial.edits.size === 0) return { fate: "stays", share: 1 - this.#lost };
    const fault = await prover.fault(trial, this.full);
    if (fault) return needed(`without it, ${fault}`);
    const { finding, effect, interval, exact, unsolved } = await this.#cost("trial", trial);
    if (finding === "invalid") return needed("without it, the reading is invalid");
    if (unsolved) return { fate: "stays", note: "without it, the goal is not solved" };

    const shareAt = (gain: number) => -gain / this.#gain - this.#lost + 0;
    const cost = {
      share: shareAt(effect!),
      ...!exact && { interval: interval!.map(shareAt).reverse() as [number, number] },
    };
    if (!this.#isFree(finding)) {
      const note = finding === "undecided" ? "too noisy to prove that it can go" : undefined;
      return { fate: "stays", ...cost, note };
    }
    const traded = await this.#objectiveLostIn(trial);
    if (traded) return { fate: "stays", ...cost, note: `the gain in ${traded} needs it` };
    const breach = await prover.breach(trial);
    if (breach) return { ...cost, ...needed(`without it, the rest ${breach}`) };
    this.#draft = trial;
    // An estimate with noise in it would blur every later part's share.
    if (exact) this.#lost += cost.share;
    this.#drops++;
    return { fate: "dropped", ...cost };
  }

  /** An objective's gain is held to the same share as the score's. */
  async #objectiveLostIn(trial: Draft): Promise<string | undefined> {
    const { prover } = this.search;
    const pairs = prover.pairs("trial", this.full, trial);
    for (const [index, { name, better, of }] of prover.objectives.entries()) {
      const { verdict, before, after } = this.evidence.metrics[index + 1];
      if (verdict !== "better") continue;
      const margin = -this.allowed * Math.abs(after!.value - before!.value);
      const { finding } = await pairs.compare(
        { ...prover.otherRule, direction: better!, margin },
        of,
      );
      if (!this.#isFree(finding)) return name;
    }
  }

  #isFree(finding: Comparison["finding"]): boolean {
    return finding === "better" || finding === "same" && this.allowed === 0;
  }

  /** `better` means that `draft` is proven to lack less of the gain than is allowed. */
  async #cost(purpose: string, draft: Draft, limits = {}) {
    const { prover } = this.search;
    const pairs = prover.pairs(purpose, this.full, draft);
    const margin = -this.allowed * this.#gain;
    const comparison = await pairs.compare({ ...prover.rule, ...limits, margin });
    const { best: [whole], candidate: [part] } = pairs.taken;
    return { ...comparison, unsolved: whole.solved && !part?.solved };
  }
}

/** Nothing if the steps do not merge without the others. */
export async function onHead({ head, blobs }: Target, steps: Step[]): Promise<Draft | undefined> {
  const merged = await rebase(steps, head.files, { blobs, neighbours: true });
  return "paths" in merged ? undefined : merged;
}

function byLines(hunk: Hunk): Hunk[] {
  const { start, end, lines } = hunk;
  if (lines.length !== end - start || lines.length > SEPARATE_LINES) return [hunk];
  return lines.map((line, at) => ({ start: start + at, end: start + at + 1, lines: [line] }));
}
