// The pod of one loop or playbook run.

import { join } from "node:path/posix";
import { formatDuration } from "../../../../dsl/duration.ts";
import { UserError } from "../../../../dsl/errors.ts";
import { ownClaimName, RUN_LABEL } from "../names.ts";
import type { KubeObject } from "../objects.ts";
import type { Profile } from "../profile.ts";
import { kubeconfigName } from "./access.ts";
import { apiMounts, commonMounts, type Mount, pushMounts } from "./mounts.ts";
import { driverFlag, flags, renderPod } from "./pod.ts";
import type { Launch, RunSpec } from "./types.ts";

export const ARCHIVE_KEY = "pack.tar.gz";
const ARCHIVE_DIR = "/var/run/pack";
const STAGE_DIR = "/var/run/stage";
const HOME_DIR = "/home/pod";
const CONTROL_PORT = 7777;
const PLAYBOOK_MAX_TIME = 4 * 3600;

export function claimName({ cluster: { state_pvc } }: Profile, run: RunSpec): string | undefined {
  return typeof state_pvc === "object" ? ownClaimName(run.name) : state_pvc;
}

export function renderRunPod(profile: Profile, run: RunSpec): KubeObject {
  const { name, pack, work, deploy } = run;
  const packDir = join(profile.image.domains_root, pack.folder);
  const claim = claimName(profile, run);
  const kubeconfig = kubeconfigName(profile, run);
  const manifest = `--manifest=${join(packDir, pack.manifestFile)}`;
  const isLoop = work.lane !== "playbook";
  const command = isLoop
    ? ["run", manifest, ...loopFlags(profile, run)]
    : ["plan", "run", manifest];
  const source = stagingSource(run, packDir);
  return renderPod(profile, run, {
    name: run.podName ?? `${name}-loop`,
    labels: { [RUN_LABEL]: name, issue: name, app: "autoresearch-local" },
    env: {
      CRUCIBLE_ITERATIONS: work.iterations?.toString(),
      FORGE_DEPLOY_NAME: deploy?.deploy_name,
      FORGE_REGISTRY: deploy?.buildah?.registry,
      FORGE_DOCKERFILE: deploy?.buildah?.dockerfile,
      FORGE_PLATFORM: deploy?.buildah?.platform,
      ...deploy?.env,
    },
    init: {
      name: "pack-stage",
      args: ["pod", "stage", ...flags({ from: source.from, to: STAGE_DIR })],
      mounts: [...packMounts(STAGE_DIR, name, claim), ...source.mounts],
    },
    main: {
      name: "loop",
      args: [
        "pod",
        "run",
        "--",
        ...command,
        ...launchFlags(profile, work),
        ...flags({
          ...driverFlag(profile, run),
          unconfined: run.unconfined,
          "no-wait": run.noWait,
        }),
      ],
      workingDir: packDir,
      mounts: [
        ...packMounts(packDir, name, claim),
        ...homeMounts(name, claim),
        ...commonMounts(profile, run),
        ...pushMounts(profile),
        ...kubeconfig ? apiMounts(kubeconfig) : [],
      ],
    },
    buildsImages: Boolean(deploy?.buildah),
    spec: claim ? { restartPolicy: "OnFailure" } : {},
  });
}

/** The workspace lies in the pack's folder, and resuming needs it as much as the journal. */
function packMounts(dir: string, run: string, claimName?: string): Mount[] {
  if (!claimName) return [{ volume: { name: "pack", emptyDir: {} }, mountPath: dir }];
  const volume = claimVolume(claimName);
  return [
    { volume, mountPath: dir, subPath: `pack/${run}` },
    { volume, mountPath: join(dir, "state"), subPath: `state/${run}` },
  ];
}

/** Harnesses keep their conversations in the home folder, and a resumed session needs its own. */
function homeMounts(run: string, claimName?: string): Mount[] {
  if (!claimName) return [];
  const env = { HOME: HOME_DIR };
  return [{ volume: claimVolume(claimName), mountPath: HOME_DIR, subPath: `home/${run}`, env }];
}

function claimVolume(claimName: string): Mount["volume"] {
  return { name: "state", persistentVolumeClaim: { claimName } };
}

function stagingSource(
  { pack: { source } }: RunSpec,
  packDir: string,
): { from: string; mounts: Mount[] } {
  if (source.kind === "image") return { from: packDir, mounts: [] };
  if (source.kind === "url") return { from: source.url, mounts: [] };
  const volume = { name: "pack-archive", configMap: { name: source.name } };
  return {
    from: join(ARCHIVE_DIR, ARCHIVE_KEY),
    mounts: [{ volume, mountPath: ARCHIVE_DIR, readOnly: true }],
  };
}

function loopFlags({ cluster }: Profile, run: RunSpec): string[] {
  return flags({
    ui: "stream",
    "agent-backend": run.backend,
    "sandbox-image": run.sandboxImage,
    "control-port": CONTROL_PORT,
    "results-bucket": cluster.results_bucket,
  });
}

/** A field that is added to `Launch` and not here fails the type check, so no pod loses one. */
function launchFlags({ cluster }: Profile, work: Launch): string[] {
  const { lane, params = {}, rerunOf } = work;
  const maxSecs = work.maxSecs ?? (lane === "playbook" ? PLAYBOOK_MAX_TIME : undefined);
  const byField: Record<Exclude<keyof Launch, "lane">, Parameters<typeof flags>[0]> = {
    iterations: { iterations: work.iterations },
    parallel: { parallel: work.parallel },
    patience: { patience: work.patience },
    maxCost: { "max-cost": work.maxCost === 0 ? "none" : work.maxCost },
    maxSecs: { "max-time": maxSecs && formatDuration(maxSecs) },
    prRepo: { "pr-repo": work.prRepo },
    harness: { harness: work.harness },
    model: { model: work.model },
    params: { param: Object.entries(params).map((pair) => pair.join("=")) },
    capabilities: { cap: work.capabilities },
    rerunOf: { "rerun-of": rerunOf && parentUrl(cluster.ingest_url, rerunOf) },
    from: { from: work.from },
  };
  return Object.values(byField).flatMap(flags);
}

function parentUrl(controller: string | undefined, parent: string): string {
  if (!controller) throw new UserError("a rerun needs cluster.ingest_url in the profile");
  if (/^https?:\/\//.test(parent)) return parent;
  return `${controller.replace(/\/+$/, "")}/api/runs/${encodeURIComponent(parent)}`;
}
