// `crucible serve backup` and `crucible serve restore`.

import { printable } from "../../engine/base/text/format.ts";
import { interruptSignal } from "../../engine/commands/interruptible.ts";
import { print, warn } from "../../engine/commands/output.ts";
import type { Command } from "../../engine/commands/support.ts";
import { readConfig } from "../base/config.ts";

export function addBackupCommands(serve: Command, dataDir: readonly [string, string]): void {
  const configFromFlags = (command: Command) =>
    readConfig(Deno.env.toObject(), command.optsWithGlobals());

  serve.command("backup")
    .description("Write the whole database to one file, whether or not the controller is running")
    .argument("<file>", "where to write it")
    .option(...dataDir)
    .option("--force", "replace the file if it exists")
    .examples("crucible serve backup crucible.gz")
    .action(async (file: string, { force }: { force?: boolean }, command: Command) => {
      const { saveBackup } = await import("../api/backup/mod.ts");
      const signal = interruptSignal();
      const { rows } = await saveBackup(configFromFlags(command), file, { force, signal });
      print(printable(`Backed up ${rows} rows to ${file}`));
    });

  serve.command("restore")
    .description("Fill a new data folder, or an empty database at DATABASE_URL, from a backup")
    .argument("<file>", "a backup")
    .option(...dataDir)
    .examples("crucible serve restore crucible.gz --data-dir /srv/crucible")
    .action(async (file: string, _, command: Command) => {
      const { restoreBackup } = await import("../api/backup/mod.ts");
      const config = configFromFlags(command);
      const { header, skipped } = await restoreBackup(config, file);
      for (const table of skipped) {
        warn(printable(`left out ${table}, which is not Crucible's table`));
      }
      const target = config.databaseUrl ? "the database at DATABASE_URL" : config.dataDir;
      print(printable(`Restored the backup of ${header.created_at} to ${target}`));
    });
}
