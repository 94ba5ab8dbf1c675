import { UserError } from "../../dsl/errors.ts";
import { readRun } from "../journal/mod.ts";
import { liveRun } from "../runtime/run/lock.ts";
import { statusJson, statusLines } from "../views/status.ts";
import { addLocation, locate, type Location } from "./locate.ts";
import { print, printJson } from "./output.ts";
import type { Command } from "./support.ts";

export default function (command: Command): void {
  addLocation(command)
    .option("--json", "print it as one JSON document")
    .examples("crucible status", "crucible status --state-dir state --json")
    .action((flags: Location & { json?: boolean }) => {
      const stateDir = locate(flags);
      // In this order, a run that ends in between is not taken for one that died.
      const live = liveRun(stateDir);
      const state = readRun(stateDir);
      if (!state.start) {
        throw new UserError(
          `the run in ${stateDir} ${live ? "is still setting up" : "never began"}`,
        );
      }
      if (flags.json) printJson(statusJson(state, live));
      else print(statusLines(state, live).join("\n"));
    });
}
