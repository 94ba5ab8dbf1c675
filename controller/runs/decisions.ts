// Human gates: a run opens one, a person answers it, and the run takes the answer as an input.

import { sha256 } from "../../engine/base/text/digest.ts";
import type { GateQuestion } from "../../engine/journal/events.ts";
import { answerProblem, type Evidence } from "../../engine/journal/gates.ts";
import type { GateAnswer } from "../../engine/journal/loop_events.ts";
import type { Principal } from "../base/auth_types.ts";
import { setting, whole } from "../base/config.ts";
import type { Context, Controller } from "../base/context.ts";
import { ApiError, invalid, present } from "../base/errors.ts";
import type { Database } from "../base/store/database.ts";
import { newId } from "../base/store/ids.ts";
import { json, raw, type Sql, sql, values } from "../base/store/sql.ts";
import { changingState, findRun, recordActivity } from "./store.ts";

/** Of all the gates of one run. */
const MAX_EVIDENCE_BYTES = 256 << 20;

export interface Decision {
  id: string;
  run_id: string;
  playbook: string | null;
  owner: Principal;
  task: string;
  questions: GateQuestion[];
  evidence_digest: string;
  state: "open" | "answered" | "expired" | "withdrawn";
  opened_at: string;
  expires_at: string | null;
  answer: GateAnswer | null;
}

export type Opening = Pick<Decision, "task" | "questions" | "evidence_digest" | "expires_at"> & {
  /** As JSON text, since the digest is of that. */
  evidence: string;
};

const ALL = raw(`(
  select decisions.id, run_id, playbook, owner, task, questions, evidence_digest, opened_at,
    expires_at, answer, notified,
    case when answer is not null then 'answered'
      when expires_at <= least(now(), cancelled_at, ended_at) then 'expired'
      when coalesce(cancelled_at, ended_at) is not null then 'withdrawn' else 'open' end as state
  from decisions join runs on runs.id = run_id) as decisions`);
export const IS_OPEN = sql`answer is null and state = 'open'`;

export function readDecisions(db: Database, where: Sql, limit = 500): Promise<Decision[]> {
  return db.rows(sql`
    select id, run_id, playbook, owner, task, questions, evidence_digest, state, opened_at,
      expires_at, answer
    from ${ALL} where ${where} order by id limit ${limit}`);
}

export async function findDecision(db: Database, id: string): Promise<Decision> {
  const [decision] = await readDecisions(db, sql`id = ${id}`);
  return present(decision, "decision", id);
}

export async function readEvidence(db: Database, id: string): Promise<Evidence> {
  const row = await db.row<{ evidence: string }>(
    sql`select evidence from decisions where id = ${id}`,
  );
  return JSON.parse(row!.evidence);
}

/** The same gate again gives the same decision. */
export async function openDecision(
  controller: Controller,
  run_id: string,
  opening: Opening,
): Promise<Decision> {
  const { db } = controller;
  const { task, evidence, evidence_digest } = opening;
  if (evidence_digest !== `sha256:${sha256(evidence)}`) {
    throw invalid("evidence_digest", "it is not the digest of the evidence");
  }
  const same = sql`run_id = ${run_id} and task = ${task} and evidence_digest = ${evidence_digest}`;
  await changingState(controller, async () => {
    if (await db.row(sql`select from decisions where ${same}`)) return;
    const { size } = (await db.row<{ size: number }>(sql`
      select coalesce(sum(octet_length(evidence)), 0)::float8 as size
      from decisions where run_id = ${run_id}`))!;
    if (size + evidence.length > MAX_EVIDENCE_BYTES) {
      throw new ApiError(413, "the evidence of a run's gates is over the limit of 256 MiB");
    }
    // The run has closed any earlier opening of this gate.
    await db.rows(
      sql`delete from decisions where run_id = ${run_id} and task = ${task} and answer is null`,
    );
    const row = values({ ...opening, id: newId(), run_id });
    await db.rows(sql`insert into decisions ${row}`);
    return true;
  });
  return (await readDecisions(db, same))[0];
}

/** The first answer wins. Only its author's exact repeat is tolerated. */
export function answerDecision(
  context: Context,
  id: string,
  { labels, evidence_digest, note }: Pick<GateAnswer, "labels" | "evidence_digest" | "note">,
): Promise<Decision> {
  const { db, config, caller: { actor } } = context;
  return changingState(context, async () => {
    const decision = await findDecision(db, id);
    const { run_id, task, state, answer: earlier } = decision;
    if (evidence_digest !== decision.evidence_digest) {
      throw new ApiError(409, "that is not the digest of this decision's evidence; read it again");
    }
    const isRepeat = earlier?.decided_by === actor && (earlier.note ?? "") === (note ?? "") &&
      JSON.stringify(earlier.labels) === JSON.stringify(labels);
    if (isRepeat) return decision;
    if (state !== "open") throw new ApiError(409, `the decision is ${state}, and no longer open`);
    const noteBytes = setting(config.env, "CONTROLLER_DECISION_NOTE_MAX", "4096", whole);
    const problem = answerProblem(decision.questions, { labels, note }, noteBytes);
    if (problem) throw invalid(problem.startsWith("the note") ? "note" : "labels", problem);

    const decided_at = new Date().toISOString();
    const answer = { labels, decided_by: actor, decided_at, evidence_digest, ...note && { note } };
    await db.rows(sql`update decisions set answer = ${json(answer)} where id = ${id}`);
    const input = { input: "answer", task, answer };
    await db.rows(sql`insert into run_inputs ${values({ run_id, input, actor })}`);
    const { key, owner, status } = await findRun(db, run_id);
    const change = { from: status, to: status, reason: `answered ${task}`, actor };
    await recordActivity(context, { key, owner, run_id, ...change });
    return { ...decision, state: "answered", answer };
  });
}
