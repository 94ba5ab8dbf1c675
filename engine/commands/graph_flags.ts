// How a command that looks at a graph is told where it is.

import { dirname } from "node:path";
import type { Plan } from "../../dsl/plan/types.ts";
import { printableLines } from "../base/text/format.ts";
import { loadAnyGraph } from "../pack/any_graph.ts";
import { warn } from "./output.ts";
import { type Command, paramOption, usage, variantOption } from "./support.ts";

interface GraphFlags {
  file?: string;
  manifest?: string;
  variant?: string;
  param?: Record<string, string>;
}

export function withGraphFlags(command: Command): Command {
  return command
    .argument("[file]", "a compiled plan, a manifest or a .star source (default: crucible.toml)")
    .option("--file <file>", "the same as the argument")
    .option("--manifest <file>", "a pack's manifest; with a source, where its pack paths start")
    .addOption(paramOption())
    .addOption(variantOption());
}

export function graphPath(command: Command): string {
  const { file, manifest } = command.opts<GraphFlags>();
  return command.args[0] ?? file ?? manifest ?? "crucible.toml";
}

/** Loads the graph that the command line names, and prints its warnings. */
export async function graphNamedBy(command: Command): Promise<Plan> {
  const [argument] = command.args;
  const flags = command.opts<GraphFlags>();
  if (argument && flags.file) {
    usage(command, "give the file as an argument or with --file, not both");
  }
  const file: string | undefined = argument ?? flags.file;
  const { plan, warnings } = await loadAnyGraph(graphPath(command), {
    params: flags.param,
    variant: flags.variant,
    packDir: flags.manifest && dirname(flags.manifest),
    isManifest: file === undefined,
  });
  for (const warning of warnings) warn(printableLines(`warning: ${warning}`));
  return plan;
}
