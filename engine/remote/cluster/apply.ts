import { UserError } from "../../../dsl/errors.ts";
import type { Kubectl } from "./kubectl.ts";
import { RUN_LABEL } from "./names.ts";
import type { KubeObject } from "./objects.ts";

/** Applies a run's objects. The pod, which spends money, starts only if the rest were accepted. */
export async function applyRun(kubectl: Kubectl, objects: KubeObject[]): Promise<string> {
  const pod = objects.at(-1)!;
  const { namespace, labels = {} } = pod.metadata;
  try {
    return `${await kubectl.apply(objects.slice(0, -1))}\n${await kubectl.apply([pod])}`;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const missing = error.message.match(/namespaces "([^"]+)" not found/)?.[1];
    if (missing) {
      throw new UserError(
        `the namespace ${missing} does not exist; create it: kubectl create namespace ${missing}`,
      );
    }
    if (!/pod updates may not|immutable` is set/.test(error.message)) throw error;
    throw new UserError(
      `the run "${labels[RUN_LABEL]}" is already on the cluster, with another pack or other ` +
        "settings. Give this one its own --name, or delete that one: " +
        `kubectl delete pod,configmap -n ${namespace} -l ${RUN_LABEL}=${labels[RUN_LABEL]}`,
    );
  }
}
