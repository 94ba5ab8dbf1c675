// `--watch-feedback`: a `watch-pr` that outlives the run, and ends when its pull requests close.

import { join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { describeExit, Processes } from "../../base/process/mod.ts";
import type { Run } from "../../runtime/run/mod.ts";
import { selfCommand } from "../../base/self.ts";
import { shellQuote } from "../../base/text/format.ts";

/** `since` keeps a comment that comes before the watcher's first look. */
export async function leaveWatcher(run: Run, urls: string[], since: Date): Promise<void> {
  const { manifest: { packDir }, stateDir, env } = run;
  const [steering, log] = [join(packDir, "STEER.md"), join(stateDir, "watch-pr.log")];
  const flags = [...urls.map((url) => `--pr=${url}`), `--since=${since.toISOString()}`];
  const words = [...selfCommand(), "watch-pr", ...flags, `--reseed=${steering}`];
  const command = words.map(shellQuote).join(" ");
  const script = `${command} </dev/null >>${shellQuote(log)} 2>&1 & echo $!`;
  // The run's own `Processes` would end it as a leftover.
  const processes = new Processes({ env, outlive: true });
  const exit = await processes.shell(script, { cwd: packDir, keepBackground: true });
  if (exit.code !== 0) throw new UserError(describeExit(exit));
  const pid = exit.stdout.trim();
  run.note(`process ${pid} appends review comments to ${steering}; end it with \`kill ${pid}\``);
}
