// A pod's variables.

import { literal } from "../objects.ts";
import type { Profile } from "../profile.ts";
import { hasSiblingSandboxes } from "./access.ts";
import type { PodBasics, PodExtras } from "./types.ts";

export interface EnvVar {
  name: string;
  value?: string;
  valueFrom?: object;
}

export type Variables = Record<string, string | undefined>;

export const SCRATCH_DIR = "/var/lib/forge";

/** Later variables replace earlier ones, and the profile's `[env]` can expand earlier ones. */
export function podEnvironment(profile: Profile, pod: PodBasics, own: Variables): EnvVar[] {
  const all = [
    ...literals({
      HOME: SCRATCH_DIR,
      FORGE_STORAGE_ROOT: SCRATCH_DIR,
      CRUCIBLE_LOOP_IMAGE: pod.image,
      CRUCIBLE_CONTROLLER_URL: profile.cluster.ingest_url,
      ...own,
    }),
    fromField("HOST_IP", "status.hostIP"),
    fromField("CRUCIBLE_POD_NAME", "metadata.name"),
    fromField("CRUCIBLE_POD_UID", "metadata.uid"),
    fromField("CRUCIBLE_POD_NAMESPACE", "metadata.namespace"),
    ...openshellVariables(profile, pod),
    ...fromSecrets(profile.secret_env),
    ...Object.entries(profile.env).map(([name, value]) => ({ name, value })),
    ...literals(pod.env ?? {}),
    ...fromSecrets(pod.secretEnv),
  ];
  return all.filter(({ name }, index) => index === all.findLastIndex((it) => it.name === name));
}

function openshellVariables(profile: Profile, pod: PodBasics): EnvVar[] {
  if (pod.backend !== "openshell") return [];
  const supervisor = literals({ OPENSHELL_SUPERVISOR_IMAGE: profile.cluster.supervisor_image });
  if (!hasSiblingSandboxes(profile, pod)) return supervisor;
  return [
    ...supervisor,
    fromField("CRUCIBLE_POD_IP", "status.podIP"),
    ...literals({
      CRUCIBLE_SANDBOX_NAMESPACE: profile.cluster.loop_namespace,
      CRUCIBLE_SANDBOX_SERVICE_ACCOUNT: profile.cluster.service_account,
      CRUCIBLE_SANDBOX_DEFAULT_IMAGE: pod.sandboxImage,
      CRUCIBLE_SANDBOX_IMAGE_PULL_SECRETS: profile.image.pull_secret,
    }),
  ];
}

function literals(variables: Variables): EnvVar[] {
  return Object.entries(variables)
    .flatMap(([name, value]) => value === undefined ? [] : [{ name, value: literal(value) }]);
}

function fromField(name: string, fieldPath: string): EnvVar {
  return { name, valueFrom: { fieldRef: { fieldPath } } };
}

function fromSecrets(references: PodExtras["secretEnv"] = []): EnvVar[] {
  return references.map(({ name, secret, key }) => ({
    name,
    valueFrom: { secretKeyRef: { name: secret, key } },
  }));
}
