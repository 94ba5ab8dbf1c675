// One cluster, as a running controller works with it.

import { messageOf } from "../../../../dsl/errors.ts";
import { Kubectl } from "../../../../engine/remote/cluster/kubectl.ts";
import { MANAGED_BY } from "../../../../engine/remote/cluster/names.ts";
import type { Pod } from "../../../../engine/remote/cluster/objects.ts";
import type { Controller } from "../../../base/context.ts";
import type { Cluster } from "./clusters.ts";

const CALL_MS = 30_000;
const ANSWERED = /Error from server|is invalid|is forbidden/;
/** The answers that may change without anybody mending anything. */
const PASSING = [
  /exceeded quota|status unknown for quota/,
  /\((Conflict|InternalError|ServiceUnavailable|(Server)?Timeout|TooManyRequests)\)/,
  /etcdserver/,
];

export interface Site extends Cluster {
  controller: Controller;
  kubectl: Kubectl;
}

export function connectSite(controller: Controller, cluster: Cluster): Site {
  const { config: { env }, signal } = controller;
  const kubectl = new Kubectl({ env, kubeconfig: cluster.kubeconfig, timeoutMs: CALL_MS, signal });
  return { ...cluster, controller, kubectl };
}

export async function podsIn({ kubectl }: Site, namespace: string): Promise<Pod[]> {
  const ours = [`--namespace=${namespace}`, `--selector=${MANAGED_BY}=crucible`];
  return (await kubectl.json<{ items: Pod[] }>(["get", "pods", ...ours])).items;
}

/** Whether the same call would fail again. */
export function isRefusal(error: unknown): boolean {
  const said = messageOf(error);
  return ANSWERED.test(said) && !PASSING.some((answer) => answer.test(said));
}

export function troubleWith({ name }: Site, error: unknown): string {
  const said = messageOf(error).replace(/\s+/g, " ");
  return `the cluster "${name}" ${ANSWERED.test(said) ? "refuses" : "is unreachable"}: ${said}`;
}

/** The flags of a deletion that can be repeated, and is not waited for. */
export function gently(namespace: string): string[] {
  return [`--namespace=${namespace}`, "--ignore-not-found", "--wait=false"];
}
