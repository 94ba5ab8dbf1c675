// `serve backup` and `serve restore`: which database is meant, and how to get at it.

import { existsSync, lstatSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import type { Config } from "../../base/config.ts";
import { httpClient } from "../crux/client.ts";
import { holdDataFolder, runningServer } from "../../base/data_folder.ts";
import { syncPath } from "../../base/disk.ts";
import { connectDatabase, embeddedFolder } from "../../base/store/open.ts";
import { dump } from "./dump.ts";
import { type Contents, inspectBackup } from "./format.ts";
import { downloadBackup } from "../operations/platform/backup.ts";
import { restore, type Restored } from "./restore.ts";

/** The file takes its name only once it is on disk and has been read back. */
export async function saveBackup(
  config: Config,
  path: string,
  { force = false, signal }: { force?: boolean; signal?: AbortSignal } = {},
): Promise<Contents> {
  const refuse = (reason: string) => new UserError(`cannot write the backup ${path}: ${reason}`);
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (existing && !existing.isFile()) throw refuse("it is not a regular file");
  if (existing && !force) throw refuse("it exists; choose another name, or add --force");
  if (!existsSync(dirname(path))) throw refuse(`there is no folder ${dirname(path)}`);
  const draft = `${path}.${crypto.randomUUID().slice(0, 8)}.partial`;
  try {
    await fetchInto(draft, config, signal);
    const contents = await inspectBackup(draft);
    syncPath(draft);
    await Deno.rename(draft, path);
    syncPath(dirname(path));
    return contents;
  } catch (error) {
    if (signal?.aborted) throw refuse("it was interrupted");
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}

async function fetchInto(path: string, config: Config, signal?: AbortSignal): Promise<void> {
  const { dataDir, databaseUrl } = config;
  const server = databaseUrl ? undefined : runningServer(dataDir);
  if (server) {
    const { body } = await httpClient(server)(downloadBackup, {}, { signal }) as Response;
    return await Deno.writeFile(path, body!, { mode: 0o600, signal });
  }
  if (!databaseUrl && !existsSync(embeddedFolder(dataDir))) {
    throw new UserError(
      `there is nothing to back up in ${dataDir}; give the controller's --data-dir or DATABASE_URL`,
    );
  }
  using _folder = databaseUrl ? undefined : await holdDataFolder(dataDir);
  await using db = await connectDatabase(config);
  await dump(db, path, signal);
}

export async function restoreBackup(config: Config, path: string): Promise<Restored> {
  using held = new DisposableStack();
  return await restore(path, async () => {
    if (!config.databaseUrl) held.use(await holdDataFolder(config.dataDir));
    return await connectDatabase(config);
  });
}
