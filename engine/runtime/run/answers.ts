// Finds the gates that a run waits at, and answers them from outside its process.

import { join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { pick } from "../../../dsl/json.ts";
import { shortDigest } from "../../base/text/digest.ts";
import { admit, readLedger } from "../../journal/control_ledger.ts";
import { answerProblem, type Evidence, hasExpired, openGates } from "../../journal/gates.ts";
import type { GateAnswer } from "../../journal/loop_events.ts";
import { type DecisionWait, planOf, readRun } from "../../journal/mod.ts";
import { calledRunPath, evidencePath } from "../../journal/paths.ts";

export interface Gate
  extends Pick<DecisionWait, "task" | "questions" | "evidence_digest" | "expires_at"> {
  /** Its task, after the names of any calls that lead to it: `release/approve`. */
  name: string;
  /** Of the run that it is in. */
  stateDir: string;
  evidenceFile: string;
}

/** The gates without an answer, in the run and in the playbooks that it called. */
export function waitingGates(stateDir: string, prefix = ""): Gate[] {
  const state = readRun(stateDir);
  const answered = readLedger(stateDir).lines.flatMap((line) =>
    line.kind === "admitted" ? line.key : []
  );
  const own = openGates(state).filter((gate) => !answered.includes(answerKey(gate))).map((
    gate,
  ) => ({
    name: prefix + gate.task,
    ...pick(gate, ["task", "questions", "evidence_digest", "expires_at"]),
    stateDir,
    evidenceFile: join(stateDir, evidencePath(gate)),
  }));
  const calls = [...planOf(state)?.open.values() ?? []].filter(({ waiting }) => waiting?.elsewhere);
  return [
    ...own,
    ...calls.flatMap(({ started }) =>
      waitingGates(join(stateDir, calledRunPath(started)), `${prefix}${started.task}/`)
    ),
  ];
}

export function readEvidence({ evidenceFile }: Gate): Evidence {
  return JSON.parse(Deno.readTextFileSync(evidenceFile));
}

/** Records the answer. A live run takes it at once, and any other when it is resumed. */
export function answerGate(
  gate: Gate,
  given: Pick<GateAnswer, "labels" | "note" | "decided_by">,
): void {
  const { name, task, evidence_digest } = gate;
  if (hasExpired(gate, Date.now())) {
    throw new UserError(
      `${name} expired at ${gate.expires_at}; --resume goes on without an answer`,
    );
  }
  const problem = answerProblem(gate.questions, given);
  if (problem) throw new UserError(`${name}: ${problem}`);
  const { labels, decided_by, note } = given;
  const decided_at = new Date().toISOString();
  const answer = { labels, decided_by, decided_at, evidence_digest, ...note && { note } };
  try {
    admit(gate.stateDir, { input: "answer", task, answer }, answerKey(gate));
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${name} has been answered already`) : error;
  }
}

/** One key for one opening of a gate, so that the first answer wins. */
function answerKey({ task, evidence_digest }: Pick<Gate, "task" | "evidence_digest">): string {
  return `answer-${shortDigest(task + evidence_digest)}`;
}
