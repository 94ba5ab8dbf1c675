// File secrets on this machine. A marker beside each file says that a run wrote it, and every run
// that uses the file holds a shared lock on the marker. So the last to end removes the file, and
// what a dead run left is replaced.

import { existsSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { explained } from "../../../dsl/errors.ts";
import { textIfAny } from "../../base/files.ts";
import type { Secret } from "./secrets.ts";

/** Writes those of tasks and turns, never over someone's own file. Disposing of the result removes them. */
export function placeSecretFiles(all: Secret[]): Disposable {
  using placed = new DisposableStack();
  for (const { name, hostPath, value, brokerOnly, bound } of all) {
    if (!hostPath || !value || brokerOnly) continue;
    explained(`cannot deliver the secret "${name}" as a file`, () => {
      const ours = !existsSync(hostPath) || isMarked(hostPath);
      if (ours) placed.use(place(hostPath, value));
      // Someone else's credential must not stand in for the one that this run was given.
      if ((ours || bound) && Deno.readTextFileSync(hostPath) !== value) {
        throw new Error(`${hostPath} holds another value${ours ? ", for a live run" : ""}`);
      }
    });
  }
  return placed.move();
}

function markerPath(path: string): string {
  return join(dirname(path), `.${basename(path)}.crucible`);
}

/** Tells the file that a run wrote from one that was put in its place since. */
function fileStamp(path: string): string {
  const { ino, mtimeMs } = statSync(path);
  return `${ino} ${mtimeMs}`;
}

function isMarked(path: string): boolean {
  return textIfAny(markerPath(path)) === fileStamp(path);
}

function place(path: string, value: string): Disposable {
  Deno.mkdirSync(dirname(path), { recursive: true });
  using opened = new DisposableStack();
  const marker = opened.use(Deno.openSync(markerPath(path), { create: true, write: true }));
  if (marker.tryLockSync(true)) {
    rmSync(path, { force: true });
    Deno.writeTextFileSync(path, value, { mode: 0o600, createNew: true });
    Deno.writeTextFileSync(markerPath(path), fileStamp(path));
  }
  marker.lockSync(false);
  opened.defer(() => {
    if (!marker.tryLockSync(true)) return;
    for (const file of [path, markerPath(path)]) rmSync(file, { force: true });
  });
  return opened.move();
}
