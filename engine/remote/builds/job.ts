// The Kubernetes Job of a cluster build. Its scripts are constants, and values are their arguments.

import { join } from "node:path/posix";
import { refuseLogin } from "../cluster/clone.ts";
import { toLabel } from "../cluster/names.ts";
import { type KubeObject, kubeObject, literal } from "../cluster/objects.ts";
import { isInsecure, parseImage } from "../cluster/registry/mod.ts";
import { RESTRICTED, runAs, UNCONFINED } from "../cluster/render/security.ts";
import { buildArguments } from "./templates.ts";
import type { Build } from "./types.ts";

const KEEP_SECONDS = 900;
/** The `build` user of buildah's own image, which has subordinate ids. */
const BUILD_USER = 1000;
const SOURCE_DIR = "/build/source";

const CLONE = `set -e
git init --quiet ${SOURCE_DIR}; cd ${SOURCE_DIR}; git remote add -- origin "$1"
if [ -s /secret/git-token ]; then
  git config --global "credential.$3.helper" \\
    '!f() { echo username=x-access-token; echo "password=$(cat /secret/git-token)"; }; f'
fi
git fetch --depth=1 -- origin "$2"
git checkout --quiet FETCH_HEAD
git submodule update --init --recursive`;

const BUILD = `set -e
cd ${SOURCE_DIR}; tls=$1 target=$2; shift 2
buildah build "$tls" --tag="$target" "$@"
buildah push "$tls" "$target"`;

/** Its Secret has the Job's name, and the keys `auth.json` and `git-token`. */
export function renderJob(build: Build, namespace: string): KubeObject {
  const { settings, target, env } = build;
  const { containerfile, context, platform } = settings.cluster!;
  const { url, ref = "HEAD" } = build.remote!;
  const name = `crucible-build-${toLabel(build.name, 32)}-${build.id}`;
  const secret = (volume: string, key: string) => ({
    name: volume,
    secret: { secretName: name, items: [{ key, path: key }] },
  });
  const clone = {
    ...step("clone", CLONE, [refuseLogin(url), ref, url.match(/^https?:\/\/[^/]+/)?.[0] ?? url]),
    image: env.FORGE_GIT_IMAGE || "docker.io/alpine/git:latest",
    env: [{ name: "HOME", value: "/build" }],
    securityContext: RESTRICTED,
  };
  const builder = {
    ...step("build", BUILD, [
      `--tls-verify=${!isInsecure(parseImage(target).registry, env)}`,
      target,
      `--file=${containerfile}`,
      `--platform=${platform}`,
      ...buildArguments(build.deps),
      join(SOURCE_DIR, context),
    ]),
    image: env.FORGE_BUILDER_IMAGE || "quay.io/buildah/stable:latest",
    env: Object.entries({
      HOME: "/build",
      BUILDAH_ISOLATION: "chroot",
      STORAGE_DRIVER: "vfs",
      REGISTRY_AUTH_FILE: "/secret/auth.json",
    }).map(([name, value]) => ({ name, value })),
    securityContext: UNCONFINED,
  };
  return kubeObject("batch/v1", "Job", { name, namespace }, {
    spec: {
      backoffLimit: 0,
      activeDeadlineSeconds: Math.ceil(settings.timeout),
      ttlSecondsAfterFinished: KEEP_SECONDS,
      template: {
        metadata: { annotations: { "sidecar.istio.io/inject": "false" } },
        spec: {
          restartPolicy: "Never",
          automountServiceAccountToken: false,
          securityContext: runAs(BUILD_USER),
          initContainers: [clone],
          containers: [builder],
          volumes: [
            { name: "work", emptyDir: {} },
            secret("clone", "git-token"),
            secret("build", "auth.json"),
          ],
        },
      },
    },
  });
}

/** Each step sees only its own part of the Secret. */
function step(name: string, script: string, args: string[]): object {
  return {
    name,
    command: ["/bin/sh", "-c", script, name, ...args].map(literal),
    terminationMessagePolicy: "FallbackToLogsOnError",
    volumeMounts: [{ name: "work", mountPath: "/build" }, {
      name,
      mountPath: "/secret",
      readOnly: true,
    }],
  };
}
