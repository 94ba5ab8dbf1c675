import { dirname } from "node:path";
import type { Workflow } from "../../dsl/plan/types.ts";
import { workflowToJson } from "../../dsl/plan/write.ts";
import { compileFile } from "../pack/files.ts";
import { printNote, warn, write } from "./output.ts";
import { type Command, paramOption } from "./support.ts";

interface Flags {
  file: string;
  manifest?: string;
  param?: Record<string, string>;
}

export default function (command: Command): void {
  command
    .option("--file <file>", "the Starlark source", "workflow.star")
    .option("--manifest <file>", "also write the result into this manifest's [workflow] block")
    .addOption(paramOption())
    .examples(
      "crucible plan compile-workflow --file workflow.star --param repo=acme/shop",
      "crucible plan compile-workflow --file workflow.star --manifest crucible.toml",
    )
    .action(async ({ file, manifest, param: params }: Flags) => {
      const workflow = await compileFile(file, {
        packDir: dirname(manifest ?? file),
        params,
        warn: printNote,
      });
      if (manifest !== undefined) await writeInto(manifest, workflow);
      write(Deno.stdout, workflowToJson(workflow));
    });
}

async function writeInto(manifest: string, workflow: Workflow): Promise<void> {
  const { writeWorkflowBlock } = await import("../pack/generated_block.ts");
  const { replacedFile } = writeWorkflowBlock(manifest, workflow);
  if (replacedFile !== undefined) {
    printNote(`the compiled tasks replace file = "${replacedFile}" in ${manifest}`);
  }
  if (Object.keys(workflow.params).length > 0) {
    warn(
      "warning: the compiled tasks hold today's parameter values, and their commands get no " +
        "params input; name the source with [workflow] file to keep its parameters",
    );
  }
}
