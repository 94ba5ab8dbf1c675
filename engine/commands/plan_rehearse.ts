import type { Command } from "commander";
import { dirname } from "node:path";
import { DEFAULT_PATHS, rehearse } from "../rehearse/mod.ts";
import { printableLines } from "../text/terminal.ts";
import { rehearsalJson, rehearsalLines } from "../views/rehearsal_text.ts";
import { count, example, paramOption, print, usage, warn } from "./support.ts";

const EXIT_UNREACHABLE = 3;

interface Flags {
  file?: string;
  manifest?: string;
  param?: Record<string, string>;
  stubs?: string;
  maxPaths?: number;
  json?: boolean;
}

export default function (command: Command): void {
  command
    .argument("[file]", "a compiled plan, a manifest or a .star source (default: crucible.toml)")
    .option("--file <file>", "the same as the argument")
    .option("--manifest <file>", "a pack's manifest; with a source, where its pack paths start")
    .addOption(paramOption())
    .option("--stubs <file>", "a JSON file of outputs by task, in place of made-up ones")
    .option("--max-paths <n>", `sample above this many (default: up to ${DEFAULT_PATHS})`, count)
    .option("--json", "print the result as JSON")
    .addHelpText(
      "after",
      `\nNo model is called, no command is run and no file is written. Exits ${EXIT_UNREACHABLE} ` +
        "if a task\nis unreachable.\n" +
        example(
          "crucible plan rehearse",
          "crucible plan rehearse workflow.star --param rounds=2",
          "crucible plan rehearse --stubs stubs.json --json",
        ),
    )
    .action(async (argument: string | undefined, flags: Flags) => {
      if (argument && flags.file) usage(command, "name the file once: as the argument or --file");
      if (flags.maxPaths === 0) usage(command, "--max-paths must be at least 1");
      const { manifest, param: params, stubs, maxPaths } = flags;
      const target = argument ?? flags.file ?? manifest ?? "crucible.toml";
      const packDir = manifest && dirname(manifest);
      const rehearsal = await rehearse(target, { params, stubs, maxPaths, packDir });
      for (const warning of rehearsal.warnings) warn(printableLines(`warning: ${warning}`));
      print(
        flags.json
          ? JSON.stringify(rehearsalJson(rehearsal), null, 2)
          : rehearsalLines(rehearsal).join("\n"),
      );
      if (rehearsal.unreachable.length > 0) Deno.exitCode = EXIT_UNREACHABLE;
    });
}
