// A workspace in a temporary folder, for trying a pack or measuring with it outside any run.

import { basename, join } from "node:path";
import { UNCONFINED } from "../../host/agents/mod.ts";
import { blockedText } from "../../journal/blocked.ts";
import { type Rig, rigFor } from "../../host/judge/calibrate.ts";
import { linkNeighbours } from "../../host/neighbours.ts";
import { temporaryDir } from "../../host/workspace/files.ts";
import { openWorkspace } from "../../host/workspace/mod.ts";
import { loadManifest, type Manifest } from "../../pack/manifest/mod.ts";
import { openChildren } from "../../runtime/run/environment.ts";

export interface ThrowawayOptions {
  env: Record<string, string>;
  note(message: string): void;
  unconfined?: boolean;
  /** Variables that the pack's commands do not get. */
  withheld?: string[];
  signal?: AbortSignal;
}

export async function throwawayRig(
  manifest: Manifest,
  { env, note, unconfined, withheld, signal }: ThrowawayOptions,
): Promise<Rig & AsyncDisposable> {
  await using resources = new AsyncDisposableStack();
  const scratch = resources.use(temporaryDir("check")).path;
  const dir = join(scratch, "pack", basename(manifest.workspaceDir));
  Deno.mkdirSync(join(scratch, "pack"));
  linkNeighbours(manifest, dir);
  const stateDir = join(scratch, "state");
  const processes = await openChildren(manifest, resources, {
    env,
    withheld,
    stateDir,
    overrides: unconfined ? UNCONFINED : {},
    onBlocked: (blocked) => note(blockedText(blocked)),
  });
  const workspace = await openWorkspace(manifest, { stateDir, dir, processes, note, signal });
  resources.defer(() => workspace.close());
  const rig = await rigFor({ manifest, processes, workspace });
  const owned = resources.move();
  return { ...rig, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}

/** A pack of one manifest, in a temporary folder. */
export async function throwawayPack(text: string): Promise<{ manifest: Manifest } & Disposable> {
  using resources = new DisposableStack();
  const path = join(resources.use(temporaryDir("pack")).path, "crucible.toml");
  Deno.writeTextFileSync(path, text);
  const manifest = await loadManifest(path);
  const owned = resources.move();
  return { manifest, [Symbol.dispose]: () => owned.dispose() };
}

/** Why a clone of some commit is not enough for a pack's judge, if it is not. */
export function whyNoClone({ judge, components, workspace, world }: Manifest): string | undefined {
  if (!judge) return "the pack has no judge";
  if (components.length > 0) return "the pack is a composite";
  if (workspace.setup_cmd) return "the pack's setup_cmd decides what is checked out";
  if (world.apply_cmd || world.restore_cmd) return "the pack's [world] commands would be run";
}
