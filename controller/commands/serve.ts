// `crucible serve`, and the hidden commands that it starts itself. Each loads only what it uses.

import { once } from "node:events";
import { printable } from "../../engine/base/text/format.ts";
import { interruptSignal } from "../../engine/commands/interruptible.ts";
import { print, warn } from "../../engine/commands/output.ts";
import type { Command } from "../../engine/commands/support.ts";
import { type Config, readConfig } from "../base/config.ts";
import type { Log } from "../base/context.ts";

const DATA_DIR = [
  "--data-dir <dir>",
  "where the database and the runs are kept (default: ~/.local/share/crucible)",
] as const;

interface LinkFlags {
  user: string;
  admin: boolean;
  reinstate: boolean;
}

export default function (command: Command): void {
  command
    .option(...DATA_DIR)
    .option("--addr <host:port>", "where to listen (default: 127.0.0.1:8870)")
    .examples("crucible serve", "DATABASE_URL=postgres://crucible@db/crucible crucible serve")
    .action(() => run(configFromFlags(command)));

  const loginLink = command.command("login-link")
    .description("Print a one-time sign-in link")
    .option(...DATA_DIR)
    .option("--user <login>", "whom it is for; a new login is added", "admin")
    .option("--admin", "make that user an administrator", false)
    .option("--reinstate", "let a user who was removed back in", false)
    .examples("crucible serve login-link --user ana@example.com")
    .action(async ({ user: login, admin, reinstate }: LinkFlags) => {
      const { operatorSignInLink } = await import("../api/operator.ts");
      print(
        (await operatorSignInLink(configFromFlags(loginLink), { login, admin, reinstate })).url,
      );
    });

  addBackupCommands(command);

  command.command("execute <dir>", { hidden: true }).action(async (dir: string) => {
    const { execute } = await import("../dispatch/executors/local/execute.ts");
    await execute(dir, { env: Deno.env.toObject(), interrupted: interruptSignal() });
  });

  command.command("collect <dir>", { hidden: true }).action(async (dir: string) => {
    await (await import("../dispatch/executors/local/execute.ts")).collect(
      dir,
      Deno.env.toObject(),
    );
  });

  // A local turn has a folder, through which it is watched and stopped. A pod's has none.
  command.command("turn [dir]", { hidden: true }).action(async (dir?: string) => {
    const { takeTurn, takeTurnInPod } = await import("../pipeline/turns/process.ts");
    const [env, interrupted] = [Deno.env.toObject(), interruptSignal()];
    if (!dir) return await takeTurnInPod({ env, signal: interrupted, note: warn });
    const { execute } = await import("../dispatch/executors/local/execute.ts");
    await execute(
      dir,
      { env, interrupted },
      ({ pack }, env, signal) => takeTurn({ env, signal, note: warn }, pack),
    );
  });

  command.command("inspect <reply-file>", { hidden: true }).action(async (replyFile: string) => {
    const { runInspectJob } = await import("../catalog/packs/inspect_job.ts");
    const reply = await runInspectJob(await new Response(Deno.stdin.readable).json());
    Deno.writeTextFileSync(replyFile, JSON.stringify(reply));
  });
}

function addBackupCommands(serve: Command): void {
  serve.command("backup")
    .description("Write the whole database to one file, whether or not the controller is running")
    .argument("<file>", "where to write it")
    .option(...DATA_DIR)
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
    .option(...DATA_DIR)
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

function configFromFlags(command: Command): Config {
  return readConfig(Deno.env.toObject(), command.optsWithGlobals());
}

const log: Log = (level, message, fields) =>
  warn(JSON.stringify({ time: new Date().toISOString(), level, message, ...fields }));

async function run(config: Config): Promise<void> {
  const signal = interruptSignal();
  const { serve } = await import("./start.ts");
  {
    await using server = await serve(config, log);
    const { controller: { db }, ownUrl, signInLink } = server;
    log("info", "ready", { url: ownUrl, data_dir: config.dataDir, database: db.kind });
    if (signInLink) print(`Sign in once as the administrator: ${signInLink}`);
    print(`Crucible is listening on ${ownUrl}`);
    if (!signal.aborted) await once(signal, "abort");
    log("info", "shutting down; live runs carry on", { cause: signal.reason });
  }
  // The runs that were started here would keep this process waiting.
  Deno.exit();
}
