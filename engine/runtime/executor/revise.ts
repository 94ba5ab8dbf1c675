// A revise loop: its body runs round by round, then each task gets one row under its plain name.

import type { Task } from "../../../dsl/plan/mod.ts";
import { rowName, type Status } from "../../journal/events.ts";
import type { Row } from "../../journal/plan_state.ts";
import { advance, obstacle } from "./advance.ts";
import type { ReviseLoop } from "./graph.ts";
import { halted } from "./joins.ts";
import { type Settle, type Step, totalsOf, type View } from "./steps.ts";

const NOT_ACCEPTED: Status[] = ["fail", "transport", "blocked"];

/** `task` is the first of the body that has no final row. */
export function advanceLoop(view: View, loop: ReviseLoop, task: Task): Step | undefined {
  const { plan, graph } = view;
  const neverBegins = roundsOf(view, loop.body[0]).length === 0 &&
    !plan.open.has(rowName({ node: loop.body[0].name, round: 1 })) &&
    (task !== loop.body[0] || graph.truncatedAt !== undefined || halted(view, task));
  if (neverBegins) {
    const ref = { node: task.name };
    return { action: "settle", task, ref, settlement: obstacle(view, task, ref)! };
  }
  for (let round = 1; round <= loop.maxRounds && !endedEarly(view, task); round++) {
    const next = loop.body.find(({ name }) => !plan.rows.has(rowName({ node: name, round })));
    if (next) return advance(view, next, { node: next.name, round });
    const review = plan.rows.get(rowName({ node: loop.reviewer.name, round }))!;
    if (review.status !== "fail" || review.ceiling) break;
  }
  return finalRow(view, loop, task);
}

/** An early completion ends the main graph only. */
function endedEarly({ plan }: View, task: Task): boolean {
  return plan.completion !== undefined && task.stage !== "epilogue";
}

function roundsOf(view: View, task: Task): Row[] {
  const rows: Row[] = [];
  for (let round = 1;; round++) {
    const row = view.plan.rows.get(rowName({ node: task.name, round }));
    if (!row) return rows;
    rows.push(row);
  }
}

function finalRow(view: View, loop: ReviseLoop, task: Task): Settle {
  const rounds = roundsOf(view, task);
  const { status, note, output, blocked, transport, files, metric, links } = rounds.at(-1)!;
  const cost_unknown = rounds.some((row) => row.cost_unknown) || undefined;
  // Where an author ended the run early, the review that sent it back is no verdict on its work.
  const overtaken = task === loop.reviewer && endedEarly(view, task) && status === "fail";
  return {
    action: "settle",
    task,
    ref: { node: task.name },
    settlement: overtaken
      ? { status: "not_taken", note: "the run completed early", cost_unknown }
      : { status, note, output, blocked, transport, files, metric, links, cost_unknown },
    totals: totalsOf(rounds),
    rollBack: task === loop.reviewer && !overtaken && NOT_ACCEPTED.includes(status)
      ? draftToRemove(view, loop)
      : undefined,
  };
}

function draftToRemove(view: View, loop: ReviseLoop): Settle["rollBack"] {
  const commits = [...view.plan.rows.values()].filter((row) => row.commit);
  const first = commits.findIndex((row) => view.graph.loops.get(row.node) === loop);
  return first < 0 ? undefined : { to: commits[first - 1]?.commit };
}
