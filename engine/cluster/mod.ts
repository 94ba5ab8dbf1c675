// Running packs on Kubernetes. `describeRun` -> `pinImages` -> `renderRun` -> `applyRun` or `toYaml`.

export { applyRun } from "./apply.ts";
export * from "./capabilities/mod.ts";
export { checkProfile, wiringWarnings } from "./check.ts";
export { describeRun, needsOn, pinImages, type RunChoices, runName } from "./describe_run.ts";
export { Kubectl, type KubectlOptions } from "./kubectl.ts";
export { checkedName, MANAGED_BY, ownClaimName, policyName, RUN_LABEL, toLabel } from "./names.ts";
export { type KubeObject, kubeObject, literal, toYaml } from "./objects.ts";
export { archivePack, unpackPack } from "./pack_archive.ts";
export { parseReport, type PodReport, sessionFromLog } from "./pod/protocol.ts";
export { loadProfile, parseProfile, type Profile, profileWarnings } from "./profile.ts";
export { listPods, type PodRow } from "./ps.ts";
export {
  imageLabels,
  listTags,
  parseImage,
  pinImage,
  type RegistryOptions,
} from "./registry/mod.ts";
export { renderAccess } from "./render/access.ts";
export { renderOwnObjects, renderRun } from "./render/run.ts";
export { renderRunPod } from "./render/run_pod.ts";
export { renderAssignedTurn, renderTurn } from "./render/turn.ts";
export type * from "./render/types.ts";
