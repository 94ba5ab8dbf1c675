// The service account, and what it may do. Runs in one namespace share these objects.

import { type KubeObject, kubeObject } from "../objects.ts";
import type { Profile } from "../profile.ts";
import type { PodBasics } from "./types.ts";

type Backend = Pick<PodBasics, "backend">;

const RBAC = "rbac.authorization.k8s.io";
export const TOKEN_DIR = "/var/run/kube";

const SANDBOX_RULES = [
  {
    apiGroups: ["agents.x-k8s.io"],
    resources: ["sandboxes", "sandboxes/status"],
    verbs: ["create", "delete", "get", "list", "patch", "update", "watch"],
  },
  { apiGroups: [""], resources: ["events"], verbs: ["get", "list", "watch"] },
  { apiGroups: [""], resources: ["pods"], verbs: ["get"] },
  { apiGroups: [""], resources: ["secrets"], verbs: ["create"] },
  {
    apiGroups: [""],
    resources: ["secrets"],
    resourceNames: ["crucible-openshell-client-tls"],
    verbs: ["get", "patch"],
  },
];

const NODE_RULES = [
  { apiGroups: ["authentication.k8s.io"], resources: ["tokenreviews"], verbs: ["create"] },
  { apiGroups: [""], resources: ["nodes"], verbs: ["get", "list", "watch"] },
];

/** Whether OpenShell starts this pod's sandboxes as other pods. */
export function hasSiblingSandboxes({ cluster }: Profile, { backend }: Backend): boolean {
  return backend === "openshell" && cluster.sandbox_driver === "kubernetes";
}

/** The ConfigMap that holds a run's kubeconfig. A run that needs no API access has none. */
export function kubeconfigName(profile: Profile, pod: Backend): string | undefined {
  const { kubeconfig_configmap, rig_namespace, service_account } = profile.cluster;
  const needed = rig_namespace || hasSiblingSandboxes(profile, pod);
  return kubeconfig_configmap ?? (needed ? `${service_account}-kubeconfig` : undefined);
}

export function renderAccess(profile: Profile, pod: Backend): KubeObject[] {
  const { loop_namespace: namespace, rig_namespace, service_account: account } = profile.cluster;
  const bind = (kind: string, name: string, where: string | undefined, role: [string, string]) =>
    kubeObject(`${RBAC}/v1`, kind, { name, namespace: where }, {
      roleRef: { apiGroup: RBAC, kind: role[0], name: role[1] },
      subjects: [{ kind: "ServiceAccount", name: account, namespace }],
    });
  const grant = (kind: string, name: string, where: string | undefined, rules: object[]) => [
    kubeObject(`${RBAC}/v1`, kind, { name, namespace: where }, { rules }),
    bind(`${kind}Binding`, name, where, [kind, name]),
  ];
  const objects = [kubeObject("v1", "ServiceAccount", { name: account, namespace })];
  if (rig_namespace) {
    objects.push(bind("RoleBinding", `${account}-edit`, rig_namespace, ["ClusterRole", "edit"]));
  }
  if (hasSiblingSandboxes(profile, pod)) {
    objects.push(
      ...grant("Role", `${account}-sandbox`, namespace, SANDBOX_RULES),
      ...grant("ClusterRole", `${account}-node-reader`, undefined, NODE_RULES),
    );
  }
  const name = kubeconfigName(profile, pod);
  if (name && !profile.cluster.kubeconfig_configmap) {
    const data = { kubeconfig: kubeconfig(rig_namespace ?? namespace) };
    objects.push(kubeObject("v1", "ConfigMap", { name, namespace }, { data }));
  }
  return objects;
}

function kubeconfig(namespace: string): string {
  const server = "https://kubernetes.default.svc";
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{
      name: "pod",
      cluster: { server, "certificate-authority": `${TOKEN_DIR}/ca.crt` },
    }],
    users: [{ name: "pod", user: { tokenFile: `${TOKEN_DIR}/token` } }],
    contexts: [{ name: "pod", context: { cluster: "pod", user: "pod", namespace } }],
    "current-context": "pod",
  });
}
