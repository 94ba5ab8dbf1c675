import type { HeartbeatReply } from "../../../../engine/remote/cluster/pod/protocol.ts";
import type { Controller } from "../../../base/context.ts";
import { operation } from "../operation.ts";
import { columns, stored, tableText } from "../support.ts";
import type { Job } from "../../../dispatch/reconciler/lifecycle.ts";
import { raw, sql } from "../../../base/store/sql.ts";
import type { Site } from "../../../dispatch/executors/kubernetes/site.ts";
import {
  findPod,
  LIVE,
  podName,
  vouchForPod,
  type WorkPod,
} from "../../../dispatch/executors/kubernetes/store.ts";

export interface ClusterStatus {
  name: string;
  default: boolean;
  namespace: string;
  /** Whether it lists its pods for the controller right now. `problem` says why not. */
  reachable: boolean;
  problem: string | null;
  /** Those of live runs and turns. */
  pods: number;
}

export type RunPod = Pick<WorkPod, "cluster" | "namespace" | "name" | "state" | "note">;

function clusterSites({ executors }: Controller): Site[] {
  return executors.flatMap((executor) => "site" in executor ? executor.site as Site : []);
}

async function probeCluster(site: Site): Promise<ClusterStatus> {
  const { podsIn, troubleWith } = await import("../../../dispatch/executors/kubernetes/site.ts");
  const { name, controller: { db, executors }, profile } = site;
  const namespace = profile.cluster.loop_namespace;
  const problem = await podsIn(site, namespace).then(() => null, (it) => troubleWith(site, it));
  const { pods } = (await db.row<{ pods: number }>(
    sql`select count(*) as pods from work_pods where cluster = ${name} and ${LIVE}`,
  ))!;
  const isDefault = executors[0].target === name;
  return { name, default: isDefault, namespace, reachable: !problem, problem, pods };
}

async function hear(
  context: Controller,
  table: "runs" | "turns",
  id: string,
): Promise<HeartbeatReply> {
  const { target, cancelled_at } = (await context.db.row<Job>(
    sql`select target, cancelled_at from ${raw(table)} where id = ${id}`,
  ))!;
  const site = clusterSites(context).find(({ name }) => name === target);
  if (site) await vouchForPod(context.db, podName(id), site.profile.cluster.outage_timeout);
  return { stop: cancelled_at !== null };
}

export const POD_OPERATIONS = [
  operation({
    name: "list_clusters",
    summary: "List the clusters, and whether each answers",
    route: "GET /clusters",
    action: "platform:monitor",
    handler: async (context) => ({
      items: await Promise.all(clusterSites(context).map(probeCluster)),
    }),
    command: {
      name: "clusters",
      text: ({ items }) =>
        tableText(
          ["NAME", "NAMESPACE", "PODS", "STATE"],
          items.map((it) => [it.name, it.namespace, it.pods, it.problem ?? "reachable"]),
        ),
    },
  }),
  operation({
    name: "run_pod",
    summary: "Show the pod of a run",
    route: "GET /runs/{id}/pod",
    action: "run:read",
    async handler({ db }, { id }): Promise<{ pod: RunPod | null }> {
      const row = await findPod(db, id);
      if (!row || row.kind === "unstarted") return { pod: null };
      const { cluster, namespace, name, state, note } = row;
      return { pod: { cluster, namespace, name, state, note } };
    },
    command: { name: "run-pod", text: ({ pod }) => pod ? columns(Object.entries(pod)) : "none" },
  }),
  operation({
    name: "heartbeat",
    summary: "From a run's pod: that it is alive. The answer says whether it should stop",
    route: "POST /runs/{id}/heartbeat",
    action: "run:publish",
    handler: (context, { id }) => hear(context, "runs", id),
  }),
  operation({
    name: "turn_heartbeat",
    summary: "From a turn's pod: that it is alive. The answer says whether it should stop",
    route: "POST /turns/{id}/heartbeat",
    action: "run:publish",
    resource: stored("run", "turns"),
    handler: (context, { id }) => hear(context, "turns", id),
  }),
];
