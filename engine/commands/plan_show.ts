import { Option } from "commander";
import { statSync } from "node:fs";
import { join, parse } from "node:path";
import type { Plan } from "../../dsl/plan/types.ts";
import { parseInference } from "../base/inference/mod.ts";
import { availableCapabilities } from "../runtime/run/environment.ts";
import { planListing } from "../views/plan_listing.ts";
import { planMermaid } from "../views/plan_mermaid.ts";
import { graphNamedBy, graphPath, withGraphFlags } from "./graph_flags.ts";
import { print, saveOutput } from "./output.ts";
import { collect, type Command } from "./support.ts";

interface Flags {
  cap?: string[];
  mermaid?: boolean;
  render?: boolean;
}

export default function (command: Command): void {
  withGraphFlags(command)
    .option("--cap <name>", "a capability that the host has (repeatable)", collect)
    .option("--mermaid", "print a Mermaid flowchart")
    .addOption(
      new Option(
        "--render",
        "also draw it: in the terminal if that shows pictures, else as a PNG beside the file",
      ).conflicts("mermaid"),
    )
    .addHelpText("after", "\nA required parameter that is not given is shown with a made-up value.")
    .examples(
      "crucible plan show",
      "crucible plan show workflow.star --mermaid",
      "crucible plan show --file plan.json --cap gpu",
    )
    .action(async (_file: unknown, flags: Flags) => {
      const plan = await graphNamedBy(command);
      const capabilities = availableCapabilities(parseInference(Deno.env.toObject()), flags.cap);
      print((flags.mermaid ? planMermaid : planListing)(plan, capabilities));
      if (flags.render) await render(plan, graphPath(command));
    });
}

async function render(plan: Plan, path: string): Promise<void> {
  const { inlineImage, planPng } = await import("../views/image/mod.ts");
  const png = await planPng(plan);
  const inline = Deno.stdout.isTerminal() && inlineImage(png, Deno.env.toObject());
  if (inline) return print(inline);
  const { dir, name } = parse(statSync(path).isDirectory() ? join(path, "crucible.toml") : path);
  saveOutput(join(dir, `${name}.png`), png);
}
