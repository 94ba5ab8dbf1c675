// How commands such as `status` and `diff` find a run: by its state folder, with no port.

import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { UserError } from "../../dsl/errors.ts";
import { resolveStateDir } from "../runtime/run/state_folder.ts";
import { type Command, manifestOption } from "./support.ts";

export interface Location {
  manifest: string;
  stateDir?: string;
}

export function addLocation(command: Command): Command {
  return command.addOption(manifestOption({ latestRun: true }))
    .option("--state-dir <dir>", "the run's state folder (default: state/ in the pack)");
}

/** The manifest is not read, so a run can be reached even while that is broken. */
export function locate({ manifest, stateDir }: Location): string {
  if (stateDir === undefined && !existsSync(manifest)) {
    throw new UserError(
      `there is no manifest at ${manifest}; name one with --manifest, give --state-dir, or ` +
        "start a run here with crucible optimize",
    );
  }
  return resolveStateDir({ packDir: dirname(resolve(manifest)) }, stateDir);
}
