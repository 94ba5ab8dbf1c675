import { dirname, extname, join } from "node:path";
import { Option } from "commander";
import { readFlow } from "../views/flow/from_disk.ts";
import type { Flow } from "../views/flow/mod.ts";
import { manifestHere } from "./project_pack.ts";
import { saveOutput } from "./output.ts";
import { type Command, refuseFlags, usage } from "./support.ts";

const WRITERS = new Map<string, (flow: Flow) => string | Promise<string>>([
  [".html", async (flow) => (await import("../views/flow/html.tsx")).flowHtml(flow)],
  [".json", (flow) => `${JSON.stringify(flow, null, 2)}\n`],
  [".dot", async (flow) => (await import("../views/flow/diagram.ts")).flowDot(flow)],
  [".mmd", async (flow) => (await import("../views/flow/diagram.ts")).flowMermaid(flow)],
]);

const DATADOG_FLAGS = ["--spans", "--dd-trace", "--dd-window"];
const NO_DATADOG = "cannot be honoured: Crucible does not read Datadog spans. " +
  "Leave it out; the timeline comes from the journal";

export default function (command: Command): void {
  for (const flag of DATADOG_FLAGS) command.addOption(new Option(`${flag} <value>`).hideHelp());
  command
    .addOption(
      new Option("--session <path>", "a state folder, or its session.jsonl")
        .default(join(dirname(manifestHere({ latestRun: true })), "state"), "this folder's run"),
    )
    .option(
      "--out <file>",
      "a .html, .json, .dot or .mmd file (default: flow.html beside the journal)",
    )
    .examples("crucible flow --out flow.html", "crucible flow --session pack/state --out flow.mmd")
    .action(async ({ session, ...flags }: { session: string; out?: string }) => {
      const beside = extname(session) === ".jsonl" ? dirname(session) : session;
      const out = flags.out ?? join(beside, "flow.html");
      refuseFlags(command, DATADOG_FLAGS, NO_DATADOG);
      const writer = WRITERS.get(extname(out).toLowerCase()) ??
        usage(command, `--out must end in one of ${[...WRITERS.keys()].join(", ")}, but is ${out}`);
      saveOutput(out, await writer(await readFlow(session)));
    });
}
