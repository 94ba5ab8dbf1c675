// What the cluster is sent for one run or turn. Values of secrets go in one Secret, and nowhere else.

import { Buffer } from "node:buffer";
import { UserError } from "../../../../dsl/errors.ts";
import { boundSecrets, secretSource } from "../../../../engine/host/agents/bound_secrets.ts";
import {
  type KubeObject,
  kubeObject,
  needsOn,
  type PodBasics,
  type PodExtras,
  renderAccess,
  renderAssignedTurn,
  renderOwnObjects,
  RUN_LABEL,
  type RunSpec,
} from "../../../../engine/remote/cluster/mod.ts";
import type { Env } from "../../../../engine/base/env.ts";
import { type Execution, MARGIN_SECS, type TurnExecution } from "../../../base/executor_types.ts";
import { MANIFEST } from "../../../catalog/packs/inspect.ts";
import type { Cluster } from "./clusters.ts";
import { podName } from "./store.ts";

/** Linux refuses to start a program with a variable of 128 KiB. */
const MAX_VARIABLE_BYTES = 128 * 1024 - 2;

export interface Objects {
  /** The service account and its rights. */
  shared: KubeObject[];
  /** What Kubernetes is to delete with the pod. */
  owned: KubeObject[];
  /** A state claim, which outlives it. */
  lasting: KubeObject[];
  pod: KubeObject;
}

/** A pod whose images are yet to be pinned, and how to render it once they are. */
export interface Draft<Spec extends PodBasics = PodBasics> {
  spec: Spec;
  render(spec: Spec): Objects;
}

export function secretName(pod: string): string {
  return `${pod}-secrets`;
}

export function draftRun(cluster: Cluster, execution: Execution): Draft<RunSpec> {
  const { spec: work, description, env } = execution;
  const { runId } = work;
  const { profile, controllerUrl } = cluster;
  if (!description.pod) {
    throw new UserError(
      "an older controller stored this pack; register it again to run it in a pod",
    );
  }
  const needs = needsOn(profile, description.pod, { work });
  if (needs.unconfined && execution.unapproved) {
    throw new UserError(
      "this cluster cannot confine a run (its profile has no user_namespaces), so an " +
        "administrator must approve the pack first: see crux playbook-exposure (rule: host-code)",
    );
  }
  const name = podName(runId);
  const source = { kind: "url", url: `${controllerUrl}/api/runs/${runId}/pack` } as const;
  return {
    spec: {
      name,
      podName: name,
      work,
      ...needs,
      // Without a claim, whatever no commit holds would go with the pod.
      noWait: Boolean(profile.cluster.state_pvc),
      // No deadline: Kubernetes would count the time for which a run waits in its pod.
      ...extras(name, env),
      secretFiles: secretFiles(name, execution),
      pack: { folder: "pack", manifestFile: MANIFEST, source },
    },
    render: (run) => sorted(cluster, run, env, renderOwnObjects(profile, run)),
  };
}

export function draftTurn(cluster: Cluster, turn: TurnExecution): Draft {
  const { id, kind, backend, env, maxSecs } = turn;
  const name = podName(id);
  const sandboxImage = backend === "openshell" ? turn.sandboxImage : undefined;
  const { profile } = cluster;
  return {
    spec: { image: profile.image.loop, backend, sandboxImage, ...extras(name, env, maxSecs) },
    render: (pod) => sorted(cluster, pod, env, renderAssignedTurn(profile, { ...pod, name, kind })),
  };
}

function extras(pod: string, env: Env, maxSecs?: number): PodExtras {
  return {
    secretEnv: Object.keys(env).map((name) => ({ name, secret: secretName(pod), key: name })),
    // It ends a pod that no controller is left to end.
    deadlineSeconds: maxSecs && Math.ceil(maxSecs) + MARGIN_SECS,
  };
}

/** The engine writes a file under its home folder itself. Anywhere else, it may not. */
function secretFiles(pod: string, { description, env }: Execution): PodExtras["secretFiles"] {
  const forBroker = description.pod?.brokerSecrets?.map(secretSource) ?? [];
  return boundSecrets(env).flatMap((bound) => {
    const key = secretSource(bound.name);
    const declared = description.secrets.find(({ name }) => secretSource(name) === key);
    const { path } = declared?.env || declared?.path ? declared : bound;
    if (!path?.startsWith("/") || forBroker.includes(key)) return [];
    return { path, secret: secretName(pod), key };
  });
}

function sorted({ profile }: Cluster, spec: PodBasics, env: Env, own: KubeObject[]): Objects {
  const ofKind = (wanted: string) => own.filter(({ kind }) => kind === wanted);
  const [pod] = ofKind("Pod");
  return {
    shared: renderAccess(profile, spec),
    owned: [...ofKind("NetworkPolicy"), secretObject(pod, env)],
    lasting: ofKind("PersistentVolumeClaim"),
    pod,
  };
}

function secretObject({ metadata: { name, namespace } }: KubeObject, env: Env): KubeObject {
  const data = Object.entries(env).map(([variable, value]) => {
    // A container runtime's own complaint may quote the value, in a status that many can read.
    if (value.includes("\0") || Buffer.byteLength(variable + value) > MAX_VARIABLE_BYTES) {
      throw new UserError(`a pod cannot take ${variable}: it holds a NUL, or is over 128 KiB`);
    }
    return [variable, Buffer.from(value).toString("base64")];
  });
  const metadata = { name: secretName(name), namespace, labels: { [RUN_LABEL]: name } };
  return kubeObject("v1", "Secret", metadata, { data: Object.fromEntries(data) });
}
