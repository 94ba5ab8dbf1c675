// What the live view shows at one moment. Pure.

import type { PlanState } from "../../journal/plan_state.ts";
import { type RunState, undecidedPlans } from "../../journal/state.ts";
import { plural } from "../../base/text/format.ts";
import { buildGraph, type FlowStep, type FlowTask } from "../flow/mod.ts";
import { costText, durationText, statusLook, tallyText } from "../flow/wording.ts";
import { ceilingsLine, searchLines, trendLine } from "./gauges.ts";
import { cell, type Line, renderLine } from "./line.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const SPIN_MS = 100;
const NAME_COLUMNS = { min: 8, max: 24 };

export interface FrameOptions {
  columns: number;
  rows: number;
  now: number;
  colour: boolean;
  /** The latest line that each running step printed, by row name. */
  output?: ReadonlyMap<string, string>;
  stopping?: boolean;
}

type Step = FlowStep & Partial<FlowTask>;

/** At most `rows` lines of at most `columns` columns. */
export function drawFrame(state: RunState, options: FrameOptions): string[] {
  const { columns, rows, now, colour } = options;
  const plans = currentPlans(state);
  const trend = trendLine(state.loop, columns);
  const gauges = [
    ...searchLines(state.loop, Math.floor(rows / 2) - 2),
    ...trend ? [trend] : [],
    ceilingsLine(state, now, columns),
  ];
  const graphs = plans.map((plan) => buildGraph(plan, { live: true }));
  const steps = graphs.flatMap(({ tasks, candidate, iter }): Step[] => {
    const round = graphs.some((other) => other.iter !== iter) ? `${iter}.` : "";
    const prefix = graphs.length > 1 ? `#${round}${iter > 0 ? candidate + 1 : candidate} ` : "";
    return tasks.flatMap((task) => [task, ...task.steps.filter(isOpen)])
      .map((step) => ({
        ...step,
        activity: step.activity ?? options.output?.get(step.name),
        name: prefix + step.name,
      }));
  });
  const spinner = SPINNER[Math.floor(now / SPIN_MS) % SPINNER.length];
  const lines: Line[] = [
    [
      [`${spinner} `, "live"],
      ...options.stopping ? [["stopping", "warn"]] as Line : headline(state, graphs[0]?.tasks),
    ],
    ...stepLines(steps, rows - 1 - gauges.length, options),
    ...gauges.map((line) => ["  ", ...line]),
  ];
  return lines.slice(0, rows).map((line) => renderLine(line, columns, colour));
}

function currentPlans(state: RunState): PlanState[] {
  const { settings, phase } = state.loop;
  if (!settings || phase === "epilogue") return [...state.plans.values()].slice(-1);
  return undecidedPlans(state);
}

function headline({ loop }: RunState, tasks?: FlowTask[]): Line {
  const { settings, phase, current, iterations, trial } = loop;
  if (!settings && tasks) {
    const settled = tasks.filter(({ ended_at }) => ended_at !== undefined);
    const tally = settled.length > 0 ? `  ${tallyText(settled)}` : "";
    return [[`${settled.length} of ${plural(tasks.length, "task")}`, "strong"], [tally, "plain"]];
  }
  if (!settings || !phase) return [["setting up", "strong"]];
  if (phase !== "iteration") {
    return [[phase === "parked" ? "waiting for an approval" : phase, "strong"]];
  }
  const total = settings.iterations === undefined ? "" : ` of ${settings.iterations}`;
  const readings = trial.length > 0
    ? `  confirming a gain: ${plural(trial.length, "reading")}`
    : "";
  return [[`iteration ${current?.iter ?? iterations}${total}`, "strong"], [readings, "plain"]];
}

function stepLines(steps: Step[], room: number, { now }: FrameOptions): Line[] {
  if (room <= 0) return [];
  const shown = steps.length <= room ? steps : mostTelling(steps, Math.max(1, room - 1));
  const longest = Math.max(NAME_COLUMNS.min, ...shown.map(({ name }) => name.length));
  const width = Math.min(NAME_COLUMNS.max, longest);
  const lines = shown.map((step): Line => {
    const { mark, tone } = statusLook(step.status);
    const cost = costText(step);
    return [
      [`  ${mark} `, tone],
      isOpen(step) || step.started_at ? cell(step.name, width) : [cell(step.name, width), "idle"],
      [` ${durationText(step, now).padStart(6)}  ${cost && `${cost}  `}`, "plain"],
      isOpen(step) ? stepDetail(step) : [stepDetail(step), "plain"],
    ];
  });
  const hidden = steps.length - shown.length;
  return hidden > 0 && room > 1 ? [...lines, [[`    and ${hidden} more`, "plain"]]] : lines;
}

/** What runs, then what failed, then whatever is nearest to the work; in their own order. */
function mostTelling(steps: Step[], count: number): Step[] {
  const open = steps.findIndex(isOpen);
  const focus = open >= 0 ? open : steps.findLastIndex(({ status }) => status !== "pending");
  const rank = (step: Step) => isOpen(step) ? 0 : statusLook(step.status).tone === "bad" ? 1 : 2;
  return steps.map((step, at) => ({
    step,
    at,
    rank: rank(step) * steps.length + Math.abs(at - focus),
  }))
    .sort((a, b) => a.rank - b.rank).slice(0, count)
    .sort((a, b) => a.at - b.at).map(({ step }) => step);
}

function stepDetail({ status, note, activity, steps = [], instances, over }: Step): string {
  if (over && steps.length > 0) return `${tallyText(steps)} of ${instances ?? steps.length}`;
  if (status === "running") return steps.length > 0 ? `round ${steps.length}` : activity ?? "";
  if (status === "pending" || status === "pass") return "";
  return [statusLook(status).label, note].filter(Boolean).join(": ");
}

function isOpen({ status }: FlowStep): boolean {
  return status === "running" || status === "retrying";
}
