// Sandboxes on macOS. Seatbelt has no mounts and no second loopback: a path is allowed where it
// really lies and linked into a home of our own, and the ports already in use are denied.

import { join, relative } from "node:path";
import { Processes } from "../../base/process/mod.ts";
import { isWithin, realLocation } from "../workspace/files.ts";
import { layered, type Mount } from "./mount.ts";
import type { Layout, Platform } from "./platform.ts";
import { listen } from "./sockets.ts";
import { withFolder } from "../../base/files.ts";

const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-shm ipc-posix-sem pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/"))
(allow file-read* file-write-data file-ioctl (regex #"^/dev/(null|zero|u?random|ptmx|fd(/.*)?|std(in|out|err)|dtracehelper)$"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.logger" "com.apple.system.notification_center" "com.apple.trustd.agent" "com.apple.bsd.dirhelper" "com.apple.MTLCompilerService"))
(allow iokit-get-properties)
(allow iokit-open (iokit-user-client-class "AGXDeviceUserClient" "IOSurfaceRootUserClient" "RootDomainUserClient"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))`;

/** A later rule beats an earlier one. `closed` are the loopback ports to deny. */
export function seatbeltProfile(mounts: Mount[], closed: number[]): string {
  const rules = mounts.flatMap(({ access, path, source }) => {
    const hidden = access === "blank" || source === "/dev/null";
    const at = `(subpath ${JSON.stringify(realLocation(hidden ? path : source))})`;
    if (hidden) return [`(deny file-read-data file-write* ${at})`];
    if (access !== "write") return [`(allow file-read* ${at})`, `(deny file-write* ${at})`];
    return [`(allow file-read* file-write* network-bind network-outbound ${at})`];
  });
  const ports = closed.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`);
  return [BASE, ...rules, ...ports].join("\n");
}

/** The ports on which something listens, from `netstat -an`. */
export function portsInUse(table: string): number[] {
  const rows = table.matchAll(/^(?:tcp|udp)\S*\s+\d+\s+\d+\s+\S+\.(\d+)\s+\*\.\*/gm);
  return [...new Set(rows.map(([, port]) => Number(port)))];
}

export async function openSeatbelt(): Promise<Platform> {
  const { stdout } = await new Processes({ env: {} })
    .capture(["/usr/sbin/netstat", "-an"], { cwd: "/" });
  const inUse = portsInUse(new TextDecoder().decode(stdout));
  return {
    door: (serve) => listen({ host: "127.0.0.1", port: 0 }, serve),
    forward: () => Promise.resolve(new DisposableStack()),
    enclose(layout) {
      const mounts = layered(layout.mounts);
      const sourceOf = (path: string) => mounts.find((mount) => mount.path === path)!.source;
      const HOME = sourceOf(layout.home);
      linkInto(HOME, mounts, layout);
      const profile = seatbeltProfile(mounts, inUse.filter((port) => !layout.ports.includes(port)));
      const env = { HOME, TMPDIR: sourceOf("/tmp") };
      return Promise.resolve({ words: ["/usr/bin/sandbox-exec", "-p", profile], env });
    },
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}

/** Only into the new home itself: below a link lies a folder that is not ours to change. */
function linkInto(own: string, mounts: Mount[], { home }: Layout): void {
  const linked: string[] = [];
  for (const { access, path, source } of mounts) {
    if (access === "blank" || path === home || !isWithin(home, path)) continue;
    if (linked.some((earlier) => isWithin(earlier, path))) continue;
    const link = join(own, relative(home, path));
    Deno.symlinkSync(source, withFolder(link));
    linked.push(path);
  }
}
