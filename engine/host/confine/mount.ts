// A sandbox starts empty: a path is there only if a mount puts it there.

import { existsSync, lstatSync } from "node:fs";
import { join, relative } from "node:path";
import { entryAt, isWithin, realLocation, remove } from "../workspace/files.ts";

/** A path in the sandbox: the host's `source`, a symbolic link to it, or an empty folder. */
export interface Mount {
  access: "read" | "write" | "device" | "blank" | "link";
  path: string;
  source: string;
}

export function mount(access: Mount["access"], path: string, source = path): Mount {
  return { access, path, source };
}

export function hide(path: string): Mount {
  return lstatSync(path).isDirectory() ? mount("blank", path) : mount("read", path, "/dev/null");
}

export function madeDir(...parts: string[]): string {
  Deno.mkdirSync(join(...parts), { recursive: true, mode: 0o700 });
  return join(...parts);
}

/** A deeper path lies over a shallower one, and of two at one path the later wins. */
export function layered(mounts: Mount[]): Mount[] {
  return [...new Map(mounts.map((one) => [one.path, one])).values()]
    .sort((a, b) => a.path.length - b.path.length);
}

/** The mount that decides what the sandbox has at `path`. */
export function mountAt(mounts: Mount[], path: string): Mount | undefined {
  return layered(mounts).findLast((one) => isWithin(one.path, path));
}

/**
 * An earlier sandbox may have left a link where this one mounts something, and the mount would
 * follow it. This removes such links from the engine's own folders under `root`.
 */
export function clearMountPoints(mounts: Mount[], root: string): void {
  for (const outer of mounts.filter((it) => it.access === "write" && isWithin(root, it.source))) {
    for (const { path } of mounts.filter((it) => it !== outer && isWithin(outer.path, it.path))) {
      let at = outer.source;
      for (const part of relative(outer.path, path).split("/")) {
        if (entryAt(at = join(at, part))?.isSymlink) remove(at);
      }
    }
  }
}

/** Where the file that a sandbox wrote at `path` lies. A link of its making may lead anywhere. */
export function writtenAt(mounts: Mount[], path: string): string | undefined {
  const over = mountAt(mounts, path);
  const found = over?.access === "write" ? join(over.source, relative(over.path, path)) : path;
  if (!existsSync(found)) return;
  const real = Deno.realPathSync(found);
  const holds = ({ access, source }: Mount) =>
    access === "write" && isWithin(realLocation(source), real);
  return mounts.some(holds) ? real : undefined;
}
