import { printableLines } from "../base/text/format.ts";
import { EXIT } from "./interruptible.ts";
import { DEFAULT_PATHS, rehearse } from "../lanes/rehearse/mod.ts";
import { rehearsalJson, rehearsalLines } from "../lanes/rehearse/text.ts";
import { graphNamedBy, withGraphFlags } from "./graph_flags.ts";
import { print, printJson, warn } from "./output.ts";
import { type Command, count, usage } from "./support.ts";

interface Flags {
  stubs?: string;
  maxPaths?: number;
  json?: boolean;
}

export default function (command: Command): void {
  withGraphFlags(command)
    .option("--stubs <file>", "a JSON file of outputs by task, in place of made-up ones")
    .option("--max-paths <n>", `sample above this many (default: up to ${DEFAULT_PATHS})`, count)
    .option("--json", "print the result as JSON")
    .addHelpText(
      "after",
      `\nNo model is called, no command is run and no file is written. Exits ${EXIT.notValid.code} ` +
        "if a task\nis unreachable.",
    )
    .examples(
      "crucible plan rehearse",
      "crucible plan rehearse workflow.star --param rounds=2",
      "crucible plan rehearse --stubs stubs.json --json",
    )
    .action(async (_, { stubs, maxPaths, json }: Flags) => {
      if (maxPaths === 0) usage(command, "--max-paths must be at least 1");
      const rehearsal = await rehearse(await graphNamedBy(command), { stubs, maxPaths });
      for (const warning of rehearsal.warnings) warn(printableLines(`warning: ${warning}`));
      if (json) printJson(rehearsalJson(rehearsal));
      else print(rehearsalLines(rehearsal).join("\n"));
      if (rehearsal.unreachable.length > 0) Deno.exitCode = EXIT.notValid.code;
    });
}
