import { Option } from "commander";
import { rankGrounded } from "../lanes/scope/rank.ts";
import type { Ranking } from "../lanes/scope/types.ts";
import { formatCost, printable } from "../base/text/format.ts";
import { interruptible } from "./interruptible.ts";
import { print, warn } from "./output.ts";
import type { Command } from "./support.ts";
import { addTurnFlags, type TurnFlags, turnOptions } from "./turn_flags.ts";

interface Flags extends TurnFlags {
  issue: string;
  workspace: string;
  agentCmd?: string;
}

export default function (command: Command): void {
  command
    .requiredOption("--issue <owner/repo#n>", "the issue")
    .requiredOption("--workspace <dir>", "a checkout of its repository, which is not changed");
  addTurnFlags(command)
    .option("--json", "print the verdict as one JSON object")
    .option("--marker", "end with a line `CRUCIBLE_VERDICT: <json>`")
    .addOption(new Option("--agent-cmd <command>", "a script in place of the agent").hideHelp())
    .examples("crucible rank-grounded --issue acme/app#7 --workspace .")
    .action((flags: Flags) =>
      interruptible(async (signal) => {
        const { issue, workspace, agentCmd } = flags;
        const model = flags.model ?? (Deno.env.get("CRUCIBLE_RANK_MODEL") || undefined);
        const options = turnOptions({ ...flags, model }, signal);
        const ranking = await rankGrounded({ ...options, issue, workspace, agentCmd });
        if (flags.json) print(JSON.stringify(ranking));
        else show(ranking);
        if (flags.marker) print(`CRUCIBLE_VERDICT: ${JSON.stringify(ranking)}`);
        Deno.exitCode = "error" in ranking || ranking.over_budget ? 1 : 0;
      })
    );
}

function show(ranking: Ranking): void {
  if ("error" in ranking) warn(printable(ranking.error));
  else {
    print(`tier: ${ranking.tier} (${ranking.confidence} confidence)`);
    print(`why: ${printable(ranking.rationale)}`);
  }
  const over = ranking.over_budget ? ", which is over the ceiling" : "";
  print(`cost: ${formatCost(ranking.cost_usd, ranking.cost_unknown)}${over}`);
}
