// What the operations on secrets and on their bindings share.

import { Buffer } from "node:buffer";
import * as z from "zod";
import type { Context } from "../../../base/context.ts";
import { findSecret, secretResource } from "../../../catalog/secrets/registry.ts";
import { type BindingDetail, VISIBILITIES } from "../../../catalog/secrets/types.ts";

/** It travels in a variable, which Linux limits to 128 KiB. */
const MAX_VALUE_KIB = 64;

export const name = z.string().regex(
  /^\w[\w.-]{0,95}$/,
  "must be 1 to 96 letters, digits, dots, _ or -, and not start with a dot or -",
);
export const id = z.string().describe("the secret's id, or its name if it is yours")
  .meta({ examples: ["deploy-token"] });
export const value = z.string()
  .refine((text) => Buffer.byteLength(text) <= MAX_VALUE_KIB * 1024, `is over ${MAX_VALUE_KIB} KiB`)
  .refine((text) => !text.includes("\0") && text.isWellFormed(), "must be text; use base64")
  .describe("its value").meta({ writeOnly: true });
export const description = z.string().max(500).describe("what it is for");
export const visibility = z.enum(VISIBILITIES).describe("whether agent turns get it");

export const named = ({ db, caller }: Context, { id }: { id: string }) =>
  findSecret(db, id, caller.principal);
export const resource = async (context: Context, input: { id: string }) =>
  secretResource(await named(context, input));

export const bindingCells = (binding: BindingDetail) => [
  binding.id,
  binding.secret_name,
  `${binding.scope_kind} ${binding.scope_id}`,
  `${binding.projection_kind} ${binding.projection}`,
  bindingState(binding),
];

function bindingState({ rests_on, stale, only_for, created_by }: BindingDetail): string {
  if (!rests_on) return "lapsed: its owner no longer allows this use";
  if (stale) return "stale: bind it again";
  if (only_for) return `only for launches by ${only_for}`;
  return `for every launch${rests_on === created_by ? `, while ${rests_on} may bind it` : ""}`;
}
