import type { Command } from "commander";
import { paramsSchema } from "../../dsl/workflow/compile.ts";
import { readSource } from "../pack/files.ts";
import { example, print } from "./support.ts";

export default function (command: Command): void {
  command
    .option("--file <file>", "the Starlark source, which is not evaluated", "workflow.star")
    .addHelpText("after", example("crucible plan params --file workflow.star"))
    .action(({ file }: { file: string }) => {
      print(JSON.stringify(paramsSchema(readSource(file)), null, 2));
    });
}
