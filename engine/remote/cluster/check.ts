// `crucible check --profile`: whether a pack would run under a profile. It needs no cluster.

import { userMessage } from "../../../dsl/errors.ts";
import { missingSecrets, resolveSecrets } from "../../host/agents/secrets.ts";
import type { Findings } from "../../host/agents/types.ts";
import type { Pack } from "../../pack/manifest/mod.ts";
import { describeRun } from "./describe_run.ts";
import { loadProfile, type Profile, profileWarnings } from "./profile.ts";
import { parseImage } from "./registry/mod.ts";
import { renderRun } from "./render/run.ts";
import type { RunSpec } from "./render/types.ts";

export async function checkProfile(path: string, pack: Pack): Promise<Findings> {
  try {
    const profile = await loadProfile(path);
    const run = describeRun(pack, profile, {
      work: pack.lane === "playbook"
        ? { lane: "playbook", maxCost: 1 }
        : { lane: "scored", iterations: 1 },
      source: { kind: "image" },
    });
    renderRun(profile, run);
    for (const image of [run.image, run.sandboxImage]) if (image) parseImage(image);
    return { problems: [], warnings: wiringWarnings(pack, profile, run) };
  } catch (error) {
    return { problems: [userMessage(error)], warnings: [] };
  }
}

/** What would let the pod start and then fail, or surprise. */
export function wiringWarnings({ manifest }: Pack, profile: Profile, run: RunSpec): string[] {
  const names = [...Object.keys(profile.env), ...profile.secret_env.map(({ name }) => name)];
  const podEnv = Object.fromEntries(names.map((name) => [name, "set"]));
  const warnings = [
    ...profileWarnings(profile),
    ...missingSecrets(resolveSecrets(manifest, podEnv))
      .map((missing) => `in the pod, ${missing} (see the profile's [[secret_env]])`),
  ];
  if (run.deploy?.buildah && !profile.secrets.push_authfile) {
    warnings.push("the pack builds images, and the profile has no secrets.push_authfile");
  }
  if (manifest.composite && run.pack.source.kind !== "image") {
    warnings.push(
      `the image must hold the composite's components in ${profile.image.domains_root}`,
    );
  }
  return warnings;
}
