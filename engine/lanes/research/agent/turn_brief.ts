// The part of a prompt that is about this turn: where it starts, how that measures, and what to aim for.

import { clip, figure } from "../../../base/text/format.ts";
import { fenced } from "../../../base/text/markdown.ts";
import { activeObjectives } from "../../../journal/archive.ts";
import type { Move } from "../../../journal/loop_events.ts";
import {
  isBaseline,
  type LoopState,
  type ResultRow,
  rowLabel,
} from "../../../journal/loop_state.ts";
import { metricText } from "../../../journal/metric_text.ts";
import { metricsNamed } from "../../../journal/metrics.ts";
import { parseGuard } from "../../../pack/manifest/guard.ts";
import type { JudgeSettings } from "../../../pack/manifest/mod.ts";
import { outputBlock } from "./memory.ts";

const SHOWN_METRICS = 40;
const MATE_DIFF_LENGTH = 12_000;

/** `resolution` is the smallest gain that the judge can tell from noise. */
export function turnBrief(
  { guards }: JudgeSettings,
  state: LoopState,
  move: Move,
  { resolution, toolless }: { resolution: number; toolless: boolean },
): string {
  const parent = state.rows[move.parent];
  const best = state.best!.score;
  const share = best ? `, or ${Number((100 * resolution / Math.abs(best)).toPrecision(2))}%` : "";
  const profile = state.profiles.get(parent.tree ?? "");
  const objectives = activeObjectives(state).map(({ label, direction }) =>
    `${label} (${direction} is better)`
  );
  return [
    describeAim(state, move, toolless),
    objectives.length > 0 &&
    `These count too, and a good trade is remembered: ${objectives.join(", ")}.`,
    resolution > 0 &&
    `The judge is noisy: a gain under about ${
      Number(resolution.toPrecision(2))
    }${share} will not be seen.`,
    metricLines(parent, guards),
    parent.output &&
    `The benchmark's output for these files ended with:\n\n${outputBlock(parent.output)}`,
    profile && `Their profile:\n\n${fenced(profile, "text")}`,
  ].filter(Boolean).join("\n\n");
}

function describeAim(
  { rows, best, settings }: LoopState,
  { move, parent, mate }: Move,
  toolless: boolean,
): string | undefined {
  const name = (row: ResultRow) =>
    isBaseline(row)
      ? `the baseline (${figure(row.score)})`
      : `iteration ${rowLabel(row, settings!.parallel)} (${figure(row.score)}: ${
        clip(row.note, 300)
      })`;
  const from = rows[parent] === best
    ? ""
    : `The files are those of ${name(rows[parent])}, not the best${
      toolless ? "" : ", and differ from Git's HEAD"
    }. `;
  switch (move) {
    case "step":
      return `${from}Gains on the best have stopped, and this may lead further. Build on it; do not undo it.`;
    case "diverge":
      return `${from}Gains have stopped. Try an approach unlike any so far, even if it is worse at first.`;
    case "trade":
      return `${from}It is the best at another objective. Improve one objective without giving up the others.`;
    case "combine":
      return `${name(rows[mate!])} gained on a separate line, and conflicts with these files. ` +
        `Bring its idea in, and keep the gains that are here:\n\n` +
        fenced(clip(rows[mate!].diff, MATE_DIFF_LENGTH), "diff");
  }
}

function metricLines({ metrics = {} }: ResultRow, guards: string[]): string | undefined {
  const bounds = guards.map((text) => ({
    text,
    names: metricsNamed(metrics, parseGuard(text)!.name),
  }));
  const all = Object.entries(metrics).map(([name, metric]) => {
    const guarded = bounds.filter(({ names }) => names.includes(name)).map(({ text }) =>
      `guard ${text}`
    );
    const about = [...metric.better ? [`${metric.better} is better`] : [], ...guarded].join("; ");
    return `- ${clip(name, 120)}: ${metricText(metric)}${about && ` (${about})`}`;
  });
  if (all.length === 0) return;
  const more = all.length > SHOWN_METRICS ? [`- and ${all.length - SHOWN_METRICS} more`] : [];
  return ["These files measure:", ...all.slice(0, SHOWN_METRICS), ...more].join("\n");
}
