// The research loop's part of the reducer. Pure, and runs in a browser too.

import { fieldOf } from "../../dsl/json.ts";
import type { NoiseState } from "./noise_types.ts";
import type { JournalEvent } from "./events.ts";
import type { PlannedMove } from "./loop_events.ts";
import {
  isBaseline,
  isCandidate,
  isKept,
  isUnchanged,
  type LoopState,
  openingMove,
  type ResultRow,
} from "./loop_state.ts";

const KEPT_PROFILES = 64;

/** Sees every event, after the rest of the reducer has. An iteration takes the `pending` steering. */
export function reduceLoop(loop: LoopState, event: JournalEvent, pending: string[]): void {
  const segment = loop.segments.at(-1);
  switch (event.kind) {
    case "run_started":
      loop.settings = event.loop;
      break;
    case "loop_settings":
      loop.settings = event.settings;
      break;
    case "start":
      loop.start = event;
      break;
    case "identity":
      loop.identity = event.identity.digest;
      break;
    case "phase":
      loop.phase = event.phase;
      break;
    case "segment":
      if (segment) segment.fingerprint = event.fingerprint;
      break;
    case "move":
      addMove(loop, event, pending);
      break;
    case "profiled":
      loop.profiles.set(event.tree, event.text);
      if (loop.profiles.size > KEPT_PROFILES) {
        loop.profiles.delete(loop.profiles.keys().next().value!);
      }
      break;
    case "iteration_started": {
      const { iter, candidates } = event;
      const steering = iter > 0 && loop.moves.length === 0 ? pending.splice(0) : [];
      loop.current = { iter, candidates, steering, rows: new Map(), raised: new Set() };
      break;
    }
    case "iteration_finished":
      finishIteration(loop, event.iter);
      break;
    case "calibrated":
      if (segment) segment.calibration = event.calibration;
      loop.noise = event.noise ?? loop.noise;
      break;
    case "confirmed":
      if (segment) segment.confirmation = event;
      break;
    case "reading":
      loop.trial.push(event);
      break;
    case "task_result":
      if (event.task_kind !== "engine_decide" || event.ceiling || !event.attempts) break;
      loop.trial = [];
      loop.noise = fieldOf(event.output, "noise") as NoiseState | undefined ?? loop.noise;
      break;
    case "row":
      loop.noise = event.noise ?? loop.noise;
      addResult(loop, {
        ...event.row,
        ts: event.ts,
        solved: event.solved,
        index: loop.rows.length,
        segment: 0,
        children: 0,
        repeats: 0,
      });
      break;
    case "input":
      if (event.input === "rescope") loop.rescope = event.regime;
      break;
    case "escalation":
      loop.current?.raised.add(event.kind);
      loop.escalation = event;
      loop.mustEscalate = event.reason;
      break;
    case "approval_wait":
      loop.current?.raised.add(event.kind);
      loop.approval = event;
      break;
    case "approval_resolved":
      if (event.outcome === "granted") loop.rescope ??= loop.approval?.handle || "approved";
      else if (loop.approval?.mode === "block") loop.mustEscalate = event.reason;
      loop.denied = event.outcome === "denied" && loop.approval?.mode === "block";
      loop.approval = undefined;
      break;
    case "holdout":
      if (segment) segment.holdout[event.of] = event;
      break;
    case "fallback":
      fallBack(loop, event.commit);
      break;
    case "pr_branch":
      loop.prBranches.push(event);
      break;
    case "pr_links": {
      const links = [...loop.prLinks, ...event.links];
      loop.prLinks = [...new Map(links.map((link) => [link.url, link])).values()];
      break;
    }
    case "recovery":
      if (loop.phase === "paused" || loop.phase === "parked") loop.phase = "iteration";
      break;
    case "shutdown":
      if (loop.settings) loop.phase = "done";
      if (event.outcome === "waiting") break;
      loop.idle = 0;
      loop.startedAt = loop.rows.length;
      if (event.outcome === "escalated") loop.mustEscalate = undefined;
      if (event.outcome === "error") loop.rescope = undefined;
      break;
  }
}

/** A move that is planned a second time replaces the first. */
function addMove(loop: LoopState, move: PlannedMove, pending: string[]): void {
  const first = openingMove(loop, move);
  if (first) {
    loop.moves[loop.moves.indexOf(first)] = { ...move, steering: first.steering };
    return;
  }
  // A merge takes no turn, so nobody would read it.
  loop.moves.push({ ...move, steering: move.merged ? [] : takeSteering(loop, pending) });
  loop.lastMove = move;
  if (move.mate !== undefined) loop.segments.at(-1)?.combined.add(move.mate);
}

/** Each text goes to as many turns as an iteration has. */
function takeSteering(loop: LoopState, pending: string[]): string[] {
  const fresh = pending.splice(0).map((text) => ({ text, turns: loop.settings!.parallel }));
  const all = [...loop.steering, ...fresh];
  loop.steering = all.flatMap(({ text, turns }) => turns > 1 ? { text, turns: turns - 1 } : []);
  return all.map(({ text }) => text);
}

function addResult(loop: LoopState, row: ResultRow): void {
  if (isBaseline(row)) {
    loop.segments.push({
      regime: row.regime ?? "",
      baseline: row,
      keeps: [],
      holdout: {},
      archive: [],
      measured: new Map(),
      combined: new Set(),
    });
    if (row.direction && loop.start) loop.start = { ...loop.start, direction: row.direction };
    loop.trial = [];
    loop.rescope = undefined;
    loop.sinceKeep = 0;
  }
  row.segment = Math.max(0, loop.segments.length - 1);
  loop.rows.push(row);
  if (row.lessons) loop.lessons.push(row.lessons);
  if (isBaseline(row) || isCandidate(row) && row.phase !== "epilogue") addToArchive(loop, row);
  if (row.commit !== undefined) [loop.head, loop.best] = [row.commit, row];
  if (isKept(row)) loop.segments.at(-1)?.keeps.push(row);
  if (row.candidate === undefined || row.phase === "infra") return;
  loop.current?.rows.set(row.candidate, row);
  if (loop.current?.steering.length) row.steering = loop.current.steering;
  loop.trial = [];
}

function addToArchive(loop: LoopState, row: ResultRow): void {
  const segment = loop.segments.at(-1);
  if (!segment) return;
  const isRepeat = row.same_as !== undefined || isUnchanged(row);
  if (!isBaseline(row)) {
    const parent = loop.rows[row.parent ??= loop.best!.index];
    parent.children++;
    if (isRepeat) parent.repeats++;
  }
  if (isRepeat || ["discarded", "wide-fail"].includes(row.decision)) return;
  if (row.tree && !segment.measured.has(row.tree)) segment.measured.set(row.tree, row);
  if (row.score !== null) segment.archive.push(row);
}

function finishIteration(loop: LoopState, iter: number): void {
  const rows = [...loop.current?.rows.values() ?? []];
  const kept = rows.some(isKept);
  loop.idle = rows.length > 0 && rows.every(isUnchanged) ? loop.idle + 1 : 0;
  const move = openingMove(loop, { iter, candidate: loop.current?.candidates[0] ?? 0 });
  loop.moves = loop.moves.filter((other) => other !== move);
  loop.current = undefined;
  loop.trial = [];
  loop.wideDone = true;
  const before = loop.iterations;
  loop.iterations = move ? Math.max(before, wholeIterations(loop)) : iter;
  if (iter > 0) loop.sinceKeep = kept ? 0 : loop.sinceKeep + loop.iterations - before;
}

/** Moves end in any order. An iteration is done once all of its own have, and all before them. */
function wholeIterations({ moves, lastMove, settings }: LoopState): number {
  if (moves.length > 0) return moves[0].iter - 1;
  return lastMove!.iter - (lastMove!.candidate + 1 < settings!.parallel ? 1 : 0);
}

function fallBack(loop: LoopState, commit: string): void {
  for (let segment; (segment = loop.segments.at(-1));) {
    loop.best = segment.keeps.at(-1) ?? segment.baseline;
    if (loop.best.commit === commit) break;
    loop.best.lost = true;
    segment.archive = segment.archive.filter((row) => !row.lost);
    if (loop.best.tree) segment.measured.delete(loop.best.tree);
    if (!segment.keeps.pop()) loop.rescope = loop.segments.pop()!.regime;
  }
  loop.head = commit;
  loop.trial = [];
  loop.noise &&= { ...loop.noise, best: [] };
}
