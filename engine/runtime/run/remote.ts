// Reaches a run from another process, through its state folder: to steer it, stop it or answer its gates.

import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../../dsl/errors.ts";
import type { GateAnswer, Input } from "../../journal/loop_events.ts";
import { type DecisionWait, planOf, readRun, type RunState } from "../../journal/mod.ts";
import { recordedRun } from "../../journal/read.ts";
import { liveRun } from "./lock.ts";
import { admit, readLedger } from "../../journal/control_ledger.ts";
import { join } from "node:path";
import { pick } from "../../../dsl/json.ts";
import { shortDigest } from "../../base/text/digest.ts";
import { answerProblem, type Evidence, hasExpired, openGates } from "../../journal/gates.ts";
import { calledRunPath, evidencePath } from "../../journal/paths.ts";

const POLL_MS = 50;
const STOP_WAIT_MS = 120_000;

/** A run that waits without a process takes the input in when it is resumed. */
export function sendInput(stateDir: string, input: Input): void {
  const recorded = recordedRun(stateDir);
  const hint = input.input === "steer" ? "; STEER.md in the pack steers the next one" : "";
  const isAnswer = input.input === "approve" || input.input === "deny";
  const waits = recorded?.shutdown?.outcome === "waiting" || (isAnswer && recorded?.loop.approval);
  const state = waits ? recorded : running(stateDir, hint).state;
  if (!state) throw new UserError(`the run in ${stateDir} is still setting up`);
  if (isAnswer && !state.loop.approval) throw new UserError("no approval is pending");
  if (input.input === "rescope" && !state.loop.settings) {
    throw new UserError("only a research loop can be re-scoped");
  }
  admit(stateDir, input);
}

/** Returns whether the run has ended: a graceful stop is not waited for. */
export async function stopRun(stateDir: string, { graceful = false } = {}): Promise<boolean> {
  const { pid, state } = running(stateDir);
  if (graceful) {
    sendInput(stateDir, { input: "stop" });
    return false;
  }
  // A run may be one part of a larger program, which a signal would end as a whole.
  if (state) admit(stateDir, { input: "abort" });
  else if (pid > 0) Deno.kill(pid, "SIGTERM");
  for (const began = Date.now(); liveRun(stateDir)?.pid === pid; await sleep(POLL_MS)) {
    if (Date.now() - began < STOP_WAIT_MS) continue;
    throw new UserError(`process ${pid} was told to stop, and is still running after two minutes`);
  }
  return true;
}

function running(stateDir: string, hint = ""): { pid: number; state?: RunState } {
  const live = liveRun(stateDir);
  if (!live) throw new UserError(`no run is live in ${stateDir}${hint}`);
  const state = recordedRun(stateDir);
  // A journal that has ended is the previous run's.
  return { ...live, state: state?.start && !state.shutdown ? state : undefined };
}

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
