// Removes what ended pods leave. Their Secret goes at once; a failed pod stays a while, for its log.

import { ownClaimName, policyName } from "../../../../engine/remote/cluster/names.ts";
import { sql } from "../../../base/store/sql.ts";
import { secretName } from "./objects.ts";
import { gently, isRefusal, type Site, troubleWith } from "./site.ts";
import { POD_COLUMNS, type WorkPod } from "./store.ts";
import type { Database } from "../../../base/store/database.ts";
import { foldRun } from "../../../runs/evidence/journal.ts";

const KEPT_PODS = 20;

type Marked = WorkPod & { claim: string | null };

export async function cleanUp(site: Site): Promise<void> {
  const { name: cluster, controller: { db } } = site;
  const marked = (cleanup: string) =>
    sql`select ${POD_COLUMNS}, claimed_until::text as claim from work_pods
      where cluster = ${cluster} and cleanup = ${cleanup}`;
  // A launch that lost a race with a cancel gives up its claim, and makes the clean-up due again.
  const mark = ({ name, claim }: Marked, cleanup: string) =>
    db.rows(sql`
      update work_pods set cleanup = ${cleanup}
      where name = ${name} and claimed_until::text is not distinct from ${claim}`);
  for (const pod of await db.rows<Marked>(marked("due"))) {
    const { name, kind, state } = pod;
    const waits = await isWaiting(db, pod.subject);
    await remove(site, pod, [
      `secret/${secretName(name)}`,
      `networkpolicy/${policyName(name)}`,
      // A loop's claim holds its workspace, and stays as long as its evidence.
      ...["playbook", "unstarted"].includes(kind) && !waits
        ? [`persistentvolumeclaim/${ownClaimName(name)}`]
        : [],
    ]);
    // One that has not stopped could yet start, or go on spending.
    const isKept = state === "failed" && !waits;
    const unless = isKept ? ",status.phase!=Failed,status.phase!=Succeeded" : "";
    await remove(site, pod, ["pods", `--field-selector=metadata.name=${name}${unless}`]);
    await mark(pod, isKept ? "kept" : "done");
  }
  const expired = await db.rows<Marked>(sql`
    ${marked("kept")} and (ended_at < now() - interval '1 day' or name not in (
      select name from work_pods where cluster = ${cluster} and cleanup = 'kept'
      order by ended_at desc limit ${KEPT_PODS}))`);
  for (const pod of expired) {
    await remove(site, pod, [`pod/${pod.name}`]);
    await mark(pod, "done");
  }
}

async function isWaiting(db: Database, id: string): Promise<boolean> {
  const isLive = await db.row(sql`select from runs where id = ${id} and ended_at is null`);
  return isLive !== undefined && (await foldRun(db, id)).shutdown?.outcome === "waiting";
}

/** Forgets the pods that ended before this time, and deletes their loops' claims. */
export async function sweepPods(site: Site, before: Date): Promise<void> {
  const { name: cluster, controller: { db } } = site;
  const old = await db.rows<WorkPod>(sql`
    select ${POD_COLUMNS} from work_pods
    where cluster = ${cluster} and cleanup = 'done' and ended_at < ${before.toISOString()}
      and subject not in (select id from runs where holder is not null)`);
  for (const pod of old) {
    const claim = `persistentvolumeclaim/${ownClaimName(pod.name)}`;
    if (pod.kind === "loop") await remove(site, pod, [claim]);
    await db.rows(sql`delete from work_pods where name = ${pod.name}`);
  }
}

/** A refusal is not tried again, or it would hold up every pod after this one. */
async function remove(site: Site, { name, namespace }: WorkPod, what: string[]): Promise<void> {
  await site.kubectl.run(["delete", ...what, ...gently(namespace)]).catch((error) => {
    if (!isRefusal(error)) throw error;
    const fields = { pod: name, error: troubleWith(site, error) };
    site.controller.log("warn", "cannot delete what a pod left", fields);
  });
}
