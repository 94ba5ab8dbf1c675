// Connects one agent turn to a job: its deadline, spend, events and conversation. Agent tasks and
// the research loop's proposals both go through here.

import type { TurnRequest, TurnResult } from "../../host/agents/mod.ts";
import type { Job, Outcome } from "../executor/mod.ts";
import { instanceName } from "../../journal/events.ts";
import { type Host, prepareLogFile } from "./host.ts";
import { aborted, timedOut, timeLeft } from "./outcomes.ts";

export interface Turn extends TurnResult {
  costUsd: number;
  exitCode: number;
  /** The harness, the provider or the spawn failed, as opposed to a script that merely exited. */
  reportedError: boolean;
}

export type TurnOptions =
  & Pick<TurnRequest, "prompt" | "tree" | "scope" | "follow" | "env" | "timeoutMs">
  & Pick<TurnRequest, "harness" | "model" | "effort" | "sandbox">;

export async function takeTurn(job: Job, host: Host, options: TurnOptions): Promise<Turn> {
  const { journal, agent, manifest } = host;
  const name = job.task.session;
  const session = name === undefined
    ? undefined
    : { name, turn: journal.state.sessions.get(name) ?? 0 };
  if (session && !options.follow) {
    const action = session.turn === 0 ? "started" : "resumed";
    journal.append({
      kind: "agent_session",
      session: session.name,
      action,
      turn: session.turn + 1,
    });
  }
  const ownLimitMs = options.timeoutMs ??
    (job.task.timeoutSecs ?? manifest!.agent.timeout ?? Infinity) * 1000;
  const timeoutMs = Math.min(ownLimitMs, timeLeft(job) ?? Infinity);

  const seen = { costUsd: 0, exitCode: 0, reportedError: agent!.paid };
  const result = await agent!.turn({
    ...options,
    session,
    task: instanceName(job.id),
    timeoutMs: timeoutMs < Infinity ? timeoutMs : undefined,
    budgetUsd: job.budgetLeft(),
    stopIfOverBudget: job.stopIfOverBudget,
    logFile: prepareLogFile(host, job.id),
    onEvent(event) {
      if (event.kind === "exit") seen.exitCode = event.code;
      if (event.kind === "error") seen.reportedError = true;
      job.record(event);
    },
    onSpend(usd) {
      seen.costUsd += usd;
      job.spend(usd);
    },
    onLine: host.onLines && ((line) => host.onLines!(line, job.id)),
    signal: job.signal,
  });
  seen.reportedError ||= result.ending === "transport" || result.ending === "fatal";
  return { ...result, ...seen };
}

/** The outcome of a turn that its deadline or its signal ended. */
export function cutShort(turn: Turn, job: Job): Outcome | undefined {
  if (turn.ending === "aborted") return aborted();
  if (turn.ending === "timeout") return timedOut(job);
}

export function transportOutcome({ ending, note, retryAt }: Turn): Outcome {
  const transport = ending === "transport" ? "provider" : "agent";
  return { status: "transport", transport, note, retryAt, final: ending === "fatal" };
}

/** The part of a row that says who took the turns, and moves their conversation on. */
export function turnRecord(
  { task: { session } }: Job,
  { journal }: Host,
  turns: Turn[],
  { status, aborted }: Outcome,
): Pick<Outcome, "agent" | "cost_unknown"> {
  const { harness, model } = turns.at(-1)!;
  const finished = session !== undefined && status !== "transport" && !aborted;
  return {
    agent: {
      harness,
      model,
      ...finished && { session, turns: (journal.state.sessions.get(session) ?? 0) + 1 },
    },
    cost_unknown: turns.some((turn) => turn.costUnknown) || undefined,
  };
}
