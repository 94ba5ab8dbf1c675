// Under `adaptive`, turns do not go in step: each starts when there is room for it, and is decided
// when it ends, against whatever is the best by then.

import type { Task } from "../../../../dsl/plan/types.ts";
import { noAnswer } from "../../../base/git.ts";
import { resolvableGain } from "../../../host/judge/rule/mod.ts";
import type { Move, PlannedMove } from "../../../journal/loop_events.ts";
import { isBaseline, isKept, type ResultRow } from "../../../journal/loop_state.ts";
import { planOf } from "../../../journal/state.ts";
import { enterPhase, type Loop, noiseRule } from "../context.ts";
import { readCandidate } from "../iteration/candidate.ts";
import { carryOn, hasProposed, isProposal } from "../iteration/mod.ts";
import { LoopRunner } from "../iteration/runner.ts";
import { adaptiveMoves } from "./adaptive.ts";
import { profile } from "./profile.ts";

export class Moves implements AsyncDisposable {
  /** Those whose turn this process has begun. Each promise settles when that is over. */
  readonly #turns = new Map<PlannedMove, { over: Promise<void>; isOver?: true }>();
  readonly #cancel = new AbortController();
  /** The pairs of rows whose combination has proved pointless. */
  readonly #pointless = new Set<string>();

  constructor(private readonly loop: Loop) {}

  /** Plans moves while there is room for them. */
  async fill(): Promise<void> {
    const { state, run: { journal, inbox } } = this.loop;
    const { parallel, iterations = Infinity } = state.settings!;
    while (state.moves.length < parallel) {
      const { iter = 0, candidate = 0 } = state.lastMove ?? {};
      const id = iter > state.iterations && candidate + 1 < parallel
        ? { iter, candidate: candidate + 1 }
        : { iter: Math.max(iter, state.iterations) + 1, candidate: 0 };
      if (id.iter > iterations) return;
      const move = await this.#choose();
      if (!move.merged) await profile(this.loop, move.tree);
      inbox.takeSteerFile();
      journal.append({ kind: "move", ...id, ...move });
    }
  }

  /** Opens an iteration for the first move whose turn is over. A lone one takes its turn in there. */
  async openNext(): Promise<void> {
    const { state, run: { journal } } = this.loop;
    const isAlone = state.settings!.parallel === 1 && this.#turns.size === 0;
    const move = isAlone ? state.moves[0] : await this.#firstOver();
    this.#turns.delete(move);
    enterPhase(this.loop, "iteration", move.iter);
    journal.append({ kind: "iteration_started", iter: move.iter, candidates: [move.candidate] });
  }

  /** Ends the turns under way. A resume takes them again. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#cancel.abort();
    await Promise.all(this.#turns.values().map(({ over }) => over));
  }

  async #firstOver(): Promise<PlannedMove> {
    const { state, run: { journal } } = this.loop;
    for (const move of state.moves) if (!this.#turns.has(move)) await this.#begin(move);
    while (true) {
      this.#cancel.signal.throwIfAborted();
      const over = state.moves.filter((move) => this.#turns.get(move)!.isOver);
      // One that a ceiling held back ends the run, so it goes last.
      const ready = over.find((move) => !readCandidate(planOf(journal.state, move)!).suspended);
      if (ready || over.length === state.moves.length) return ready ?? over[0];
      await Promise.race(this.#turns.values().flatMap((turn) => turn.isOver ? [] : [turn.over]));
    }
  }

  async #begin(move: PlannedMove): Promise<void> {
    const { loop } = this;
    const runner = new LoopRunner(loop);
    const id = { iter: move.iter, candidate: move.candidate };
    if (!hasProposed(loop, id)) await carryOn(loop, id, { runner, hold: isProposal });
    const signal = AbortSignal.any([loop.signal, this.#cancel.signal]);
    const hold = (task: Task) => !isProposal(task);
    const turn: { over: Promise<void>; isOver?: true } = {
      over: carryOn(loop, id, { runner: runner.inPrivate, hold, signal })
        .then(() => void (turn.isOver = true), (error) => this.#cancel.abort(error)),
    };
    this.#turns.set(move, turn);
  }

  async #choose(): Promise<Move & Pick<PlannedMove, "tree" | "merged">> {
    const { state, run: { workspace } } = this.loop;
    const { measured } = state.segments.at(-1)!;
    const filesOf = async ({ tree, commit }: ResultRow) => tree ?? await workspace.treeOf(commit);
    for (const move of adaptiveMoves(state, resolvableGain(noiseRule(this.loop), state.noise))) {
      const parent = state.rows[move.parent];
      const tree = await filesOf(parent);
      // A power loss can take a tree, though never the best's.
      const mayBeLost = parent !== state.best && parent.index < this.loop.rowsAtStart;
      if (mayBeLost && !await workspace.hasCommit(tree)) break;
      if (move.mate === undefined) return { ...move, tree };

      const pair = `${move.parent} ${move.mate}`;
      if (this.#pointless.has(pair)) continue;
      const mate = state.rows[move.mate];
      const base = state.rows[mate.parent!];
      // Git fails if one of them was lost.
      const merged = await workspace.merged(await filesOf(base), tree, await filesOf(mate))
        .then(({ tree }) => tree, noAnswer);
      // A gain on a stone that conflicts with the best mostly just undoes what made it a stone.
      const isWorthIt = merged
        ? merged !== tree && !measured.has(merged)
        : isKept(base) || isBaseline(base);
      if (isWorthIt) return { ...move, tree, merged };
      this.#pointless.add(pair);
    }
    return { move: "climb", parent: state.best!.index, tree: await workspace.treeOf() };
  }
}
