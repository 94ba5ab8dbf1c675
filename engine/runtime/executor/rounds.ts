// A revise loop or a `loop`: its body runs round by round, then each task gets one row under its
// plain name. A mapped body does that for each item, and then each task is summed up.

import { fieldOf } from "../../../dsl/json.ts";
import type { Task } from "../../../dsl/plan/mod.ts";
import { rowName, type Status } from "../../journal/events.ts";
import type { Row } from "../../journal/plan_state.ts";
import { advance, hasSlot, obstacle } from "./advance.ts";
import { foldStep, mappedKeys } from "./fanout.ts";
import type { Rounds } from "./graph.ts";
import { privateEdits } from "./inputs.ts";
import { halted, refusal } from "./joins.ts";
import { isIdle, type Settle, type Step, sumRows, type View } from "./steps.ts";

const NOT_ACCEPTED: Status[] = ["fail", "transport", "blocked"];

type Key = string | undefined;

/** `task` is the first of the body that has no row under its plain name. */
export function advanceRounds(view: View, loop: Rounds, task: Task): Step | undefined {
  const { plan, graph } = view;
  const [first] = loop.body;
  const ref = { node: task.name };
  const keys = task.over ? mappedKeys(view, task) : [undefined];
  const hasBegun = Array.isArray(keys) && keys.some((key) => {
    const name = rowName({ node: first.name, key, round: 1 });
    return plan.rows.has(name) || plan.open.has(name);
  });
  const stopped = !hasBegun &&
    (graph.truncatedAt === undefined ? halted(view, first) : obstacle(view, first, ref));
  if (stopped) return { action: "settle", task, ref, settlement: halted(view, task) ?? stopped };
  if (!Array.isArray(keys)) return { action: "settle", task, ref, settlement: keys };
  if (!task.over) {
    const next = nextRound(view, loop, undefined);
    return next ? advance(view, ...next) : finalRow(view, loop, task, undefined);
  }

  // Items in private trees go round side by side, and their edits come back in list order.
  const sideBySide = loop.body.every(({ isolated }) => isolated);
  let ending: Step | undefined;
  let waits = false;
  for (const key of keys) {
    const unsettled = loop.body.find(({ name }) => !plan.rows.has(rowName({ node: name, key })));
    if (!unsettled) continue;
    const next = nextRound(view, loop, key);
    if (!next) ending ??= finalRow(view, loop, unsettled, key);
    const step = next && advance(view, ...next);
    if (!sideBySide) return step ?? ending;
    if (next && (step || !hasSlot(view, next[0]))) return step;
    waits ||= next !== undefined;
  }
  if (waits || !isIdle(view)) return;
  if (ending) return ending;
  const fold = foldStep(view, task, keys as string[]);
  const neverRan = fold.totals!.attempts === 0;
  return { ...fold, settlement: (neverRan && refusal(view, task, ref)) || fold.settlement };
}

/** The step of the body that has no row yet, unless the rounds are over. */
function nextRound(
  view: View,
  loop: Rounds,
  key: Key,
): [Task, { node: string; key: Key; round: number }] | undefined {
  for (let round = 1; round <= loop.maxRounds && !endedEarly(view, loop.decider); round++) {
    const rows = loop.body.map(({ name }) =>
      view.plan.rows.get(rowName({ node: name, key, round }))
    );
    const next = loop.body[rows.indexOf(undefined)];
    if (next) return [next, { node: next.name, key, round }];
    if (!goesAgain(loop, rows as Row[])) return;
  }
}

function goesAgain({ decider: { name, loop } }: Rounds, rows: Row[]): boolean {
  const { status, ceiling, output } = rows.find(({ node }) => node === name)!;
  if (!loop) return status === "fail" && !ceiling;
  const value = fieldOf(output, loop.again.field);
  return status === "pass" && (loop.again.is?.includes(value as string) ?? value === true) &&
    rows.every((row) => row.status === "pass" || row.status === "not_taken");
}

/** An early completion ends the main graph only. */
function endedEarly({ plan }: View, task: Task): boolean {
  return plan.completion !== undefined && task.stage !== "epilogue";
}

function roundRows(view: View, task: Task, key: Key): Row[] {
  const rows: Row[] = [];
  for (let round = 1;; round++) {
    const row = view.plan.rows.get(rowName({ node: task.name, key, round }));
    if (!row) return rows;
    rows.push(row);
  }
}

function finalRow(view: View, loop: Rounds, task: Task, key: Key): Settle {
  const rounds = roundRows(view, task, key);
  const { status, note, output, blocked, transport, ceiling, files, metric, links } = rounds.at(
    -1,
  )!;
  const cost_unknown = rounds.some((row) => row.cost_unknown) || undefined;
  const warning = rounds.findLast((row) => row.warning)?.warning;
  const decides = task === loop.decider;
  // Where an author ended the run early, the review that sent it back is no verdict on its work.
  const overtaken = decides && task.revise && endedEarly(view, task) && status === "fail";
  const refused = decides && !overtaken && NOT_ACCEPTED.includes(status);
  const edits = decides ? privateEdits(view, loop, key) : undefined;
  // A plain loop keeps what its earlier rounds did, as it keeps what other tasks did.
  const removesDraft = refused && (task.revise || task.over);
  return {
    action: "settle",
    task,
    ref: { node: task.name, key },
    settlement: {
      ...overtaken
        ? { status: "not_taken", note: "the run completed early" }
        : { status, note, output, blocked, transport, ceiling, files, metric, links },
      cost_unknown,
      warning,
    },
    totals: sumRows(rounds),
    rollBack: removesDraft ? draftToRemove(view, loop, key) : undefined,
    merge: edits && { edits, accepted: !refused },
  };
}

function draftToRemove(view: View, loop: Rounds, key: Key): Settle["rollBack"] {
  const commits = [...view.plan.rows.values()].filter((row) => row.commit);
  const first = commits.findIndex((row) =>
    view.graph.loops.get(row.node) === loop && row.key === key
  );
  return first < 0 ? undefined : { to: commits[first - 1]?.commit };
}
