// The operating system's own files, which every sandbox reads, and its GPUs.

import { existsSync, globSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { entryAt, isWithin } from "../workspace/files.ts";
import { hide, type Mount, mount } from "./mount.ts";

const SYSTEM =
  (Deno.build.os === "darwin"
    ? "/usr /bin /sbin /opt /nix/store /System/Library /System/Cryptexes /System/Volumes/Preboot " +
      "/Library/Developer /Library/Frameworks /Library/Java /Library/Apple /Applications/Xcode.app " +
      "/private/etc /private/var/select /private/var/db/timezone"
    : "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /nix/store /sys").split(" ");
/** Where a system keeps settings and keys, and how deep to look for those that are not for all. */
const SETTINGS = { "/etc": 3, "/usr/local/etc": 2, "/opt": 2 };
const CLUSTER_KEYS = ["/etc/kubernetes", "/etc/rancher"];
const GPUS = "{nvidia*,dri,kfd,dxg,accel,infiniband}";

let mounts: Mount[] | undefined;

export function inSystem(path: string): boolean {
  return SYSTEM.some((folder) => isWithin(folder, path));
}

export function systemMounts(): Mount[] {
  return mounts ??= [
    ...SYSTEM.filter(existsSync).map((path) =>
      entryAt(path)!.isSymlink && inSystem(Deno.realPathSync(path))
        ? mount("link", path, Deno.readLinkSync(path))
        : mount("read", path)
    ),
    ...CLUSTER_KEYS.filter(existsSync).map(hide),
    ...Object.entries(SETTINGS).flatMap(([dir, depth]) => privateFiles(dir, depth)).map(hide),
  ];
}

/** Looked up each time, since a driver makes some of them at its first use. */
export function gpuMounts(dev = "/dev"): Mount[] {
  return globSync(GPUS, { cwd: dev }).map((name) => mount("device", join(dev, name)));
}

/** What this user could read and others could not. Root needs no capability for its own files. */
function privateFiles(dir: string, depth: number): string[] {
  if (depth === 0 || !entryAt(dir)?.isDirectory || CLUSTER_KEYS.includes(dir)) return [];
  return readdirSync(dir).map((name) => join(dir, name)).flatMap((path) => {
    const entry = entryAt(path);
    if (!entry || entry.isSymlink) return [];
    if (entry.mode & 0o004) return privateFiles(path, depth - 1);
    return entry.uid === Deno.uid() || entry.mode & 0o040 ? [path] : [];
  });
}
