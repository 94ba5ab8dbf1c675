import { extname } from "node:path";
import { type Command, Option } from "commander";
import { readFlow } from "../views/flow/from_disk.ts";
import type { Flow } from "../views/flow/mod.ts";
import { saveOutput } from "./save_output.ts";
import { example, givenFlag, usage } from "./support.ts";

const WRITERS = new Map<string, (flow: Flow) => string | Promise<string>>([
  [".html", async (flow) => (await import("../views/flow/html.tsx")).flowHtml(flow)],
  [".json", (flow) => `${JSON.stringify(flow, null, 2)}\n`],
  [".dot", async (flow) => (await import("../views/flow/diagram.ts")).flowDot(flow)],
  [".mmd", async (flow) => (await import("../views/flow/diagram.ts")).flowMermaid(flow)],
]);

const DATADOG_FLAGS = ["--spans", "--dd-trace", "--dd-window"];

export default function (command: Command): void {
  const datadog = DATADOG_FLAGS.map((flag) => new Option(`${flag} <value>`).hideHelp());
  for (const option of datadog) command.addOption(option);
  command
    .option("--session <path>", "a state folder, or its session.jsonl", "state")
    .requiredOption("--out <file>", "what to write: a .html, .json, .dot or .mmd file")
    .addHelpText(
      "after",
      example("crucible flow --out flow.html", "crucible flow --session pack/state --out flow.mmd"),
    )
    .action(async ({ session, out }: { session: string; out: string }) => {
      const given = givenFlag(command, (option) => datadog.includes(option));
      if (given) {
        usage(
          command,
          `${given} cannot be honoured: Crucible does not read Datadog spans. ` +
            "Leave it out; the timeline comes from the journal",
        );
      }
      const writer = WRITERS.get(extname(out).toLowerCase()) ??
        usage(command, `--out must end in one of ${[...WRITERS.keys()].join(", ")}, but is ${out}`);
      saveOutput(out, await writer(await readFlow(session)));
    });
}
