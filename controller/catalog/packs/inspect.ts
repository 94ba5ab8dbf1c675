// A pack is unpacked and compiled in a child with a deadline, so that none can stall the server.

import { join } from "node:path";
import { formatDuration } from "../../../dsl/duration.ts";
import { UserError } from "../../../dsl/errors.ts";
import { selfCommand } from "../../../engine/base/assets.ts";
import { describeExit, Processes } from "../../../engine/base/process/mod.ts";
import type { Controller } from "../../base/context.ts";
import { requireRoom } from "../../base/disk.ts";
import { ApiError, type ErrorReply } from "../../base/errors.ts";
import { basicEnvironment } from "../../base/child_environment.ts";
import type { PackDescription } from "../../base/pack_types.ts";

const AT_ONCE = 4;

const inspecting = new Set<Promise<unknown>>();

export const MANIFEST = "crucible.toml";
export const MAX_PACK_BYTES = 32 << 20;
export const MAX_UNPACKED_BYTES = 256 << 20;

/** What the controller and its inspecting child say to each other. */
export interface InspectJob {
  /** The pack, or where `archive` is to be unpacked. */
  dir: string;
  archive?: string;
  /** Where to write the pack's canonical archive. */
  archiveTo?: string;
  /** Without them, required parameters get stand-ins. */
  params?: Record<string, string>;
}

export interface InspectReply {
  description?: PackDescription;
  refusal?: { status: number; body: ErrorReply };
}

/** A folder that goes at the end of the block. Those of a killed controller go at its next start. */
export function scratchFolder({ config }: Controller): { path: string } & AsyncDisposable {
  requireRoom(config.dataDir);
  const path = Deno.makeTempDirSync({ dir: scratchRoot(config.dataDir) });
  return { path, [Symbol.asyncDispose]: () => Deno.remove(path, { recursive: true }) };
}

export function scratchRoot(dataDir: string): string {
  return join(dataDir, "tmp");
}

export async function inspectPack(
  { config, signal }: Controller,
  scratch: string,
  job: InspectJob,
): Promise<PackDescription> {
  while (inspecting.size >= AT_ONCE) await Promise.race(inspecting);
  const replyFile = join(scratch, "reply.json");
  const child = new Processes({ env: basicEnvironment(config.env) }).run(
    [...selfCommand(), "serve", "inspect", replyFile],
    { cwd: scratch, stdin: JSON.stringify(job), timeoutMs: config.compileSecs * 1000, signal },
  ).finally(() => inspecting.delete(child));
  inspecting.add(child);
  const exit = await child;
  if (exit.ending === "aborted") throw new ApiError(503, "the controller is shutting down");
  if (exit.ending === "timeout") {
    throw new UserError(`the pack did not compile within ${formatDuration(config.compileSecs)}`);
  }
  if (exit.code !== 0) throw new UserError(`cannot compile the pack: ${describeExit(exit)}`);
  const { description, refusal }: InspectReply = JSON.parse(await Deno.readTextFile(replyFile));
  if (description) return description;
  const { error, ...details } = refusal!.body;
  throw new ApiError(refusal!.status, error, details);
}
