// Builds in a Kubernetes Job.

import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../../dsl/errors.ts";
import { Kubectl } from "../cluster/kubectl.ts";
import { type ContainerStatus, kubeObject, type Pod } from "../cluster/objects.ts";
import { parseImage, portableAuthFile } from "../cluster/registry/mod.ts";
import { renderJob } from "./job.ts";
import type { Build } from "./types.ts";

interface Job {
  metadata: { uid: string };
  status: { conditions?: { type: string; status: string; message?: string }[] };
}

const POLL_MS = 2000;
/** Looks in a row that may fail before the cluster counts as gone. */
const MAX_FAILED_LOOKS = 5;
const HOPELESS = ["ImagePullBackOff", "InvalidImageName", "CreateContainerConfigError"];

export async function buildInCluster(build: Build): Promise<void> {
  const { env, note } = build;
  const namespace = build.namespace ?? (env.CRUCIBLE_BUILD_NAMESPACE || "default");
  const job = renderJob(build, namespace);
  const { name } = job.metadata;
  const tokenFile = env.FORGE_GIT_TOKEN_FILE;
  const stringData = {
    "auth.json": await portableAuthFile(parseImage(build.target), build.authFile, env),
    "git-token": tokenFile ? (await Deno.readTextFile(tokenFile)).trim() : "",
  };
  // No signal: a call cut short could leave a Job that nobody knows to delete.
  const kubectl = new Kubectl({ env });
  const create = (object: object) =>
    kubectl.json<Job>(["create", "--filename=-"], JSON.stringify(object));
  const { uid } = (await create(job)).metadata;
  let failure: string | undefined;
  try {
    const ownerReferences = [{ apiVersion: job.apiVersion, kind: job.kind, name, uid }];
    await create(kubeObject("v1", "Secret", { name, namespace, ownerReferences }, { stringData }));
    note(`started the Job ${name}; follow it with: kubectl logs -f -n ${namespace} job/${name}`);
    failure = await awaitJob(kubectl, name, namespace, build);
  } catch (error) {
    await kubectl.run(["delete", "job", name, `--namespace=${namespace}`, "--wait=false"])
      .catch(() => note(`could not delete the Job ${name}`));
    throw error;
  }
  if (failure) throw new UserError(`the Job ${name} failed: ${failure}`);
}

/** Waits for the Job to end, and says why if it failed. Throws if it is still going. */
async function awaitJob(
  kubectl: Kubectl,
  name: string,
  namespace: string,
  { note, signal }: Build,
): Promise<string | undefined> {
  const get = <T>(...args: string[]) =>
    kubectl.json<T>(["get", ...args, `--namespace=${namespace}`]);
  const look = async () => ({
    job: await get<Job>("job", name),
    pods: await get<{ items: Pod[] }>("pods", `--selector=job-name=${name}`),
  });
  for (let failedLooks = 0, shown = "";; await sleep(POLL_MS, undefined, { signal })) {
    const seen = await look().catch((error) => {
      if (++failedLooks === MAX_FAILED_LOOKS) throw error;
    });
    if (!seen) continue;
    failedLooks = 0;
    const { initContainerStatuses = [], containerStatuses = [] } = seen.pods.items[0]?.status ?? {};
    const steps = [...initContainerStatuses, ...containerStatuses];
    const reached = (type: string) =>
      seen.job.status.conditions?.find((it) => it.type === type && it.status === "True");
    if (reached("Complete")) return undefined;
    const failure = stepFailure(steps) ?? reached("Failed")?.message;
    if (failure) return failure;
    const running = steps.find(({ state }) => state?.running)?.name ?? shown;
    if (running !== shown) note(`running the ${shown = running} step`);
  }
}

function stepFailure(steps: ContainerStatus[]): string | undefined {
  for (const { name, state: { waiting, terminated } = {} } of steps) {
    if (waiting && HOPELESS.includes(waiting.reason!)) {
      throw new UserError(`the ${name} step cannot start: ${waiting.message ?? waiting.reason}`);
    }
    if (terminated?.exitCode) {
      const { exitCode, reason, message = "" } = terminated;
      return `the ${name} step ended with ${exitCode} (${reason})\n${message}`.trimEnd();
    }
  }
}
