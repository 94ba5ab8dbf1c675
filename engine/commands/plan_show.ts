import type { Command } from "commander";
import { dirname } from "node:path";
import { loadAnyGraph } from "../pack/any_graph.ts";
import { printableLines } from "../text/terminal.ts";
import { planListing } from "../views/plan_listing.ts";
import { planMermaid } from "../views/plan_mermaid.ts";
import { collect, example, paramOption, print, usage, warn } from "./support.ts";

interface Flags {
  file?: string;
  manifest?: string;
  param?: Record<string, string>;
  cap?: string[];
  mermaid?: boolean;
}

export default function (command: Command): void {
  command
    .argument("[file]", "a compiled plan, a manifest or a .star source (default: crucible.toml)")
    .option("--file <file>", "the same as the argument")
    .option("--manifest <file>", "a pack's manifest; with a source, where its pack paths start")
    .addOption(paramOption())
    .option("--cap <name>", "a capability that the host has (repeatable)", collect)
    .option("--mermaid", "print a Mermaid flowchart")
    .addHelpText(
      "after",
      "\nA required parameter that is not given is shown with a made-up value.\n" +
        example(
          "crucible plan show",
          "crucible plan show workflow.star --mermaid",
          "crucible plan show --file plan.json --cap gpu",
        ),
    )
    .action(async (argument: string | undefined, flags: Flags) => {
      if (argument && flags.file) {
        usage(command, "give the file as an argument or with --file, not both");
      }
      const file = argument ?? flags.file;
      const { plan, warnings } = await loadAnyGraph(file ?? flags.manifest ?? "crucible.toml", {
        params: flags.param,
        packDir: flags.manifest && dirname(flags.manifest),
        isManifest: file === undefined,
      });
      for (const warning of warnings) warn(printableLines(`warning: ${warning}`));
      print((flags.mermaid ? planMermaid : planListing)(plan, new Set(flags.cap)));
    });
}
