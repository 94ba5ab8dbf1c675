// Running packs on Kubernetes. `describeRun` -> `pinImages` -> `renderRun` -> `applyRun` or `toYaml`.

export { applyRun } from "./kubectl.ts";
export * from "./capabilities/mod.ts";
export { checkProfile, wiringWarnings } from "./check.ts";
export { describeRun, needsOn, pinImages, runName } from "./describe_run.ts";
export { Kubectl } from "./kubectl.ts";
export { checkedName, RUN_LABEL, toLabel } from "./names.ts";
export { type KubeObject, kubeObject, literal, toYaml } from "./objects.ts";
export { archivePack, unpackPack } from "./pack_archive.ts";
export { sessionFromLog } from "./pod/protocol.ts";
export { loadProfile, parseProfile } from "./profile.ts";
export { imageLabels, listTags } from "./registry/mod.ts";
export { renderAccess } from "./render/access.ts";
export { renderOwnObjects, renderRun } from "./render/run.ts";
export { renderAssignedTurn, renderTurn } from "./render/turn.ts";
export type * from "./render/types.ts";
