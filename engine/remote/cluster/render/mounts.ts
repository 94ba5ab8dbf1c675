// Volumes, each with the place it is mounted and the variables that point at it.

import type { Profile } from "../profile.ts";
import { TOKEN_DIR } from "./access.ts";
import { SCRATCH_DIR, type Variables } from "./environment.ts";
import type { PodExtras } from "./types.ts";

export interface Mount {
  volume: { name: string; [source: string]: unknown };
  mountPath: string;
  subPath?: string;
  readOnly?: boolean;
  env?: Variables;
}

export function volumeMounts(mounts: Mount[]): object[] {
  return mounts.map(({ volume, mountPath, subPath, readOnly }) => {
    return { name: volume.name, mountPath, subPath, readOnly };
  });
}

export function distinctVolumes(mounts: Mount[]): object[] {
  return [...new Map(mounts.map(({ volume }) => [volume.name, volume])).values()];
}

export function commonMounts({ secrets }: Profile, { secretFiles = [] }: PodExtras): Mount[] {
  const mounts: Mount[] = [{ volume: { name: "scratch", emptyDir: {} }, mountPath: SCRATCH_DIR }];
  if (secrets.pull_authfile) {
    const path = "/etc/containers/auth.json";
    mounts.push(
      secretFile("pull-auth", secrets.pull_authfile, "auth.json", path, "REGISTRY_AUTH_FILE"),
    );
  }
  return mounts.concat(
    secretFiles.map(({ secret, key, path }, at) => secretFile(`secret-${at}`, secret, key, path)),
  );
}

export function pushMounts({ secrets: { push_authfile: secret } }: Profile): Mount[] {
  if (!secret) return [];
  const path = "/etc/quay/push.json";
  return [secretFile("push-auth", secret, ".dockerconfigjson", path, "FORGE_AUTHFILE")];
}

/** A token that lasts an hour and is renewed, and a kubeconfig that uses it. */
export function apiMounts(kubeconfig: string): Mount[] {
  const sources = [
    { serviceAccountToken: { path: "token", expirationSeconds: 3600 } },
    { configMap: { name: "kube-root-ca.crt", items: [{ key: "ca.crt", path: "ca.crt" }] } },
  ];
  return [
    {
      volume: { name: "kube-token", projected: { sources } },
      mountPath: TOKEN_DIR,
      readOnly: true,
    },
    {
      volume: { name: "kubeconfig", configMap: { name: kubeconfig } },
      mountPath: "/etc/kube",
      readOnly: true,
      env: { KUBECONFIG: "/etc/kube/kubeconfig" },
    },
  ];
}

function secretFile(
  name: string,
  secretName: string,
  key: string,
  path: string,
  variable?: string,
): Mount {
  return {
    volume: { name, secret: { secretName, items: [{ key, path: "file" }] } },
    mountPath: path,
    subPath: "file",
    readOnly: true,
    env: variable ? { [variable]: path } : {},
  };
}
