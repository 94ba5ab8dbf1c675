// What the controller and its inspecting child say to each other.

import type { ErrorReply } from "../../base/errors.ts";
import type { PackDescription } from "../../base/pack_types.ts";

export const MANIFEST = "crucible.toml";
export const MAX_PACK_BYTES = 32 << 20;
export const MAX_UNPACKED_BYTES = 256 << 20;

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
