// A pull request's title and body. Whatever an agent, a judge or an issue wrote is shown as code,
// where it can mention nobody, close nothing and bring no markup. Pure.

import type { PrLink } from "../../journal/loop_events.ts";
import {
  isCandidate,
  isStillKept,
  type LoopState,
  type ResultRow,
} from "../../journal/loop_state.ts";
import type { RunState } from "../../journal/state.ts";
import { changeText } from "../../journal/metric_text.ts";
import {
  type Gain,
  gainShare,
  intervalText,
  loopStanding,
  type Standing,
} from "../../journal/standing.ts";
import { clip, figure, formatCost, plural, printable } from "../../base/text/format.ts";
import { codeBlock, codeSpan } from "../../base/text/markdown.ts";

export interface PrFacts {
  state: RunState;
  runId: string;
  /** The other pull requests of a composite. */
  siblings: PrLink[];
  /** A composite's components that changed, and have no pull request. */
  unpublished: string[];
  embeds: { title: string; text: string }[];
  /** Injected files whose changes are not on the branch. */
  leftOut: string[];
  /** The branch also holds what earlier runs kept in this workspace. */
  inherited: boolean;
  /** An issue as OWNER/REPO#N, and the run's page on a controller. */
  issue?: string;
  link?: string | null;
}

/** GitHub refuses a body of more than 65,536 characters. */
const LONGEST_BODY = 60_000;
const MOST_ROWS = 40;

export function prTitle({ loop }: RunState, component: string): string {
  const goal = clip(printable(loop.settings!.goal.split("\n")[0].replace(/^#+\s*/, "")), 100);
  return inertTitle(`autoresearch${component && ` (${component})`}: ${goal}`);
}

/** A title cannot hold code, so a zero-width space breaks each mention, reference and link. */
export function inertTitle(text: string): string {
  return text.replace(/[@#]|GH-|:(?=\/\/)/gi, "$&\u200b");
}

export function prBody(facts: PrFacts): string {
  const { state: { loop }, siblings, unpublished, embeds, leftOut } = facts;
  const standing = loopStanding(loop)!;
  const sections = [
    ...scores(loop, standing),
    introduction(facts),
    siblings.length > 0 && "## Linked pull requests\n\nThey were measured together, so merge all " +
      `or none.\n\n${siblings.map(({ name, url }) => `- ${codeSpan(name)}: ${url}`).join("\n")}`,
    unpublished.length > 0 && "**The result also depends on changes that have no pull request,** " +
      `in ${codeSpan(unpublished.join(", "))}.`,
    leftOut.length > 0 && "Changes to these injected files were measured, and are not on the " +
      `branch: ${codeSpan(clip(leftOut.join(", "), 1000))}`,
    keeps(loop),
    `## Goal\n\n${codeBlock(clip(loop.settings!.goal, 4000))}`,
    epilogue(loop),
    ...writeUps(loop).slice(-1),
    ...embeds.map(({ title, text }) => `## ${codeSpan(title)}\n\n${codeBlock(clip(text, 12_000))}`),
    ...writeUps(loop).slice(0, -1).reverse(),
  ].flatMap((section) => section || []);
  // A section is left out whole, since a cut could open a code block's contents to the parser.
  let room = LONGEST_BODY;
  const shown: string[] = [];
  for (const section of sections) {
    const size = section.length + "\n\n".length;
    if (size > room) continue;
    shown.push(section);
    room -= size;
  }
  if (shown.length < sections.length) shown.push("Some sections were left out for length.");
  return `${shown.join("\n\n")}\n`;
}

function scores(
  { start, segments }: LoopState,
  standing: Standing,
): (string | undefined | false)[] {
  if (!start!.direction) return ["Nothing was measured: this run had no judge."];
  const { holdout } = standing;
  const row = (name: string, gain: Gain) =>
    `| ${name} | ${figure(gain.baseline)} | ${figure(gain.best)} | ${change(gain)} |`;
  return [
    [
      "| | Baseline | Result | Change |\n| --- | --- | --- | --- |",
      row(`${cell(start!.gate)}, ${start!.direction} is better`, standing),
      ...holdout ? [row("Holdout, hidden from the agent", holdout)] : [],
    ].join("\n"),
    holdout && !holdout.follows && "**The holdout does not follow the judge,** so the gain may " +
      "hold only for the cases that the agent could see. " +
      codeSpan(clip(holdout.note ?? "", 300)),
    !holdout && "No holdout measured this result.",
    standing.worse?.slice(0, 20).map(({ name, baseline, best }) =>
      `- Also changed: ${codeSpan(`${clip(name, 100)} ${changeText(baseline, best)}`)}`
    ).join("\n"),
    segments.at(-1)!.keeps.some(({ pairs }) => pairs)
      ? "Each keep beat the one before it in repeated, paired readings."
      : "The judge was taken to be exact.",
  ];
}

function change(scores: Gain): string {
  const { gain } = scores;
  if (!gain) return gain === 0 ? "none" : "unknown";
  const share = gainShare(scores);
  const size = figure(Math.abs(gain)) + (share ? ` (${share})` : "");
  return `${gain > 0 ? "better" : "worse"} by ${
    [size, intervalText(scores)].filter(Boolean).join("; ")
  }`;
}

function introduction({ state, runId, inherited, issue, link }: PrFacts): string {
  const { loop, spent, costUnknown } = state;
  const tried = loop.rows.filter(isCandidate);
  const run = link ? `[\`${runId}\`](${link})` : `\`${runId}\``;
  return [
    `An agent wrote this change, in the Crucible run ${run}.`,
    `It kept ${keptRows(loop).length} of ${plural(tried.length, "candidate")}, for ` +
    `${formatCost(spent, costUnknown)}.`,
    issue && `It is about ${issue}.`,
    inherited && "The branch also holds what earlier runs kept, which the baseline includes.",
    loop.segments.length > 1 && "The run was re-scoped, and the baseline is the last one's.",
  ].filter(Boolean).join(" ");
}

function keeps(loop: LoopState): string {
  const evidence = ({ effect, interval, pairs, evidence = [] }: ResultRow) =>
    [
      effect !== undefined && `gain ${figure(effect)}`,
      interval && `95% interval ${interval.map(figure).join(" to ")}`,
      pairs && plural(pairs, "pair"),
      ...evidence.slice(0, 5).map(({ task, disposition }) => `${cell(task)} ${disposition}`),
    ].filter(Boolean).join(", ");
  const rows = keptRows(loop)
    .map((row) => [row.iter, figure(row.score), evidence(row), cell(row.note)]);
  return table("What was kept", ["Iteration", "Score", "Evidence", "Note"], rows);
}

function epilogue({ rows, best }: LoopState): string {
  const results = rows.filter(({ phase, iter }) => phase === "epilogue" && iter === best!.iter)
    .map(({ decision, note, detail }) => [
      decision === "epilogue" ? "passed" : decision === "epilogue-fail" ? "**failed**" : "skipped",
      cell(note),
      cell(detail),
    ]);
  return table("Epilogue", ["Result", "Task", "Detail"], results);
}

function writeUps(loop: LoopState): string[] {
  return keptRows(loop).flatMap(({ iter, candidate_md: text }) =>
    text ? `## The agent's account of iteration ${iter}\n\n${codeBlock(clip(text, 8000))}` : []
  );
}

function keptRows({ rows }: LoopState): ResultRow[] {
  return rows.filter(isStillKept);
}

function table(title: string, header: string[], rows: unknown[][]): string {
  if (rows.length === 0) return "";
  const lines = [header, header.map(() => "---"), ...rows.slice(-MOST_ROWS)];
  const cut = rows.length > MOST_ROWS ? ` (the last ${MOST_ROWS} of ${rows.length})` : "";
  return `## ${title}${cut}\n\n${lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n")}`;
}

function cell(text: string): string {
  return codeSpan(clip(text, 200), { cell: true });
}
