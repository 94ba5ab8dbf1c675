// The process of a local run. It starts the run, or carries on from wherever the last one died.

import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { unpackPack } from "../../../../engine/remote/cluster/pack_archive.ts";
import { commitShippedRepo } from "../../../../engine/remote/cluster/pod/stage.ts";
import { Unreachable } from "../../../../engine/runtime/evidence/client.ts";
import { reportEnded } from "../../../../engine/runtime/evidence/mod.ts";
import { JOURNAL_FILE, readRun } from "../../../../engine/journal/mod.ts";
import { loadManifest } from "../../../../engine/pack/manifest/mod.ts";
import { writeWhole } from "../../../base/data_folder.ts";
import type { RunSpec } from "../../../base/executor_types.ts";
import { MANIFEST } from "../../../catalog/packs/inspect.ts";
import { type RunFolder, runFolder } from "./folder.ts";
import { withOwnHome } from "./home.ts";

const STOP_POLL_MS = 200;

/** `interrupted` is the host shutting down: the run is left to be resumed. A turn brings its `work`. */
export async function execute(
  dir: string,
  { env, interrupted }: { env: Record<string, string>; interrupted: AbortSignal },
  work = run,
): Promise<void> {
  const folder = runFolder(dir);
  using lock = Deno.openSync(folder.lock, { create: true, write: true });
  await lock.lock(true);
  if (existsSync(folder.ended)) return;
  const stopped = new AbortController();
  const timer = setInterval(() => existsSync(folder.stop) && stopped.abort(), STOP_POLL_MS);
  let cause = "";
  try {
    const signal = AbortSignal.any([stopped.signal, interrupted]);
    if (!existsSync(folder.stop)) await work(folder, env, signal);
  } catch (error) {
    const isFinal = error instanceof UserError && !(error instanceof Unreachable);
    if (!isFinal && !stopped.signal.aborted) throw error;
    if (isFinal) cause = error.message;
  } finally {
    clearInterval(timer);
  }
  if (!interrupted.aborted) writeWhole(folder.ended, cause);
}

/** Sends all that the run's folder holds to the controller, and executes nothing. */
export async function collect(dir: string, env: Record<string, string>): Promise<void> {
  const { state } = runFolder(dir);
  await reportEnded(state, readRun(state), env);
}

async function run(
  folder: RunFolder,
  env: Record<string, string>,
  signal: AbortSignal,
): Promise<void> {
  const { rerunOf, from, ...spec }: RunSpec = JSON.parse(Deno.readTextFileSync(folder.spec));
  const earlier = existsSync(join(folder.state, JOURNAL_FILE)) ? readRun(folder.state) : undefined;
  if (earlier?.shutdown && !["stopped", "waiting"].includes(earlier.shutdown.outcome)) {
    return await reportEnded(folder.state, earlier, env);
  }
  const resume = earlier?.start !== undefined;
  if (!resume) await setUp(folder);
  const manifest = join(folder.pack, MANIFEST);
  env = withOwnHome(env, await loadManifest(manifest), folder.home);
  const options = { ...spec, stateDir: folder.state, resume, noWait: true, env, signal };
  if (spec.lane === "playbook") {
    const { runPlaybook } = await import("../../../../engine/lanes/playbook/mod.ts");
    await runPlaybook(manifest, { ...options, ...!resume && { rerunOf, from } });
  } else {
    await (await import("../../../../engine/lanes/research/mod.ts")).runResearch(manifest, options);
  }
}

async function setUp({ archive, pack }: RunFolder): Promise<void> {
  rmSync(pack, { recursive: true, force: true });
  mkdirSync(pack);
  await unpackPack(Deno.readFileSync(archive), pack);
  await commitShippedRepo(await loadManifest(join(pack, MANIFEST)));
}
