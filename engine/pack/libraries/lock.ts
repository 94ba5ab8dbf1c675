// crucible.lock: the commit and the content that each library and tool is pinned to.

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { UserError } from "../../../dsl/errors.ts";
import { own } from "../../../dsl/json.ts";
import { didYouMean } from "../../../dsl/suggest.ts";
import { matching } from "../manifest/schema/fields.ts";
import { parseTomlWith } from "../manifest/toml/parse_with.ts";
import type { Settings } from "../manifest/types.ts";

export const LOCK_FILE = "crucible.lock";
export const PLATFORM = `${Deno.build.os}_${Deno.build.arch === "aarch64" ? "arm64" : "amd64"}`;

const name = matching(/^[a-z][a-z0-9_-]{0,63}$/, "must be a library's or a tool's name");
const dep = z.strictObject({
  name,
  git: z.string(),
  rev: z.string(),
  commit: matching(/^[0-9a-f]{40,64}$/, "must be a commit's id"),
  tree: matching(/^tree1:[0-9a-f]{64}$/, "must be tree1: and a SHA-256"),
});
const tool = z.strictObject({
  name,
  platform: z.string(),
  url: z.string(),
  sha256: matching(/^[0-9a-f]{64}$/, "must be a SHA-256"),
  member: z.optional(z.string()),
});
const schema = z.strictObject({
  version: z.literal(1),
  dep: z.prefault(z.array(dep), []),
  tool: z.prefault(z.array(tool), []),
});

export type Lock = z.output<typeof schema>;
export type DepPin = Lock["dep"][number];
export type ToolPin = Lock["tool"][number];

const RELOCK = "run crucible deps lock";

export function readLock(packDir: string): Lock {
  const path = join(packDir, LOCK_FILE);
  if (!existsSync(path)) return { version: 1, dep: [], tool: [] };
  return parseTomlWith(schema, path, Deno.readTextFileSync(path));
}

/** `declared` is the manifest's `[deps]`, where there is a manifest. */
export function depPin(lock: Lock, name: string, declared?: Settings["deps"]): DepPin {
  const wanted = own(declared, name);
  if (declared && !wanted) {
    const hint = didYouMean(name, Object.keys(declared));
    throw new UserError(`there is no [deps.${name}] in the manifest${hint}`);
  }
  const pin = lock.dep.find((it) => it.name === name);
  if (!pin) throw new UserError(`the library "${name}" is not in ${LOCK_FILE}; ${RELOCK}`);
  if (!wanted || (wanted.git === pin.git && wanted.rev === pin.rev)) return pin;
  throw new UserError(`[deps.${name}] has changed since ${LOCK_FILE} was written; ${RELOCK}`);
}

export function toolPin(lock: Lock, name: string, wanted: Settings["tools"][string]): ToolPin {
  const pin = lock.tool.find((it) => it.name === name && it.platform === PLATFORM);
  if (!pin) {
    const fix = `list that in its platforms and ${RELOCK}`;
    throw new UserError(`${LOCK_FILE} has no tool "${name}" for ${PLATFORM}; ${fix}`);
  }
  const url = wanted.url.replaceAll("{platform}", PLATFORM);
  if (pin.url === url && (pin.member ?? name) === (wanted.member ?? name)) return pin;
  throw new UserError(`[tools.${name}] has changed since ${LOCK_FILE} was written; ${RELOCK}`);
}
