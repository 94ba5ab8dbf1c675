// What the journals know of a result's commits, and the commit messages that follow from it.

import { UserError } from "../../../dsl/errors.ts";
import { clip, plural, printable, printableLines } from "../../base/text/format.ts";
import { inertInCommit } from "../../base/text/markdown.ts";
import { type Change, type Figure, scoreFigure } from "../../host/judge/changes.ts";
import { type Step, stepsFrom } from "../../host/workspace/result/draft.ts";
import type { KeptCommit } from "../../host/workspace/result/replay.ts";
import { fromRaw } from "../../host/workspace/git/objects.ts";
import { isKept, type ResultRow } from "../../journal/loop_state.ts";
import { changeSummary, percent } from "../../views/changes.ts";
import { candidateMessage, type Keep, keepId, objectiveFigures } from "./lineage.ts";

const SUBJECT_LENGTH = 72;
const ACCOUNT_LENGTH = 4000;
/** A row is journalled right after its commit is made. */
const SAME_MOMENT_MS = 60_000;

export class Keeps {
  /** `all` has the newest first. */
  constructor(private readonly all: Keep[]) {}

  /** A component's commit, or one that came from a controller, has another id than its row. */
  of({ id, message, author }: KeptCommit): Keep | undefined {
    const own = this.all.find(({ loop, row }) =>
      isKept(row) ? row.commit === id : message === candidateMessage(loop, row)
    );
    const iter = /^(?:iter (\d+)|wide round): keep/.exec(message);
    if (own || !iter) return own;
    const time = Number(author.split(" ").at(-2)) * 1000;
    const gap = ({ row }: Keep) => Math.abs(row.ts - time);
    return this.all.filter((it) =>
      isKept(it.row) && it.row.iter === Number(iter[1] ?? 0) && gap(it) < SAME_MOMENT_MS
    )
      .sort((a, b) => gap(a) - gap(b)).at(0);
  }

  /** As `--pick` takes it: the row's label, or the commit where a later run has that label too. */
  nameOf(commit: KeptCommit): string {
    const keep = this.of(commit);
    const label = ({ loop, row }: Keep) => keepId(loop, row);
    const isLatest = keep && keep === this.all.find((it) => label(it) === label(keep));
    return isLatest ? label(keep) : commit.id.slice(0, 10);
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
        `${this.nameOf(commit)}.`.startsWith(`${name}.`) ||
        name.length >= 7 && commit.id.startsWith(name)
      );
      if (found.length > 0) return found;
      const offer = stepsFrom(commits, new Map(), "")
        .map((step) => `\n  ${this.nameOf(step.commits[0])}: ${this.subjectOf(step)}`).join("");
      const isUndone = this.all.some((it) => it.isUndone && keepId(it.loop, it.row) === name);
      const hint = isUndone
        ? `\nkeep ${name} is on another line; --candidate ${name} takes that`
        : "";
      throw new UserError(`--pick ${name} names no keep of the result, which has:${offer}${hint}`);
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
    const gain = change && isKept(this.of(main)!.row)
      ? ` to improve ${name} by ${percent(Math.abs(change))}`
      : "";
    return clip(inertInCommit(printable(`Change ${what}${gain}`)), SUBJECT_LENGTH);
  }

  /** What the agent wrote of each, which GitHub will not act on. */
  accountsOf(commits: KeptCommit[]): string[] {
    return commits.map((commit) => this.#accountOf(commit)).filter(Boolean);
  }

  /** `measured` is the step's own effect, in place of what the run recorded of its keeps. */
  messageFor(step: Step, measured?: Change[]): string {
    const { commits } = step;
    if (commits.length === 1 && !this.of(commits[0])) return commits[0].message;
    const subject = this.subjectOf(step, measured?.[0]);
    const accounts = this.accountsOf(commits).map((account) =>
      account.split("\n")[0] === subject ? account.slice(subject.length).trim() : account
    );
    const effects =
      measured?.map((it) =>
        changeSummary(it) + (it.interval ? `, 95% interval from ${it.pairs} pairs` : "")
      ) ?? commits.flatMap((commit) => this.#recordsOf(commit));
    const lines = effects.map((effect) => inertInCommit(printable(`Measured: ${effect}`)));
    return [subject, ...accounts, lines.join("\n")].filter(Boolean).join("\n\n");
  }

  #accountOf(commit: KeptCommit): string {
    const { row, stones = [] } = this.of(commit) ?? {};
    const [own, ...earlier] = [row, ...stones].map(accountIn);
    const text = [own, ...earlier.reverse()].filter(Boolean).join("\n\n");
    return inertInCommit(printableLines(clip(text, ACCOUNT_LENGTH)));
  }

  /** The run's interval is of a difference, and as a share it could pass 100%. */
  #recordsOf(commit: KeptCommit): string[] {
    const change = this.#effectOf(commit);
    if (!change) return [];
    const keep = this.of(commit)!;
    const { row, row: { interval, pairs, effect }, from } = keep;
    if (!isKept(row)) {
      const others = objectiveFigures(keep).map((it) => changeBetween(it, it.of(from), it.of(row)));
      return [change, ...others]
        .map((it) => changeSummary(it) + (effect === undefined ? "" : " (not proven)"));
    }
    const isOwn = gainsIn(keep).length === 1;
    if (!isOwn || !interval || interval[0] === interval[1]) return [changeSummary(change)];
    const ends = interval.map((gain) => Number(gain.toPrecision(3))).join(" to ");
    const range = `${ends} ${change.unit}`.trim();
    return [`${changeSummary(change)} (95% interval of the gain: ${range}, ${pairs} pairs)`];
  }

  #effectOf(commit: KeptCommit): Change | undefined {
    const keep = this.of(commit);
    if (!keep || keep.row.score === null) return;
    const { loop: { start }, segment: { baseline }, row: { score }, from } = keep;
    const direction = baseline.direction ?? start!.direction!;
    const sign = direction === "higher" ? 1 : -1;
    // A noisy judge drifts, so the level before is the one that paired readings give.
    const gain = gainsIn(keep).reduce((sum, { effect = NaN }) => sum + effect, 0);
    const before = gain ? score! - sign * gain : from.score;
    return changeBetween(scoreFigure(start!.gate, direction, baseline.scale), before, score);
  }
}

/** For its two levels: the run recorded no comparison of them. */
function changeBetween(
  { name, unit }: Figure,
  before: number | null,
  after: number | null,
): Change {
  const level = (value: number | null) => value === null ? null : { value };
  const change = before && after !== null ? (after - before) / Math.abs(before) : null;
  const levels = { before: level(before), after: level(after), change };
  return { name, unit, ...levels, verdict: "undecided", pairs: 0 };
}

/** Each row was measured against the best of its time, so these add up to the commit's effect. */
function gainsIn({ segment: { keeps }, from, row }: Keep): ResultRow[] {
  return [...keeps.filter(({ index }) => index > from.index && index < row.index), row];
}

/** Without the words by which the run says where a combination came from. */
function accountIn(row?: ResultRow): string {
  const text = row?.candidate_md?.replaceAll("\r", "").trim().replace(/^#+\s*/, "") ?? "";
  return row?.mate === undefined ? text : text.replace(/( \(from [^()]+, on the best\))+$/m, "");
}
