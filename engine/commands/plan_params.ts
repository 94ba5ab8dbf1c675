import { paramsSchema } from "../../dsl/workflow/compile.ts";
import { readSource } from "../pack/files.ts";
import { printJson } from "./output.ts";
import type { Command } from "./support.ts";

export default function (command: Command): void {
  command
    .option("--file <file>", "the Starlark source, which is not evaluated", "workflow.star")
    .examples("crucible plan params --file workflow.star")
    .action(({ file }: { file: string }) => {
      printJson(paramsSchema(readSource(file)));
    });
}
