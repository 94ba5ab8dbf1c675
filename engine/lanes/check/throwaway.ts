// A workspace in a temporary folder, for trying a pack or measuring with it outside any run.

import { basename, join } from "node:path";
import { Processes } from "../../base/process/mod.ts";
import { type Rig, rigFor } from "../../host/judge/calibrate.ts";
import { linkNeighbours } from "../../host/neighbours.ts";
import { temporaryDir } from "../../host/workspace/files.ts";
import { openWorkspace } from "../../host/workspace/mod.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { childSettings } from "../../runtime/run/environment.ts";

export interface ThrowawayOptions {
  env: Record<string, string>;
  note(message: string): void;
  signal?: AbortSignal;
}

export async function throwawayRig(
  manifest: Manifest,
  { env, note, signal }: ThrowawayOptions,
): Promise<Rig & AsyncDisposable> {
  await using resources = new AsyncDisposableStack();
  const scratch = resources.use(temporaryDir("check")).path;
  const dir = join(scratch, "pack", basename(manifest.workspaceDir));
  Deno.mkdirSync(join(scratch, "pack"));
  linkNeighbours(manifest, dir);
  const processes = resources.use(new Processes(childSettings(manifest, env)));
  const stateDir = join(scratch, "state");
  const workspace = await openWorkspace(manifest, { stateDir, dir, processes, note, signal });
  resources.defer(() => workspace.close());
  const rig = await rigFor({ manifest, processes, workspace });
  const owned = resources.move();
  return { ...rig, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}
