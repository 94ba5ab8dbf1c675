// Turns an iteration's verdicts into rows, and the best of them into a commit.

import { UserError } from "../../../../dsl/errors.ts";
import { inertInCommit } from "../../../base/text/markdown.ts";
import { elapsedSecs } from "../../../journal/clock.ts";
import { planOf } from "../../../journal/state.ts";
import { clip } from "../../../base/text/format.ts";
import { promote } from "../../../host/judge/rule/mod.ts";
import {
  isDependencyFile,
  listPreparations,
  prepare,
} from "../../../host/workspace/tree/prepare.ts";
import { type Loop, movesBringFiles, parentTree } from "../context.ts";
import { type Candidate, readCandidate, rowFor } from "./candidate.ts";
import type { LoopRunner } from "./runner.ts";
import { byMerit } from "./verdict.ts";

const SUBJECT_NOTE_LENGTH = 200;

/** `runnerUp` marks one of the wide round's winners that is not the first. */
export async function turnDown(loop: Loop, candidate: Candidate, runnerUp = false): Promise<void> {
  if (loop.state.current!.rows.has(candidate.plan.admitted.candidate)) return;
  const row = await rowFor(loop, candidate, runnerUp);
  // `adopt --candidate` can take these files, and may not know the secrets.
  if (row.tree && row.score !== null) {
    await loop.run.workspace.noteSecrets(await parentTree(loop, candidate.plan.admitted), row.tree);
  }
  loop.run.journal.append({ kind: "row", solved: false, row });
}

/** The winner's row comes last, so that the journal never holds a keep with work still to do. */
export async function chooseWinner(
  loop: Loop,
  runner: LoopRunner,
  candidates: Candidate[],
): Promise<void> {
  const { run: { manifest: { judge } }, state: { current, settings, start } } = loop;
  for (const cut of candidates.filter(({ suspended, plan }) => suspended && plan.tree)) {
    await turnDown(loop, { ...cut, failure: "a ceiling ended it before it was decided" });
  }
  const [winner, ...others] = candidates.filter(({ verdict }) => verdict?.keep)
    .sort((a, b) => byMerit({ ...judge!, direction: start!.direction! }, a.verdict!, b.verdict!));
  if (!winner) return;
  for (const [index, other] of others.entries()) {
    const reason = [other.verdict!.reason, "another candidate did at least as well"]
      .filter(Boolean).join("; ");
    const runnerUp = current!.iter === 0 && index + 1 < settings!.wide_keep;
    await turnDown(loop, { ...other, verdict: { ...other.verdict!, reason } }, runnerUp);
  }
  if (!current!.rows.has(winner.plan.admitted.candidate)) await keep(loop, runner, winner);
}

export async function finishIteration(loop: Loop): Promise<void> {
  const { run: { journal, workspace }, state, world } = loop;
  const { iter, candidates, raised } = state.current!;
  if (!movesBringFiles(loop)) await world.restore();
  await reinstall(loop);
  for (const candidate of candidates) {
    const plan = planOf(journal.state, { iter, candidate });
    const { escalation, approval } = plan ? readCandidate(plan).proposal : {};
    if (escalation && !raised.has("escalation")) {
      journal.append({ kind: "escalation", ...escalation });
    }
    if (approval && !raised.has("approval_wait")) {
      journal.append({ kind: "approval_wait", ...approval });
    }
  }
  journal.append({ kind: "iteration_finished", iter });
  journal.append({
    kind: "budget",
    spent: journal.state.spent,
    elapsed_secs: elapsedSecs(journal.state),
  });
  loop.results.write(workspace.dir);
}

/** A turn that changed what the project depends on may have installed it, or not, in any tree. */
async function reinstall({ run, state, world, signal }: Loop): Promise<void> {
  if (!state.current!.rows.values().some(({ paths }) => paths?.some(isDependencyFile))) return;
  await world.restore();
  try {
    await prepare(run.workspace.dir, listPreparations(run.manifest), {
      processes: run.processes,
      signal,
    });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    run.note(`after a change of dependencies, ${error.message}`);
  }
  await run.workspace.restore();
}

async function keep(loop: Loop, runner: LoopRunner, winner: Candidate): Promise<void> {
  const { run: { journal, workspace, manifest }, state, world } = loop;
  const { tree, reading, fresh } = winner.verdict!;
  // Another candidate, or a reading of the best, may have had the world since.
  const hasWorld = manifest.world.apply_cmd || manifest.world.snapshot_cmd;
  const failure = hasWorld && await runner.place(winner.plan, tree);
  if (failure) return await turnDown(loop, { ...winner, verdict: undefined, failure });

  const row = await rowFor(loop, winner, true);
  const note = clip((reading?.note ?? row.note).replace(/[\s\p{Cc}]+/gu, " "), SUBJECT_NOTE_LENGTH);
  world.distrust();
  const round = row.iter === 0 ? "wide round" : `iter ${row.iter}`;
  const subject = `${round}: keep (${inertInCommit(note)})`;
  const kept = await world.snapshot(await workspace.commit(subject, tree));
  const noise = fresh &&
    promote(state.noise!, { fresh });
  journal.append({
    kind: "row",
    solved: reading?.solved ?? false,
    row: { ...row, ...kept },
    noise,
  });
}
