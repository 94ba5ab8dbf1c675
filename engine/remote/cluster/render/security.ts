// A pod meets the `restricted` Pod Security Standard unless its sandbox or its builds need more.

import type { Profile } from "../profile.ts";
import type { PodBasics } from "./types.ts";

export interface Security {
  /** Fields of the pod's spec. */
  pod: object;
  container: object;
}

export const RESTRICTED = {
  allowPrivilegeEscalation: false,
  capabilities: { drop: ["ALL"] },
  seccompProfile: { type: "RuntimeDefault" },
};

/** The default profiles forbid making user namespaces and mounting in them. */
export const UNCONFINED = {
  seccompProfile: { type: "Unconfined" },
  appArmorProfile: { type: "Unconfined" },
};

export function chooseSecurity(
  profile: Profile,
  { backend }: PodBasics,
  builds: boolean,
): Security {
  const { run_as_user: user, sandbox_driver, user_namespaces } = profile.cluster;
  const pod = { securityContext: runAs(user) };
  if (backend === "openshell" && sandbox_driver === "podman") {
    return { pod: { securityContext: runAs(0) }, container: { privileged: true } };
  }
  // Rootless buildah maps users through a setuid helper, so it keeps the default capabilities.
  const container = builds ? UNCONFINED : RESTRICTED;
  if (backend !== "sandbox") return { pod, container };
  // bubblewrap mounts a new /proc, which the kernel refuses while parts of the pod's are masked.
  if (!user_namespaces) return { pod, container: { privileged: true } };
  return {
    pod: { ...pod, hostUsers: false },
    container: { ...container, ...UNCONFINED, procMount: "Unmasked" },
  };
}

export function runAs(user: number): object {
  return {
    runAsNonRoot: user !== 0,
    runAsUser: user,
    runAsGroup: user,
    fsGroup: user,
    fsGroupChangePolicy: "OnRootMismatch",
  };
}
