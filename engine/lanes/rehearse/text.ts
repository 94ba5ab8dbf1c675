// A rehearsal as plain lines, and as the document that `--json` prints.

import type { Rehearsal, RehearsedPath, TaskTurns } from "./types.ts";
import { clip, listSome, plural, printable } from "../../base/text/format.ts";

const SHOWN_PATHS = 40;
const SHOWN_TASKS = 20;
const LINE_LENGTH = 400;

export function rehearsalLines(rehearsal: Rehearsal): string[] {
  const { paths, sampled, unreachable, notReached } = rehearsal;
  const invalid = paths.filter(({ valid }) => !valid).length;
  const valid = paths.length - invalid;
  const counted = `${plural(paths.length, "path")}: ${valid} valid, ${invalid} not valid`;
  return [
    ...pathLines(paths),
    "",
    sampled ? `sampled ${counted}. There are more; --max-paths walks more of them` : counted,
    ...unreachable.length > 0 ? [`unreachable, whatever the answers: ${names(unreachable)}`] : [],
    ...notReached.length > 0 ? [`not reached on these paths: ${names(notReached)}`] : [],
    ...unreachable.length + notReached.length === 0 ? ["every task is reached"] : [],
    ...turnLines(rehearsal.paidTurns),
  ].map(printable);
}

export function rehearsalJson({ notReached, paidTurns, ...rest }: Rehearsal): unknown {
  return { ...rest, not_reached: notReached, paid_turns: paidTurns };
}

function pathLines(paths: RehearsedPath[]): string[] {
  const always = paths.map(({ ran }) => new Set(ran)).reduce((a, b) => a.intersection(b));
  // Where some must be left out, those that went wrong are the ones to see.
  const shown = paths.length <= SHOWN_PATHS
    ? paths
    : paths.toSorted((a, b) => Number(a.valid) - Number(b.valid)).slice(0, SHOWN_PATHS);
  const hidden = paths.length - shown.length;
  return [
    ...always.size > 0 ? [`every path runs ${names([...always])}`] : [],
    ...shown.flatMap((path) => {
      const extra = path.ran.filter((name) => !always.has(name));
      const why = [path.reason !== "completed" && path.reason, path.note].filter(Boolean).join(
        ": ",
      );
      return [
        `  ${(path.valid ? "valid" : "not valid").padEnd(10)} ${describeChoices(path)}`,
        ...extra.length > 0 ? [`${"".padEnd(15)}also runs ${names(extra)}`] : [],
        ...why ? [`${"".padEnd(15)}${why}`] : [],
      ].map((line) => clip(line, LINE_LENGTH));
    }),
    ...hidden > 0 ? [`  and ${hidden} more; --json lists them all`] : [],
  ];
}

function describeChoices({ answers, reviews, rounds }: RehearsedPath): string {
  return [
    ...Object.entries(answers).map(([question, label]) => `${question} = ${label}`),
    ...Object.entries(reviews).map(([reviewer, { accepted, round }]) =>
      accepted ? `${reviewer} accepts round ${round}` : `${reviewer} never accepts`
    ),
    ...Object.entries(rounds).map(([task, count]) => `${task} takes ${plural(count, "round")}`),
  ].join(", ") || "(nothing to decide)";
}

function turnLines({ most, exact, per, tasks }: Rehearsal["paidTurns"]): string[] {
  if (most === 0) return ["no paid turns"];
  const shown = tasks.toSorted((a, b) => b.turns - a.turns).slice(0, SHOWN_TASKS);
  const width = Math.max(...shown.map(({ name }) => name.length));
  const scope = per === "candidate" ? " for one candidate and any epilogue" : "";
  const caveat = exact ? "" : " (an upper bound: no path that was walked takes as many)";
  return [
    `at most ${plural(most, "paid turn")}${scope}${caveat}`,
    ...shown.map((task) =>
      `  ${task.name.padEnd(width)}  ${task.turns} = ${describeFactors(task)}`
    ),
    ...tasks.length > shown.length ? [`  and ${tasks.length - shown.length} more`] : [],
  ];
}

function describeFactors({ items, rounds, attempts, repairs }: TaskTurns): string {
  return [
    items > 1 && `${items} items`,
    rounds > 1 && `${rounds} rounds`,
    `${attempts} attempts`,
    repairs > 0 && `(1 turn + ${plural(repairs, "repair")})`,
  ].filter(Boolean).join(" × ");
}

function names(tasks: string[]): string {
  return listSome(tasks, SHOWN_TASKS);
}
