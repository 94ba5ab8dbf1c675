// What run pods and turn pods share.

import { UserError } from "../../../../dsl/errors.ts";
import { type KubeObject, kubeObject, literal } from "../objects.ts";
import type { Profile } from "../profile.ts";
import { hasSiblingSandboxes } from "./access.ts";
import { podEnvironment, type Variables } from "./environment.ts";
import { distinctVolumes, type Mount, volumeMounts } from "./mounts.ts";
import { chooseSecurity, RESTRICTED } from "./security.ts";
import type { PodBasics } from "./types.ts";

interface Container {
  name: string;
  /** The arguments of `crucible`. */
  args: string[];
  mounts: Mount[];
  workingDir?: string;
}

interface PodParts {
  name: string;
  labels: Record<string, string>;
  env: Variables;
  init?: Container;
  main: Container;
  buildsImages?: boolean;
  /** Fields of the spec that replace the defaults. */
  spec: object;
}

/** Linux refuses to start a program with an argument or variable of 128 KiB. */
const MAX_WORD_BYTES = 120 * 1024;

export function renderPod(profile: Profile, pod: PodBasics, parts: PodParts): KubeObject {
  const { cluster, image, resources } = profile;
  const { init, main } = parts;
  if (pod.backend === "openshell") checkOpenshell(profile, pod);
  const own: Variables = Object.assign({}, ...main.mounts.map(({ env }) => env), parts.env);
  checkSizes([...main.args, ...Object.entries(own).map((pair) => pair.join("="))]);
  const security = chooseSecurity(profile, pod, parts.buildsImages ?? false);
  const container = ({ name, args, mounts, workingDir }: Container, securityContext: object) => ({
    name,
    image: pod.image,
    imagePullPolicy: "IfNotPresent",
    command: ["crucible"],
    args: args.map(literal),
    workingDir,
    env: podEnvironment(profile, pod, own),
    resources: {
      requests: { cpu: resources.cpu_request, memory: resources.mem_request },
      limits: { cpu: resources.cpu_limit, memory: resources.mem_limit },
    },
    securityContext,
    terminationMessagePolicy: "FallbackToLogsOnError",
    volumeMounts: volumeMounts(mounts),
  });
  return kubeObject("v1", "Pod", {
    name: parts.name,
    namespace: cluster.loop_namespace,
    labels: { ...parts.labels, ...pod.labels },
    annotations: { "sidecar.istio.io/inject": "false", ...pod.annotations },
  }, {
    spec: {
      restartPolicy: "Never",
      activeDeadlineSeconds: pod.deadlineSeconds,
      serviceAccountName: cluster.service_account,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      // The pause process becomes PID 1, and reaps what tasks leave behind.
      shareProcessNamespace: true,
      imagePullSecrets: image.pull_secret && [{ name: image.pull_secret }],
      affinity: avoiding(cluster.avoid_nodes),
      ...security.pod,
      ...parts.spec,
      initContainers: init && [container(init, RESTRICTED)],
      containers: [container(main, security.container)],
      volumes: distinctVolumes([...main.mounts, ...init?.mounts ?? []]),
    },
  });
}

type FlagValue = string | number | boolean | undefined;

/** `--name=value` words, which no value can turn into another flag. A list repeats its flag. */
export function flags(values: Record<string, FlagValue | string[]>): string[] {
  return Object.entries(values).flatMap(([name, given]) =>
    [given].flat().filter((value) => value !== undefined && value !== false)
      .map((value) => value === true ? `--${name}` : `--${name}=${value}`)
  );
}

export function driverFlag(profile: Profile, pod: PodBasics): Record<string, FlagValue> {
  return { "compute-driver": hasSiblingSandboxes(profile, pod) && "kubernetes" };
}

function checkOpenshell({ cluster }: Profile, { sandboxImage }: PodBasics): void {
  if (!cluster.supervisor_image) {
    throw new UserError("the openshell backend needs cluster.supervisor_image in the profile");
  }
  if (!sandboxImage) throw new UserError("the openshell backend needs a sandbox image");
}

function checkSizes(words: string[]): void {
  for (const word of words) {
    const { size } = new Blob([word]);
    const start = `${JSON.stringify(word.slice(0, 32))}...`;
    if (size > MAX_WORD_BYTES) {
      throw new UserError(`${start} is ${size} bytes, and a pod's limit for one value is 120 KiB`);
    }
    if (word.includes("\0")) throw new UserError(`${start} holds a NUL, which a pod cannot take`);
  }
}

function avoiding(nodes: string[]): object | undefined {
  if (nodes.length === 0) return undefined;
  const matchExpressions = [{ key: "kubernetes.io/hostname", operator: "NotIn", values: nodes }];
  return {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] },
    },
  };
}
