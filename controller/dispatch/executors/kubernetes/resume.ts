// A run whose pod was taken away goes on in a new one, from the state claim that outlives both.

import { policyName } from "../../../../engine/remote/cluster/names.ts";
import { sql } from "../../../base/store/sql.ts";
import { foldRun } from "../../../runs/evidence/journal.ts";
import { secretName } from "./objects.ts";
import { gently, type Site } from "./site.ts";
import type { WorkPod } from "./store.ts";

export async function canResume(
  { controller: { db }, profile }: Site,
  row: WorkPod,
): Promise<boolean> {
  const { kind, subject } = row;
  if (!profile.cluster.state_pvc || (kind !== "playbook" && kind !== "loop")) return false;
  const wanted = await db.row(sql`select from runs where id = ${subject} and cancelled_at is null`);
  const { shutdown } = await foldRun(db, subject);
  return wanted !== undefined && (shutdown?.outcome ?? "stopped") === "stopped";
}

/** The pod is gone. The reconciler then finds its row unclaimed, and starts it as after a crash. */
export async function requeue(
  { controller, kubectl }: Site,
  row: WorkPod,
  cause: string,
): Promise<void> {
  const { db, changes } = controller;
  const { name, namespace, subject, created_at } = row;
  const requeued = await db.transaction(async () => {
    // Held for a moment, so that no controller makes the new Secret while the old is deleted.
    const held = await db.row(sql`
      update work_pods set state = 'queued', error = ${cause}, killed = true, created_at = now(),
        claimed_until = now() + interval '30 seconds'
      where name = ${name} and state = 'running' and created_at < ${created_at}::timestamptz + interval '1 millisecond' returning name`);
    // If it was deleted by force it may still be running, and its next heartbeat dismisses it.
    if (held) await db.rows(sql`delete from run_tokens where run_id = ${subject}`);
    return held;
  });
  if (!requeued) return;
  // They belong to the old pod, and would be collected from under the new one.
  const owned = [`secret/${secretName(name)}`, `networkpolicy/${policyName(name)}`];
  await kubectl.run(["delete", ...owned, ...gently(namespace)]);
  await db.rows(sql`
    update work_pods set claimed_until = now() where name = ${name} and state = 'queued' and killed`);
  changes.notify("work");
}
