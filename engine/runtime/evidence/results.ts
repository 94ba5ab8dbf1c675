// The files and the diff of each task that settles, sent while the run goes on.

import { Buffer } from "node:buffer";
import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { StepRef, TaskResult } from "../../journal/events.ts";
import { filesPath, folderName } from "../../journal/paths.ts";
import { archiveBody, askController, readShown, Refused } from "./client.ts";
import { DIFFS_DIR, MAX_DIFF_BYTES } from "./protocol.ts";
import type { Env } from "../../base/env.ts";

/** One patch for each commit. */
export type ExportPatches = (commits: string[]) => Promise<Uint8Array[]>;

/** Keeps a request, and the memory that it takes, small. */
const TASKS_AT_ONCE = 32;
/** A larger file waits for the end of the run, so that it cannot hold up the journal. */
const MAX_FILE_BYTES = 16 << 20;

export function diffPath(step: StepRef): string {
  return `${DIFFS_DIR}/${folderName(step)}.patch`;
}

export class Results {
  /** Without it, no diffs are sent. */
  exportPatches?: ExportPatches;
  readonly #waiting: TaskResult[] = [];

  constructor(private readonly stateDir: string) {}

  add(result: TaskResult): void {
    if (result.files?.length || result.commit) this.#waiting.push(result);
  }

  /** Sends those that wait now. What fails for want of an answer waits for the next call. */
  async send(env: Env): Promise<void> {
    for (let left = this.#waiting.length; left > 0; left -= TASKS_AT_ONCE) {
      const batch = this.#waiting.slice(0, Math.min(left, TASKS_AT_ONCE));
      const members = new Map([...this.#files(batch), ...await this.#diffs(batch)]);
      if (members.size > 0) await post(env, [...members]);
      this.#waiting.splice(0, batch.length);
    }
  }

  *#files(results: TaskResult[]): Generator<[string, Buffer]> {
    let room = 4 * MAX_FILE_BYTES;
    for (const result of results) {
      for (const name of result.files ?? []) {
        const path = join(filesPath(result, result), name);
        const info = lstatSync(join(this.stateDir, path), { throwIfNoEntry: false });
        if (!info?.isFile() || info.size > Math.min(room, MAX_FILE_BYTES)) continue;
        room -= info.size;
        yield [path, readShown(this.stateDir, path)];
      }
    }
  }

  async #diffs(results: TaskResult[]): Promise<[string, Buffer][]> {
    const committed = results.filter(({ commit, draft }) => commit && !draft);
    // A diff is only for show: one that Git cannot make must not stop the journal's reports.
    const patches = await this.exportPatches?.(committed.map(({ commit }) => commit!))
      .catch(() => undefined);
    return (patches ?? []).map((patch, index) => [
      diffPath(committed[index]),
      Buffer.from(patch.subarray(0, MAX_DIFF_BYTES + 1)),
    ]);
  }
}

async function post(env: Env, members: [string, Buffer][]): Promise<void> {
  const init = { method: "POST", ...await archiveBody(members) };
  try {
    await (await askController(env, "/evidence", init)).body?.cancel();
  } catch (error) {
    // The controller is older, or the run is at its limit. The upload at the end is what counts.
    if (!(error instanceof Refused)) throw error;
  }
}
