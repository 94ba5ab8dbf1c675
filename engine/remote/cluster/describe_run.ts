// From a pack and a profile to the renderer's input, and whether they suit each other.

import type { Json } from "../../../dsl/json.ts";
import { at } from "../../../dsl/json_paths.ts";
import { parseToml } from "../../../dsl/plan/toml.ts";
import { basename, relative, resolve } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { mcpAddress, parseBind } from "../../host/agents/broker/addresses.ts";
import { brokerSecretNames } from "../../host/agents/secrets.ts";
import { isScripted } from "../../host/agents/settings.ts";
import type { BackendName, Manifest, Pack } from "../../pack/manifest/mod.ts";
import { toLabel } from "./names.ts";
import type { Profile } from "./profile.ts";
import { pinImage, type RegistryOptions } from "./registry/mod.ts";
import type { PackSource, PodBasics, PodNeeds, RunSpec } from "./render/types.ts";

export interface RunChoices {
  work: RunSpec["work"];
  source: PackSource;
  /** In place of the folder's or the composite's name. */
  name?: string;
  /** For a loop, in place of the manifest's. */
  backend?: BackendName;
}

export function runName(manifest: Manifest): string {
  return toLabel(manifest.composite?.name ?? basename(manifest.packDir));
}

/** Its images are as written; `pinImages` pins them. Throws if the pod could not run the pack. */
export function describeRun(pack: Pack, profile: Profile, choices: RunChoices): RunSpec {
  const { manifest } = pack;
  const { work, source } = choices;
  checkPortable(manifest, profile, source);
  if (work.lane === "playbook" && !pack.workflow) {
    throw new UserError("--playbook needs a pack with a workflow, and this has none");
  }
  return {
    name: choices.name ?? runName(manifest),
    ...needsOn(profile, podNeeds(manifest), choices),
    pack: { folder: basename(manifest.packDir), manifestFile: basename(manifest.path), source },
    work,
  };
}

export function podNeeds(manifest: Manifest): PodNeeds {
  const { sandbox_image: sandboxImage, agent_cmd } = manifest.agent;
  const implied = !at(parseToml(manifest.text, manifest.path) as Json, "agent.backend");
  const backend = implied ? (agent_cmd ? "command" : "local") : manifest.agent.backend;
  const deploy = manifest.deploy ?? mergedDeploy(manifest);
  const brokerSecrets = [...brokerSecretNames(manifest)];
  return {
    backend,
    sandboxImage,
    deploy,
    toolPorts: toolPorts(manifest),
    brokerSecrets,
    ...implied && { implied },
  };
}

/** What a pack needs, as this cluster meets it. */
export function needsOn(
  profile: Profile,
  needs: PodNeeds,
  choices: Pick<RunChoices, "work" | "backend">,
): PodNeeds & Pick<PodBasics, "image" | "unconfined"> {
  const isLoop = choices.work.lane !== "playbook";
  const wanted = isLoop ? loopBackend(needs, profile) : needs.backend;
  // Without user namespaces a sandbox takes a privileged pod, which is worse than a plain one.
  const confines = needs.implied && wanted !== "openshell" && profile.cluster.user_namespaces;
  const backend = isLoop && choices.backend || (confines ? "sandbox" : wanted);
  const unconfined = (needs.implied || needs.backend === "sandbox") &&
    (backend === "local" || backend === "command");
  const sandboxImage = backend === "openshell" ? needs.sandboxImage : undefined;
  return {
    ...needs,
    image: profile.image.loop,
    backend,
    sandboxImage,
    ...unconfined && { unconfined },
  };
}

export async function pinImages<T extends PodBasics>(pod: T, options: RegistryOptions): Promise<T> {
  const image = await pinImage(pod.image, options);
  const sandboxImage = pod.sandboxImage && await pinImage(pod.sandboxImage, options);
  return { ...pod, image, sandboxImage };
}

/** A pack may run unsandboxed on a laptop, and name a sandbox image for clusters that can use it. */
function loopBackend(
  { backend, implied, sandboxImage }: PodNeeds,
  { cluster }: Profile,
): BackendName {
  const isOpen = implied || backend === "local";
  return isOpen && sandboxImage && cluster.supervisor_image ? "openshell" : backend;
}

function mergedDeploy({ components }: Manifest): Manifest["deploy"] {
  return components.reduce<Manifest["deploy"]>(
    (merged, { manifest: { deploy } }) =>
      deploy ? { ...deploy, ...merged, env: { ...deploy.env, ...merged?.env } } : merged,
    undefined,
  );
}

function toolPorts(manifest: Manifest): number[] {
  const { enabled, commands, bind } = manifest.agent.broker;
  const hasBroker = enabled || Object.keys(commands).length > 0;
  const servers = Object.keys(manifest.mcp).map((key) => mcpAddress(manifest, key));
  // Port 0 means any free one, which a policy cannot name.
  return [...servers, ...hasBroker ? [parseBind(bind)] : []].map(({ port }) => port).filter(
    Boolean,
  );
}

export function callsModel({ manifest: { agent }, lane, workflow }: Pack): boolean {
  return !isScripted(agent) &&
    (lane !== "playbook" || workflow!.tasks.some(({ kind }) => kind === "agent"));
}

function checkPortable(manifest: Manifest, { cluster }: Profile, source: PackSource): void {
  const { packDir, workspaceDir, workspace, repo } = manifest;
  const outside = /^\.\.(\/|$)/.test(relative(packDir, workspaceDir));
  if (cluster.state_pvc && outside) {
    throw new UserError(
      `[workspace].dir is ${workspace.dir}, outside the pack, where the state claim cannot keep it`,
    );
  }
  // An absolute path may well be in the image; a relative one is on this machine.
  const cloned = workspace.setup_cmd ? undefined : repo?.path;
  if (source.kind !== "image" && cloned && resolve(cloned) !== cloned) {
    throw new UserError(
      `a pod cannot clone [repo].path "${cloned}", because a shipped pack has no Git history; ` +
        "use [repo].url or [workspace].setup_cmd",
    );
  }
}
