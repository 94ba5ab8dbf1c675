// A workspace in a temporary folder, for trying a pack or measuring with it outside any run.

import { basename, join } from "node:path";
import { backendOf, UNCONFINED } from "../../host/agents/mod.ts";
import { openProcesses } from "../../host/confine/mod.ts";
import { blockedText } from "../../journal/blocked.ts";
import { type Rig, rigFor } from "../../host/judge/calibrate.ts";
import { linkNeighbours } from "../../host/neighbours.ts";
import { temporaryDir } from "../../host/workspace/files.ts";
import { openWorkspace } from "../../host/workspace/mod.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { childSettings } from "../../runtime/run/environment.ts";

export interface ThrowawayOptions {
  env: Record<string, string>;
  note(message: string): void;
  unconfined?: boolean;
  signal?: AbortSignal;
}

export async function throwawayRig(
  manifest: Manifest,
  { env, note, unconfined, signal }: ThrowawayOptions,
): Promise<Rig & AsyncDisposable> {
  await using resources = new AsyncDisposableStack();
  const scratch = resources.use(temporaryDir("check")).path;
  const dir = join(scratch, "pack", basename(manifest.workspaceDir));
  Deno.mkdirSync(join(scratch, "pack"));
  linkNeighbours(manifest, dir);
  const stateDir = join(scratch, "state");
  const processes = resources.use(
    await openProcesses(manifest, {
      ...childSettings(manifest, env),
      stateDir,
      backend: backendOf(manifest.agent, unconfined ? UNCONFINED : {}),
      onBlocked: (blocked) => note(blockedText(blocked)),
    }),
  );
  const workspace = await openWorkspace(manifest, { stateDir, dir, processes, note, signal });
  resources.defer(() => workspace.close());
  const rig = await rigFor({ manifest, processes, workspace });
  const owned = resources.move();
  return { ...rig, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}
