# Where pods run, and all that the controller may do. Apply this on every other cluster too.
apiVersion: v1
kind: Namespace
metadata:
  name: crucible-runs
  labels:
    # The sandbox backend, OpenShell's podman driver and image builds need "privileged".
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: crucible-controller
  namespace: crucible-runs
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, delete, get, list]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [""]
    resources: [secrets, persistentvolumeclaims]
    verbs: [create, delete, patch]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [create, delete, patch]
  - apiGroups: [""]
    resources: [serviceaccounts, configmaps]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: crucible-controller
  namespace: crucible-runs
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: crucible-controller
subjects:
  - kind: ServiceAccount
    name: crucible
    namespace: crucible
