// A pod's row: all that the reconciler asks about, and all that one controller leaves the next.

import { toLabel } from "../../../../engine/remote/cluster/names.ts";
import { clip } from "../../../../engine/base/text/format.ts";
import type { Controller } from "../../../base/context.ts";
import type { Database } from "../../../base/store/database.ts";
import { raw, type Sql, sql, values } from "../../../base/store/sql.ts";
import type { TurnExecution } from "../../../base/executor_types.ts";

const MAX_NOTE_LENGTH = 1500;

export interface WorkPod {
  name: string;
  cluster: string;
  namespace: string;
  /** `unstarted` is work that was stopped before it had a pod. */
  kind: "playbook" | "loop" | TurnExecution["kind"] | "unstarted";
  /** The id of its run or turn. */
  subject: string;
  /** `queued` until the cluster has accepted the pod. */
  state: "queued" | "running" | "succeeded" | "failed";
  /** What it waits for, or why it ended. */
  note: string | null;
  /** It was ended from outside. Of a queued one: the pod before it was. */
  killed: boolean;
  /** Nobody vouches for it: no controller is making a queued pod, or has news of a running one. */
  lapsed: boolean;
  created_at: string;
}

export interface Ending {
  state: "succeeded" | "failed";
  note?: string;
  killed?: boolean;
}

export const POD_COLUMNS = raw(`name, cluster, namespace, kind, subject, state, error as note,
  killed, claimed_until < now() as lapsed, created_at`);
export const LIVE = raw("state in ('queued', 'running')");

export function podName(subject: string): string {
  return toLabel(`crucible-${subject}`, 63);
}

export function findPod(db: Database, subject: string): Promise<WorkPod | undefined> {
  return db.row(sql`select ${POD_COLUMNS} from work_pods where name = ${podName(subject)}`);
}

export function inSeconds(seconds: number): Sql {
  return sql`now() + make_interval(secs => ${seconds})`;
}

/** Returns the row, unless another controller is making this pod or it is past that. */
export function claimPod(
  db: Database,
  pod: Pick<WorkPod, "cluster" | "namespace" | "kind" | "subject">,
  seconds: number,
): Promise<WorkPod | undefined> {
  const claim = { name: podName(pod.subject), state: "queued", claimed_until: inSeconds(seconds) };
  return db.row(sql`
    insert into work_pods ${values({ ...pod, ...claim })}
    on conflict (name) do update set claimed_until = excluded.claimed_until, killed = false
      where work_pods.state = 'queued' and work_pods.claimed_until < now()
    returning ${POD_COLUMNS}`);
}

/**
 * The cluster has the pod, or the pod has spoken for itself. From now on nobody makes it again, and
 * it does not lapse for `seconds`.
 */
export async function vouchForPod(db: Database, name: string, seconds: number): Promise<void> {
  await db.rows(sql`
    update work_pods set state = 'running', claimed_until = ${inSeconds(seconds)},
      error = case when state = 'running' then error end
    where name = ${name} and ${LIVE}`);
}

export async function noteWait(
  { db, changes }: Controller,
  pod: WorkPod,
  waiting?: string,
): Promise<void> {
  const note = waiting && clip(waiting, MAX_NOTE_LENGTH);
  if ((note ?? null) === pod.note) return;
  await db.rows(sql`update work_pods set error = ${note} where name = ${pod.name} and ${LIVE}`);
  changes.notify("work");
}

/** The first ending stands. */
export async function endPod(
  { db, changes }: Controller,
  name: string,
  { state, note, killed = false }: Ending,
): Promise<void> {
  const ended = await db.row(sql`
    update work_pods set state = ${state}, error = ${note && clip(note, MAX_NOTE_LENGTH)},
      killed = ${killed}, ended_at = now(), cleanup = 'due'
    where name = ${name} and ${LIVE} returning name`);
  if (ended) changes.notify("work", "pods");
}
