// A local run's folder: all that its process and any controller, present or future, share.

import { join } from "node:path";

export function runFolder(dir: string) {
  return {
    dir,
    spec: join(dir, "spec.json"),
    archive: join(dir, "pack.tar.gz"),
    /** Held by the one process that executes the run. */
    lock: join(dir, "lock"),
    /** Its presence asks that process to end. */
    stop: join(dir, "stop"),
    /** Written when the run will not execute again. It holds the cause of a failure, or nothing. */
    ended: join(dir, "ended"),
    /** Written once the run is booked, if its folder is kept. Only then may retention take it. */
    released: join(dir, "released"),
    /** What the process printed. */
    output: join(dir, "output.log"),
    /** Its HOME, if it has a file secret there. */
    home: join(dir, "home"),
    pack: join(dir, "pack"),
    state: join(dir, "pack/state"),
  };
}

export type RunFolder = ReturnType<typeof runFolder>;
