// Where fetched libraries and tools lie. Nothing here fetches, so compiling needs no network.

import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import type { Env } from "../../base/env.ts";
import { sha256 } from "../../base/text/digest.ts";
import type { Manifest } from "../manifest/types.ts";
import { type DepPin, depPin, readLock, type ToolPin, toolPin } from "./lock.ts";
import { entriesUnder } from "../../base/files.ts";

/** Inside the pack, so that it travels to a controller or a pod. */
export const VENDOR_DIR = "deps.vendor";
export const SKIPPED = [".git", "state", "workspace"];

export function userCache(env: Env): string {
  return env.CRUCIBLE_DEPS_DIR ||
    join(env.XDG_CACHE_HOME || join(env.HOME || homedir(), ".cache"), "crucible", "deps");
}

/** A pin's folder within a cache. */
export function pinFolder(pin: DepPin | ToolPin): string {
  if ("tree" in pin) return pin.tree.replace(/^tree1:/, "");
  return join("tools", `${pin.sha256}-${sha256(pin.member ?? "").slice(0, 8)}-${pin.name}`);
}

export function findPin(pin: DepPin | ToolPin, packDir: string, env: Env): string | undefined {
  return [`${resolve(packDir)}.deps`, resolve(packDir, VENDOR_DIR), userCache(env)]
    .map((cache) => resolve(cache, pinFolder(pin))).find(existsSync);
}

function cached(pin: DepPin | ToolPin, packDir: string, env: Env): string {
  const dir = findPin(pin, packDir, env);
  if (dir) return dir;
  throw new UserError(
    `"${pin.name}" is locked, but not on this machine; run crucible deps fetch, with --vendor ` +
      "for a pack that runs on a controller or a cluster",
  );
}

/** The folder of a library, whose files are as they were pinned. */
export function libraryDir(packDir: string, name: string, declared?: Manifest["deps"]): string {
  const pin = depPin(readLock(packDir), name, declared);
  const dir = cached(pin, packDir, Deno.env.toObject());
  if (treeHash(dir) === pin.tree) return dir;
  throw new UserError(`the copy of "${name}" in ${dir} was changed; run crucible deps fetch`);
}

/** The folders that hold a pack's tools, for `PATH`. */
export function toolDirs({ tools, packDir }: Manifest, env: Env): string[] {
  return Object.entries(tools).map(([name, tool]) =>
    cached(toolPin(readLock(packDir), name, tool), packDir, env)
  );
}

/** `env` with these folders first on its `PATH`. */
export function withTools(env: Env, dirs: string[]): Env {
  return dirs.length > 0 ? { ...env, PATH: [...dirs, env.PATH].filter(Boolean).join(":") } : env;
}

export function treeHash(root: string): string {
  const paths = [...entriesUnder(root, (path) => SKIPPED.includes(basename(path)))]
    .flatMap(([path, info]) => {
      if (info.isFile || info.isDirectory) return info.isFile ? path : [];
      throw new UserError(`${path} is a symbolic link, which a library may not hold`);
    }).sort((a, b) => Buffer.from(a).compare(Buffer.from(b)));
  const lines = paths.map((path) => `${sha256(Deno.readFileSync(join(root, path)))}  ${path}\n`);
  return `tree1:${sha256(lines.join(""))}`;
}
