// Which rows of a run make up a result. The workspace's history has every keep in turn, but a keep
// that began from an earlier point undoes those since. A branch has only what the result descends
// from, and a stepping stone, which gains nothing itself, is part of the keep that it led to.

import { UserError } from "../../../dsl/errors.ts";
import { clip, printable } from "../../base/text/format.ts";
import type { Figure } from "../../host/judge/changes.ts";
import { engineAuthor } from "../../host/workspace/git/objects.ts";
import type { Uncommitted } from "../../host/workspace/result/result.ts";
import { activeObjectives, ancestry, objectiveValue, paretoFront } from "../../journal/archive.ts";
import {
  explain,
  isCandidate,
  isKept,
  isStillKept,
  type LoopState,
  type ResultRow,
  rowLabel,
  type Segment,
} from "../../journal/loop_state.ts";
import { emptyState, recordedRun } from "../../journal/mod.ts";
import { holdoutDoubt } from "../../journal/standing.ts";
import { archivedRuns } from "../../runtime/run/state_folder.ts";

const OFFERED = 12;

/** A row that has a commit in the result's history. */
export interface Keep {
  loop: LoopState;
  segment: Segment;
  row: ResultRow;
  /** The keep or the baseline that it descends from, and the stones since, newest first. */
  from: ResultRow;
  stones: ResultRow[];
  /** The result does not descend from it. */
  isUndone: boolean;
}

export interface Lineage {
  /** Newest first. */
  keeps: Keep[];
  /** Where the history ends, if that is not at the best. */
  end?: { head: string; last?: Uncommitted };
}

/** As the run's summary has it, in one word. */
export function keepId({ settings }: LoopState, row: ResultRow): string {
  return rowLabel(row, settings?.parallel).replace(" ", "-");
}

/** `candidate` names one of the latest run's, to take in place of the best. */
export function readLineage(stateDir?: string, candidate?: string): Lineage {
  const runs = stateDir === undefined ? [] : [...archivedRuns(stateDir), stateDir];
  const loops = runs.flatMap((dir) => recordedRun(dir)?.loop ?? []);
  const latest = loops.at(-1);
  const chosen = candidate === undefined ? undefined : candidateNamed(latest, candidate);
  const keeps = loops.flatMap((loop) =>
    loop.segments.flatMap((segment, index) =>
      segmentKeeps(loop, segment, loop === latest && chosen?.segment === index ? chosen : undefined)
    )
  ).reverse();
  if (!chosen || chosen === latest!.best) return { keeps };
  if (isStillKept(chosen)) return { keeps, end: { head: chosen.commit! } };
  const last = {
    tree: chosen.tree!,
    message: candidateMessage(latest!, chosen),
    // The row's time gives the same commit each time.
    author: engineAuthor(chosen.ts),
  };
  return { keeps, end: { head: keeps.find(({ row }) => row === chosen)!.from.commit!, last } };
}

/** Of the commit that is made for a candidate which the run did not keep. */
export function candidateMessage(loop: LoopState, row: ResultRow): string {
  return `candidate ${keepId(loop, row)}`;
}

/** What counts besides the score. A row that was kept stands on its score alone. */
export function objectiveFigures({ loop, row }: Keep): Figure[] {
  return (isKept(row) ? [] : activeObjectives(loop)).map((objective) => ({
    name: objective.label,
    unit: loop.segments.at(-1)!.baseline.metrics![objective.names[0]].unit,
    better: objective.direction,
    of(sample) {
      const value = objectiveValue(sample, objective);
      return Number.isNaN(value) ? null : value;
    },
  }));
}

function segmentKeeps(loop: LoopState, segment: Segment, chosen?: ResultRow): Keep[] {
  const { baseline, keeps } = segment;
  const line = new Set(ancestry(loop.rows, chosen ?? keeps.at(-1)));
  const rows = chosen && !isStillKept(chosen) ? [...keeps, chosen] : keeps;
  return rows.map((row) => {
    const stones: ResultRow[] = [];
    let from = baseline;
    for (const earlier of ancestry(loop.rows, row).drop(1)) {
      if (earlier.index <= baseline.index) break;
      if (isStillKept(earlier)) {
        from = earlier;
        break;
      }
      stones.push(earlier);
    }
    return { loop, segment, row, from, stones, isUndone: !line.has(row) };
  });
}

function candidateNamed(loop: LoopState | undefined, given: string): ResultRow {
  if (!loop?.best) throw new UserError("--candidate needs a loop that has measured one");
  const id = given.trim().replace(/\s+/, "-");
  if (id === "baseline") throw new UserError("there is nothing to adopt: you have the baseline");
  const named = loop.rows.findLast((row) =>
    isCandidate(row) && row.phase !== "epilogue" && keepId(loop, row) === id
  );
  if (!named) {
    const front = paretoFront(loop);
    const all = front.length > 1 ? front : loop.segments.at(-1)!.archive.slice(-OFFERED);
    const offer = all.filter(isCandidate)
      .map((row) => `\n  ${keepId(loop, row)}: ${printable(clip(row.note, 80))}`).join("");
    throw new UserError(
      `--candidate ${printable(given)} names none of the latest run's${
        offer && ", such as:"
      }${offer}`,
    );
  }
  const row = loop.rows[named.same_as ?? named.index];
  if (!isCandidate(row)) throw new UserError(`candidate ${id} has the baseline's files`);
  if (isKept(row) ? !row.lost : row.tree && row.score !== null) return row;
  const why = row.lost ? "a power loss took its files" : printable(clip(explain(row), 300));
  throw new UserError(`candidate ${id} has no score, so it cannot be adopted: ${why}`);
}

/** Why the result in a state folder must not be taken as it is. `commits` are those it holds. */
export function doubtAboutResult(stateDir: string, commits: Set<string>): string | undefined {
  // A result is what all the runs in a workspace kept, so each of their holdouts has a say in it.
  for (const dir of [stateDir, ...archivedRuns(stateDir).reverse()]) {
    const { loop } = recordedRun(dir) ?? emptyState();
    for (const segment of loop.segments) {
      const isPart = dir === stateDir || segment.keeps.some(({ commit }) => commits.has(commit!));
      const doubt = isPart && holdoutDoubt(loop, segment);
      if (doubt) return dir === stateDir ? doubt : `in an earlier run that it builds on, ${doubt}`;
    }
  }
}
