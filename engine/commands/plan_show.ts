import { type Command, Option } from "commander";
import { statSync } from "node:fs";
import { dirname, join, parse } from "node:path";
import type { Plan } from "../../dsl/plan/types.ts";
import { parseInference } from "../inference/mod.ts";
import { loadAnyGraph } from "../pack/any_graph.ts";
import { capabilitiesOf } from "../run/environment.ts";
import { printableLines } from "../text/terminal.ts";
import { planListing } from "../views/plan_listing.ts";
import { planMermaid } from "../views/plan_mermaid.ts";
import { saveOutput } from "./save_output.ts";
import { collect, example, paramOption, print, usage, warn } from "./support.ts";

interface Flags {
  file?: string;
  manifest?: string;
  param?: Record<string, string>;
  cap?: string[];
  mermaid?: boolean;
  render?: boolean;
}

export default function (command: Command): void {
  command
    .argument("[file]", "a compiled plan, a manifest or a .star source (default: crucible.toml)")
    .option("--file <file>", "the same as the argument")
    .option("--manifest <file>", "a pack's manifest; with a source, where its pack paths start")
    .addOption(paramOption())
    .option("--cap <name>", "a capability that the host has (repeatable)", collect)
    .option("--mermaid", "print a Mermaid flowchart")
    .addOption(
      new Option(
        "--render",
        "also draw it: in the terminal if that shows pictures, else as a PNG beside the file",
      ).conflicts("mermaid"),
    )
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
      const path = file ?? flags.manifest ?? "crucible.toml";
      const { plan, warnings } = await loadAnyGraph(path, {
        params: flags.param,
        packDir: flags.manifest && dirname(flags.manifest),
        isManifest: file === undefined,
      });
      for (const warning of warnings) warn(printableLines(`warning: ${warning}`));
      const capabilities = capabilitiesOf(parseInference(Deno.env.toObject()), flags.cap);
      print((flags.mermaid ? planMermaid : planListing)(plan, capabilities));
      if (flags.render) await render(plan, path);
    });
}

async function render(plan: Plan, path: string): Promise<void> {
  const { planPng } = await import("../views/image/mod.ts");
  const { inlineImage } = await import("../views/image/inline.ts");
  const png = await planPng(plan);
  const inline = Deno.stdout.isTerminal() && inlineImage(png, Deno.env.toObject());
  if (inline) return print(inline);
  const { dir, name } = parse(statSync(path).isDirectory() ? join(path, "crucible.toml") : path);
  saveOutput(join(dir, `${name}.png`), png);
}
