// What the journals know of a result's commits, and the commit messages that follow from it.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { clip, plural } from "../../base/text/format.ts";
import { printable, printableLines } from "../../base/text/terminal.ts";
import { type Change, scoreFigure } from "../../host/judge/changes.ts";
import { type Step, stepsFrom } from "../../host/workspace/result/draft.ts";
import type { KeptCommit } from "../../host/workspace/result/replay.ts";
import { fromRaw } from "../../host/workspace/git/objects.ts";
import type { LoopState, ResultRow, Segment } from "../../journal/loop_state.ts";
import { JOURNAL_FILE, readRun } from "../../journal/mod.ts";
import { inertInCommit } from "../../remote/github/commit_text.ts";
import { archivedRuns } from "../../runtime/run/state_folder.ts";
import { changeSummary, percent } from "../../views/changes.ts";

const SUBJECT_LENGTH = 72;
const ACCOUNT_LENGTH = 4000;
/** A row is journalled right after its commit is made. */
const SAME_MOMENT_MS = 60_000;

export interface Keep {
  loop: LoopState;
  segment: Segment;
  row: ResultRow;
  /** The row that it beat. */
  beaten: ResultRow;
}

export class Keeps {
  /** Newest first. */
  readonly #all: Keep[];

  constructor(stateDir?: string) {
    const runs = stateDir === undefined ? [] : [...archivedRuns(stateDir), stateDir];
    this.#all = runs.filter((dir) => existsSync(join(dir, JOURNAL_FILE))).flatMap((dir) => {
      const { loop } = readRun(dir);
      return loop.segments.flatMap((segment) =>
        segment.keeps.map((row, index) => {
          return { loop, segment, row, beaten: segment.keeps[index - 1] ?? segment.baseline };
        })
      );
    }).reverse();
  }

  /** A component's commit, or one that came from a controller, has another id than its row. */
  of({ id, message, author }: KeptCommit): Keep | undefined {
    const iter = /^(?:iter (\d+)|wide round): keep/.exec(message);
    const time = Number(author.split(" ").at(-2)) * 1000;
    const isLike = ({ row }: Keep) =>
      iter && row.iter === Number(iter[1] ?? 0) && Math.abs(row.ts - time) < SAME_MOMENT_MS;
    return this.#all.find(({ row }) => row.commit === id) ?? this.#all.find(isLike);
  }

  /** As `--pick` takes it: the iteration, or the commit where that is not enough. */
  nameOf(commit: KeptCommit): string {
    const keep = this.of(commit);
    const isLatest = keep && keep === this.#all.find(({ row }) => row.iter === keep.row.iter);
    return isLatest ? String(keep.row.iter) : commit.id.slice(0, 10);
  }

  /** `keep 3`, `keeps 3, 5`. */
  list(commits: KeptCommit[]): string {
    return `keep${commits.length > 1 ? "s" : ""} ${
      commits.map((it) => this.nameOf(it)).join(", ")
    }`;
  }

  /** Throws for a name that fits none of the commits. */
  picked(commits: KeptCommit[], names: string[]): Set<KeptCommit> {
    return new Set(names.flatMap((name) => {
      const found = commits.filter((commit) =>
        this.nameOf(commit) === name || name.length >= 7 && commit.id.startsWith(name)
      );
      if (found.length > 0) return found;
      const offer = stepsFrom(commits, new Map(), "")
        .map((step) => `\n  ${this.nameOf(step.commits[0])}: ${this.subjectOf(step)}`).join("");
      throw new UserError(`--pick ${name} names no keep of the result, which has:${offer}`);
    }));
  }

  /** The agent's own headline, from the keep that gained most. */
  subjectOf({ commits, edits }: Step, measured?: Change): string {
    const size = (commit: KeptCommit) => Math.abs(this.#effectOf(commit)?.change ?? 0);
    const ranked = commits.toSorted((a, b) => size(b) - size(a));
    const headline = ranked.map((commit) => this.#accountOf(commit).split("\n")[0]).find(Boolean);
    const [main] = ranked;
    if (headline) return clip(headline, SUBJECT_LENGTH);
    if (!this.of(main)) return printable(main.message.split("\n")[0]);
    const paths = [...edits.keys()];
    const what = paths.length === 1 ? fromRaw(paths[0]) : plural(paths.length, "file");
    const { name, change } = measured ?? this.#effectOf(main) ?? {};
    const gain = change ? ` to improve ${name} by ${percent(Math.abs(change))}` : "";
    return clip(inertInCommit(printable(`Change ${what}${gain}`)), SUBJECT_LENGTH);
  }

  /** What the agent wrote of each, which GitHub will not act on. */
  accountsOf(commits: KeptCommit[]): string[] {
    return commits.map((commit) => this.#accountOf(commit)).filter(Boolean);
  }

  /** `measured` is the step's own effect, in place of what the run recorded of its keeps. */
  messageFor(step: Step, measured?: Change): string {
    const { commits } = step;
    if (commits.length === 1 && !this.of(commits[0])) return commits[0].message;
    const subject = this.subjectOf(step, measured);
    const accounts = this.accountsOf(commits).map((account) =>
      account.split("\n")[0] === subject ? account.slice(subject.length).trim() : account
    );
    const effects = measured
      ? [
        changeSummary(measured) +
        (measured.interval ? `, 95% interval from ${measured.pairs} pairs` : ""),
      ]
      : commits.flatMap((commit) => this.#recordOf(commit) ?? []);
    const lines = effects.map((effect) => inertInCommit(printable(`Measured: ${effect}`)));
    return [subject, ...accounts, lines.join("\n")].filter(Boolean).join("\n\n");
  }

  #accountOf(commit: KeptCommit): string {
    const text = this.of(commit)?.row.candidate_md?.replaceAll("\r", "").trim() ?? "";
    return inertInCommit(printableLines(clip(text.replace(/^#+\s*/, ""), ACCOUNT_LENGTH)));
  }

  /** The run's interval is of a difference, and as a share it could pass 100%. */
  #recordOf(commit: KeptCommit): string | undefined {
    const change = this.#effectOf(commit);
    if (!change) return;
    const { interval, pairs } = this.of(commit)!.row;
    if (!interval || interval[0] === interval[1]) return changeSummary(change);
    const ends = interval.map((gain) => Number(gain.toPrecision(3))).join(" to ");
    return `${changeSummary(change)} (95% interval of the gain: ${
      `${ends} ${change.unit}`.trim()
    }, ${pairs} pairs)`;
  }

  #effectOf(commit: KeptCommit): Change | undefined {
    const keep = this.of(commit);
    if (!keep || keep.row.score === null) return;
    const { loop: { start }, segment: { baseline }, row, beaten } = keep;
    const { score, effect, pairs = 1 } = row;
    const direction = baseline.direction ?? start!.direction!;
    const sign = direction === "higher" ? 1 : -1;
    // A noisy judge drifts, so the level that it beat is the one from its own pairs.
    const before = effect === undefined ? beaten.score : score! - sign * effect;
    return {
      ...scoreFigure(start!.gate, direction, baseline.scale),
      verdict: "better",
      before: before === null ? null : { value: before },
      after: { value: score! },
      change: before ? (score! - before) / Math.abs(before) : null,
      pairs,
    };
  }
}
