import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { describeExit, type Processes } from "../../../base/process/mod.ts";

/** A `prepare_cmd`, with the folder of a tree that it runs in. */
export interface Preparation {
  command: string;
  folder: string;
}

export function preparationsOf(manifest: Manifest): Preparation[] {
  return [...manifest.components, { manifest, dir: "" }].flatMap(({ manifest, dir }) => {
    const command = manifest.workspace.prepare_cmd;
    return command ? [{ command, folder: dir }] : [];
  });
}

export async function prepare(
  dir: string,
  preparations: Preparation[],
  { processes, ...options }: {
    processes: Processes;
    keepBackground?: boolean;
    signal?: AbortSignal;
  },
): Promise<void> {
  for (const { command, folder } of preparations) {
    const cwd = join(dir, folder);
    const exit = await processes.shell(command, {
      cwd,
      signal: options.signal,
      keepBackground: options.keepBackground,
    });
    options.signal?.throwIfAborted();
    if (exit.code !== 0) {
      throw new UserError(`[workspace].prepare_cmd failed: ${describeExit(exit)}`);
    }
  }
}
