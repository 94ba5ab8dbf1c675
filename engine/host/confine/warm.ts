// Turns and the holdout have caches of their own, and no registry to fill them from. They start
// from copies of the commands', so nothing that they write reaches a measurement.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Processes } from "../../base/process/mod.ts";
import { entryAt, remove } from "../workspace/files.ts";
import { CACHES_DIR, type Occupant, OWN } from "./caches.ts";
import { madeDir, mount } from "./mount.ts";
import type { Platform } from "./platform.ts";
import { systemMounts } from "./system.ts";

/** A larger one holds models or data, which would fill the disk. */
const MOST_KB = 2 * 1024 * 1024;
const COPY =
  `PATH=/usr/bin:/bin; [ "$(du -sk "$1" | cut -f1)" -le ${MOST_KB} ] && cp -RPp "$1" "$2"`;

export class CacheWarmer {
  readonly #tried = new Set<string>();
  #last: Promise<void> = Promise.resolve();

  constructor(private readonly stateDir: string, private readonly platform: Platform) {}

  /** Copies each tool's folder, such as `go-build`, that the occupant does not have yet. */
  warm(occupant: Occupant, signal?: AbortSignal): Promise<void> {
    const done = this.#last.then(async () => {
      for (const cache of Object.keys(OWN)) {
        const source = join(this.stateDir, CACHES_DIR, "command", cache);
        const own = madeDir(this.stateDir, CACHES_DIR, occupant, cache);
        for (const name of existsSync(source) ? readdirSync(source) : []) {
          const target = join(own, name);
          if (this.#tried.has(target) || entryAt(target) || signal?.aborted) continue;
          await this.#copy(source, name, target, signal);
          if (!signal?.aborted) this.#tried.add(target);
        }
      }
    });
    this.#last = done.catch(() => {});
    return done;
  }

  /** All or nothing, and in a sandbox, since a command may leave links there even during the copy. */
  async #copy(source: string, name: string, target: string, signal?: AbortSignal): Promise<void> {
    const draft = join(this.stateDir, CACHES_DIR, "draft");
    remove(draft);
    const [home, temporary] = ["home", "tmp"].map((part) => madeDir(draft, part));
    const mounts = [
      ...systemMounts(),
      mount("read", source),
      mount("write", home),
      mount("write", "/tmp", temporary),
    ];
    const layout = { mounts, cwd: home, home, ports: [], lasting: false };
    const { words } = await this.platform.enclose(layout);
    const copy = join(home, "copy");
    const argv = [...words, "/bin/sh", "-c", COPY, "sh", join(source, name), copy];
    const { code } = await new Processes({ env: {} }).run(argv, { cwd: "/", signal });
    // A turn that is under way may have made its own by now.
    if (code === 0) await Deno.rename(copy, target).catch(() => {});
    remove(draft);
  }
}
