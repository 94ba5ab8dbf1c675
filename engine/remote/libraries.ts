// `crucible deps`: pins a pack's libraries and tools, and downloads what is pinned.

import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { messageOf, UserError, userMessage } from "../../dsl/errors.ts";
import { bodyUpTo, rootCause } from "../base/http/retry.ts";
import type { Env } from "../base/env.ts";
import { git, noAnswer } from "../base/git.ts";
import { Processes } from "../base/process/mod.ts";
import { anySignal } from "../base/signals.ts";
import { sha256 } from "../base/text/digest.ts";
import { entryAt, remove, replaceFile, temporaryDir } from "../host/workspace/files.ts";
import { findPin, pinFolder, treeHash, userCache, VENDOR_DIR } from "../pack/libraries/cache.ts";
import {
  type DepPin,
  depPin,
  type Lock,
  LOCK_FILE,
  PLATFORM,
  readLock,
  type ToolPin,
  toolPin,
} from "../pack/libraries/lock.ts";
import type { Manifest } from "../pack/manifest/mod.ts";
import { withFolder } from "../base/files.ts";

const MAX_TOOL_BYTES = 256 << 20;
const TIMEOUT_MS = 600_000;

export interface FetchOptions {
  env: Env;
  /** Copy everything into the pack too. */
  vendor?: boolean;
  say(line: string): void;
  signal?: AbortSignal;
}

/** Resolves every revision and URL anew, and writes the lock. */
export async function lockLibraries(manifest: Manifest, options: FetchOptions): Promise<void> {
  const lock: Lock = { version: 1, dep: [], tool: [] };
  const cache = userCache(options.env);
  for (const [name, { git, rev }] of Object.entries(manifest.deps)) {
    const pin = await downloadDep({ name, git, rev }, cache, options);
    lock.dep.push(pin);
    options.say(`locked ${name} at ${pin.commit.slice(0, 12)}`);
  }
  for (const [name, { url, member, platforms }] of Object.entries(manifest.tools)) {
    for (const platform of new Set(platforms.length > 0 ? platforms : [PLATFORM])) {
      const tool = { name, platform, url: url.replaceAll("{platform}", platform), member };
      lock.tool.push(await downloadTool(tool, cache, options));
      options.say(`locked ${name} for ${platform}`);
    }
  }
  const tables = Object.entries(lock).filter(([, value]) => !Array.isArray(value) || value.length);
  replaceFile(
    join(manifest.packDir, LOCK_FILE),
    `${stringify(Object.fromEntries(tables)).trim()}\n`,
  );
  if (options.vendor) await fetchLibraries(manifest, options);
}

export async function fetchLibraries(manifest: Manifest, options: FetchOptions): Promise<void> {
  const { packDir, deps, tools } = manifest;
  const { env, vendor } = options;
  const lock = readLock(packDir);
  const pins = [
    ...Object.keys(deps).map((name) => depPin(lock, name, deps)),
    // A vendored pack may go to another kind of machine.
    ...Object.entries(tools).flatMap(([name, tool]) =>
      vendor ? lock.tool.filter((it) => it.name === name) : toolPin(lock, name, tool)
    ),
  ];
  for (const pin of pins) {
    let dir = findPin(pin, packDir, env);
    while (dir && "tree" in pin && treeHash(dir) !== pin.tree) {
      remove(dir);
      dir = findPin(pin, packDir, env);
    }
    if (!dir) {
      await ("tree" in pin
        ? downloadDep(pin, userCache(env), options)
        : downloadTool(pin, userCache(env), options));
      options.say(`fetched ${pin.name}`);
    }
    const copy = join(packDir, VENDOR_DIR, pinFolder(pin));
    if (vendor && !existsSync(copy)) install(findPin(pin, packDir, env)!, copy);
  }
}

async function downloadDep(
  dep: Pick<DepPin, "name" | "git" | "rev"> & Partial<DepPin>,
  cache: string,
  { env, signal }: FetchOptions,
): Promise<DepPin> {
  using folder = temporaryDir("library");
  await using processes = new Processes({ env });
  // The user's own line-ending settings would give another hash on another machine.
  const run = (...args: string[]) =>
    git(["-c", "core.autocrlf=false", "-c", "core.eol=lf", ...args], {
      cwd: folder.path,
      processes,
      env: { GIT_LFS_SKIP_SMUDGE: "1" },
      timeoutMs: TIMEOUT_MS,
      signal,
    });
  try {
    await run("clone", "--quiet", "--no-checkout", "--", dep.git, ".");
    const find = (rev: string) =>
      run("rev-parse", "--verify", "--quiet", `${rev}^{commit}`).catch(noAnswer);
    const rev = dep.commit ?? dep.rev;
    const commit = await find(rev) ?? await find(`origin/${rev}`);
    if (!commit) throw new UserError(`it has no revision ${rev}`);
    await run("checkout", "--quiet", "--detach", commit);
    remove(join(folder.path, ".git"));
    const pin = { name: dep.name, git: dep.git, rev: dep.rev, commit, tree: treeHash(folder.path) };
    if (pin.tree !== (dep.tree ?? pin.tree)) {
      throw new UserError(`its files differ from ${LOCK_FILE}`);
    }
    install(folder.path, join(cache, pinFolder(pin)));
    return pin;
  } catch (error) {
    throw new UserError(`cannot fetch the library "${dep.name}": ${userMessage(error)}`);
  }
}

async function downloadTool(
  tool: Omit<ToolPin, "sha256"> & Partial<ToolPin>,
  cache: string,
  { signal }: FetchOptions,
): Promise<ToolPin> {
  const { name, platform, url, member } = tool;
  using folder = temporaryDir("tool");
  try {
    const bytes = await download(url, signal);
    const pin = { name, platform, url, sha256: sha256(bytes), member };
    if (pin.sha256 !== (tool.sha256 ?? pin.sha256)) {
      throw new UserError(`its SHA-256 is ${pin.sha256}, and ${LOCK_FILE} has another`);
    }
    const isArchive = /\.(tar\.gz|tgz)$/.test(new URL(url).pathname);
    const binary = isArchive ? await extractMember(bytes, member ?? name) : bytes;
    Deno.writeFileSync(join(folder.path, name), binary, { mode: 0o755 });
    install(folder.path, join(cache, pinFolder(pin)));
    return pin;
  } catch (error) {
    signal?.throwIfAborted();
    const reason = error instanceof TypeError ? rootCause(error) : messageOf(error);
    throw new UserError(`cannot fetch the tool "${name}" from ${url}: ${reason}`);
  }
}

async function download(url: string, signal?: AbortSignal): Promise<Uint8Array<ArrayBuffer>> {
  const response = await fetch(url, { signal: anySignal(signal, AbortSignal.timeout(TIMEOUT_MS)) });
  if (!response.ok) {
    await response.body?.cancel();
    throw new UserError(`the server answered ${response.status}`);
  }
  const body = await bodyUpTo(response, MAX_TOOL_BYTES);
  if (!body) throw new UserError("it is over the limit of 256 MiB");
  return await body.bytes();
}

async function extractMember(
  archive: Uint8Array<ArrayBuffer>,
  member: string,
): Promise<Uint8Array> {
  const { extract } = await import("tar");
  using folder = temporaryDir("tool");
  const filter = (path: string) => join(path) === join(member);
  await extract({
    input: new Blob([archive]),
    cwd: folder.path,
    strict: true,
    preserveOwner: false,
    filter,
  });
  const file = join(folder.path, member);
  if (entryAt(file)?.isFile) return Deno.readFileSync(file);
  throw new UserError(`the archive has no file ${member}; name the binary with member`);
}

/** A cache never shows half a folder. */
function install(from: string, to: string): void {
  const draft = `${to}.${crypto.randomUUID()}`;
  cpSync(from, withFolder(draft), { recursive: true });
  remove(to);
  Deno.renameSync(draft, to);
}
