// The loop itself: between iterations, decides from the journal what comes next.

import { plural } from "../../base/text/format.ts";
import { OutOfTime } from "../../host/judge/measure.ts";
import { isKept } from "../../journal/loop_state.ts";
import { STOP_REQUESTED } from "../../runtime/run/mod.ts";
import { announceSegment, openSegment } from "./baseline.ts";
import {
  type Ending,
  enterPhase,
  type Loop,
  loopDeadline,
  movesBringFiles,
  OUT_OF_MONEY,
  OUT_OF_TIME,
} from "./context.ts";
import { whyEndless } from "../../journal/endless.ts";
import { tryHoldout } from "./confirm.ts";
import { runIteration } from "./iteration/mod.ts";
import { whyExhausted } from "./search/exhausted.ts";
import { Moves } from "./search/moves.ts";
import { profile } from "./search/profile.ts";
import { checkKeptTree, judgeHasChanged, readyJudge, startNewSeries } from "./series.ts";

export async function runLoop(loop: Loop): Promise<Ending> {
  await using moves = new Moves(loop);
  try {
    while (true) {
      loop.signal.throwIfAborted();
      const ending = await step(loop, moves);
      if (ending) return ending;
    }
  } catch (error) {
    if (error instanceof OutOfTime) return OUT_OF_TIME;
    throw error;
  }
}

async function step(loop: Loop, moves: Moves): Promise<Ending | void> {
  const { state, run: { inbox, journal } } = loop;
  if (state.segments.length === 0) return await openSegment(loop);
  const isDecided = state.current?.rows.values().some(isKept);
  if (!isDecided && !loop.judgeIsReady && judgeHasChanged(loop)) {
    return await startNewSeries(loop, "the judge has changed");
  }
  if (state.current) {
    if (!isDecided && !loop.judgeIsReady) return await readyJudge(loop);
    const ending = await runIteration(loop);
    await loop.publisher?.progress();
    return ending;
  }
  announceSegment(loop);
  await tryHoldout(loop);
  inbox.drain();
  const ending = endingDue(loop);
  const isHeld = journal.state.paused || state.approval?.mode === "block";
  const goesOn = !ending && !isHeld && state.rescope === undefined;
  if (!goesOn || !movesBringFiles(loop)) await loop.world.restore();
  // Turns that are under way are seen through first.
  if (state.moves.length === 0) {
    if (ending) return ending;
    if (isHeld) return await inbox.hold();
    if (state.rescope !== undefined) return await openSegment(loop, state.rescope);
  }
  if (!loop.judgeIsReady) return await readyJudge(loop);
  await checkKeptTree(loop);
  const isAdaptive = state.settings!.strategy === "adaptive" && !wideIsDue(loop);
  if (isAdaptive && goesOn) await moves.fill();
  await (state.moves.length > 0 ? moves.openNext() : startIteration(loop));
}

function endingDue(loop: Loop): Ending | undefined {
  const { run: { journal, inbox }, state } = loop;
  const { iterations = Infinity, patience = Infinity, early_stop } = state.settings!;
  const { spent, maxCost = Infinity } = journal.state;
  if (state.mustEscalate !== undefined) return { outcome: "escalated", reason: state.mustEscalate };
  if (inbox.stopRequested) return STOP_REQUESTED;
  if (spent >= maxCost) return OUT_OF_MONEY;
  if (journal.now() >= (loopDeadline(loop) ?? Infinity)) return OUT_OF_TIME;
  if (early_stop && state.best!.solved && state.rescope === undefined) {
    const when = isKept(state.best!) ? `in iteration ${state.best!.iter}` : "at the baseline";
    return { outcome: "solved", reason: `solved ${when}` };
  }
  if (state.iterations >= iterations && !wideIsDue(loop)) {
    return { outcome: "finished", reason: `${plural(state.iterations, "iteration")} done` };
  }
  if (state.sinceKeep >= patience) {
    return { outcome: "finished", reason: `no keep in ${plural(state.sinceKeep, "iteration")}` };
  }
  const reason = whyExhausted(state) ?? whyEndless(journal.state);
  if (reason) return { outcome: "finished", reason };
}

function wideIsDue({ state, carried }: Loop): boolean {
  return !state.wideDone && (state.settings!.wide > 0 || carried !== undefined);
}

/** The wide round, or an iteration of `greedy`: all of its turns start from the best. */
async function startIteration(loop: Loop): Promise<void> {
  const { settings, iterations, lastMove } = loop.state;
  const { wide, parallel } = settings!;
  const iter = wideIsDue(loop) ? 0 : Math.max(iterations, lastMove?.iter ?? 0) + 1;
  await profile(loop, await loop.run.workspace.treeOf());
  const [length, first] = iter === 0 ? [loop.carried ? 1 : wide, 1] : [parallel, 0];
  if (iter > 0) loop.run.inbox.takeSteerFile();
  enterPhase(loop, iter === 0 ? "wide" : "iteration", iter);
  const candidates = Array.from({ length }, (_, index) => first + index);
  loop.run.journal.append({ kind: "iteration_started", iter, candidates });
}
