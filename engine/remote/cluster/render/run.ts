// Every object that one run needs.

import { Buffer } from "node:buffer";
import { UserError } from "../../../../dsl/errors.ts";
import { policyName, RUN_LABEL } from "../names.ts";
import { type KubeObject, kubeObject, type Metadata } from "../objects.ts";
import type { Profile } from "../profile.ts";
import { hasSiblingSandboxes, renderAccess } from "./access.ts";
import { ARCHIVE_KEY, claimName, renderRunPod } from "./run_pod.ts";
import type { RunSpec } from "./types.ts";

/** A ConfigMap holds 1 MiB. */
const MAX_ARCHIVE_KIB = 900;
const OPENSHELL_PORTS = [17670, 17671];

/** The pod comes last, because the API server refuses it before its service account exists. */
export function renderRun(profile: Profile, run: RunSpec): KubeObject[] {
  return [...renderAccess(profile, run), ...renderOwnObjects(profile, run)];
}

/** Without the service account and its rights, which runs share. */
export function renderOwnObjects(profile: Profile, run: RunSpec): KubeObject[] {
  return [
    networkPolicy(profile, run),
    ...stateClaim(profile, run),
    ...packConfigMap(profile, run),
    renderRunPod(profile, run),
  ];
}

function ownedByRun({ cluster }: Profile, run: { name: string }, name: string): Metadata {
  return { name, namespace: cluster.loop_namespace, labels: { [RUN_LABEL]: run.name } };
}

export function networkPolicy(
  profile: Profile,
  run: Pick<RunSpec, "name" | "backend" | "toolPorts">,
): KubeObject {
  const sandboxHash = { key: "agents.x-k8s.io/sandbox-name-hash", operator: "Exists" };
  const fromSandboxes = {
    from: [
      { podSelector: { matchLabels: { "openshell.ai/managed-by": "openshell" } } },
      { podSelector: { matchExpressions: [sandboxHash] } },
    ],
    ports: [...OPENSHELL_PORTS, ...run.toolPorts ?? []].map((port) => ({ protocol: "TCP", port })),
  };
  const metadata = ownedByRun(profile, run, policyName(run.name));
  return kubeObject("networking.k8s.io/v1", "NetworkPolicy", metadata, {
    spec: {
      podSelector: { matchLabels: metadata.labels },
      policyTypes: ["Ingress"],
      ingress: hasSiblingSandboxes(profile, run) ? [fromSandboxes] : undefined,
    },
  });
}

function stateClaim(profile: Profile, run: RunSpec): KubeObject[] {
  const claim = profile.cluster.state_pvc;
  if (typeof claim !== "object") return [];
  const metadata = ownedByRun(profile, run, claimName(profile, run)!);
  return [kubeObject("v1", "PersistentVolumeClaim", {
    ...metadata,
    labels: { ...claim.labels, ...metadata.labels },
    annotations: claim.annotations,
  }, {
    spec: {
      accessModes: claim.access_modes,
      storageClassName: claim.storage_class,
      resources: { requests: { storage: claim.size } },
    },
  })];
}

function packConfigMap(profile: Profile, run: RunSpec): KubeObject[] {
  const { source } = run.pack;
  if (source.kind !== "configmap") return [];
  const kib = Math.ceil(source.archive.length / 1024);
  if (kib > MAX_ARCHIVE_KIB) {
    throw new UserError(
      `the pack is ${kib} KiB compressed, over the ${MAX_ARCHIVE_KIB} KiB that a ConfigMap can ` +
        "carry; put it in the image and leave out --pack",
    );
  }
  return [kubeObject("v1", "ConfigMap", ownedByRun(profile, run, source.name), {
    immutable: true,
    binaryData: { [ARCHIVE_KEY]: Buffer.from(source.archive).toString("base64") },
  })];
}
