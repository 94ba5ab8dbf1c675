// Reads what became of a candidate from its plan's rows, and writes that as a row of the results.

import { defined, fieldOf, isObject } from "../../../../dsl/json.ts";
import { sumRows } from "../../../runtime/executor/mod.ts";
import type { Decision, Evidence, LoopRow } from "../../../journal/loop_events.ts";
import type { PlanState, Row } from "../../../journal/plan_state.ts";
import { clip } from "../../../base/text/format.ts";
import { candidateHeadline } from "../agent/markers.ts";
import { diffFromParent, type Loop, newRow, noiseRule } from "../context.ts";
import { isExact } from "../../../host/judge/rule/mod.ts";
import { reportedTotal } from "../../../host/judge/reading.ts";
import { measuredTwin, repeatText } from "./admit.ts";
import { NO_CHANGE, openingMove } from "../../../journal/loop_state.ts";
import type { Proposal } from "./propose.ts";
import type { Verdict } from "./verdict.ts";

const MAX_DIFF_BYTES = 200_000;
const DETAIL_LENGTH = 8000;
const LISTED_PATHS = 20;

export interface Candidate {
  plan: PlanState;
  proposal: Proposal;
  /** Absent if it never reached a decision; `failure` then says why. */
  verdict?: Verdict;
  failure: string;
  /** The end of what a failed build or test run printed. */
  output?: string;
  /** The row that a ceiling or a dead provider caused. Such a candidate has not had its chance. */
  suspended?: Row;
}

export function readCandidate(plan: PlanState): Candidate {
  const rows = [...plan.rows.values()];
  const proposals = rows.filter(({ task_kind }) => task_kind === "engine_propose");
  const outputs = proposals.map(({ output }) => output).filter(isObject);
  const proposal: Proposal = Object.assign({}, ...outputs.map(defined));
  const stopper = plan.failure && plan.rows.get(plan.failure.task)!;
  if (stopper) {
    const own = stopper.task_kind.startsWith("engine_");
    const failure = own ? stopper.note : `${stopper.task} ${wordFor(stopper)}: ${stopper.note}`;
    const dead = stopper.status === "transport" && proposals.includes(stopper);
    const ceiling = plan.failure!.afterCeiling ? rows.find((row) => row.ceiling) : undefined;
    const printed = fieldOf(stopper.output, "output");
    const output = typeof printed === "string" ? clip(printed, DETAIL_LENGTH) : undefined;
    return { plan, proposal, failure, output, suspended: ceiling ?? (dead ? stopper : undefined) };
  }
  const decisions = rows.filter((row) =>
    row.task_kind === "engine_decide" && row.status === "pass"
  );
  const decision = decisions.find(({ task }) => task === plan.admitted.result) ?? decisions.at(-1);
  const verdict = decision?.output as Verdict | undefined;
  return { plan, proposal, verdict, failure: "the graph reached no decision" };
}

/** `chosen` is for the iteration's winner and the wide round's runners-up. */
export async function rowFor(loop: Loop, candidate: Candidate, chosen = false): Promise<LoopRow> {
  const { plan, proposal, verdict, failure } = candidate;
  const { iter } = plan.admitted;
  const { reading, effect, interval, pairs, tree = plan.tree } = verdict ?? {};
  const diff = tree === undefined ? undefined : await diffFromParent(loop, plan.admitted, tree);
  const undone = proposal.undone && !chosen
    ? await loop.run.workspace.diff(...proposal.undone)
    : undefined;
  const rows = [...plan.rows.values()].filter((row) => row.key === undefined);
  const { cost_usd, secs } = sumRows(rows);
  const graded = rows.findLast(({ task_kind }) => task_kind === "engine_grade");
  const summary = candidateHeadline(proposal);
  const restored = proposal.restored && verdict &&
    `its changes to the frozen ${clip(proposal.restored.join(", "), 300)} were undone`;
  const { move, parent, mate } = openingMove(loop.state, plan.admitted) ?? {};
  const twin = verdict ? undefined : measuredTwin(loop, plan);
  const repeated = twin && failure === repeatText(twin) ? twin : undefined;
  const unchanged = !verdict && failure === NO_CHANGE &&
    loop.state.rows[parent ?? loop.state.best!.index];
  // An exact judge would give the same files the same score, so it need not be asked.
  const same = iter > 0 && (repeated ?? unchanged);
  const known = same && isExact(noiseRule(loop), loop.state.noise) && same;
  return newRow({
    iter,
    candidate: plan.admitted.candidate,
    decision: known ? "discard" : candidateDecision(candidate, chosen),
    note: summary ?? (verdict ? reading?.note ?? "turn completed" : failure),
    reason: [verdict ? verdict.reason : summary && failure, restored].filter(Boolean).join("; ") ||
      undefined,
    output: candidate.output ?? reading?.output,
    detail: formatDetail(reading?.detail),
    diff: cutAt((undone?.patch ?? "") + (diff?.patch ?? ""), MAX_DIFF_BYTES),
    diffstat: diff?.stat || (undone?.stat ?? ""),
    score: known ? known.score : reading?.score ?? null,
    total: reading ? reportedTotal(reading) : null,
    tiebreak: reading?.tiebreak,
    metrics: reading?.metrics,
    effect,
    interval,
    pairs,
    tree,
    phase: iter === 0 ? "wide" : undefined,
    paths: diff?.paths.slice(0, LISTED_PATHS),
    move,
    parent,
    mate,
    same_as: repeated?.index,
    unfit: verdict?.unfit,
    candidate_md: proposal.candidate_md,
    lessons: proposal.lessons,
    evidence: fieldOf(graded?.output, "evidence") as Evidence[] | undefined,
    model: rows.findLast(({ task_kind }) => task_kind === "engine_propose")?.agent?.model,
    cost_usd,
    secs,
  });
}

export function formatDetail(detail: unknown): string {
  return detail === undefined ? "" : clip(JSON.stringify(detail), DETAIL_LENGTH);
}

function candidateDecision({ plan, verdict, failure }: Candidate, chosen: boolean): Decision {
  if (plan.admitted.iter > 0) return chosen ? "keep" : verdict ? "discard" : "discarded";
  if (verdict) return chosen ? "wide-keep" : verdict.reading?.valid ? "wide-discard" : "wide-fail";
  return failure === NO_CHANGE ? "wide-skip" : "wide-fail";
}

function wordFor({ status }: Row): string {
  return status === "fail" || status === "transport" ? "failed" : `was ${status}`;
}

function cutAt(text: string, bytes: number): string {
  if (text.length * 3 <= bytes) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes));
  return text.slice(0, read);
}
