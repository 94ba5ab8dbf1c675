import { dslReference } from "../../dsl/workflow/reference.ts";
import { referencePage } from "../../dsl/workflow/reference_page.ts";
import { print } from "./output.ts";
import type { Command } from "./support.ts";

export default function (command: Command): void {
  command
    .choice("--format <format>", "what to print", ["markdown", "json"], "markdown")
    .examples("crucible plan dsl-reference --format json")
    .action(({ format }: { format: string }) => {
      const reference = dslReference();
      print(format === "json" ? JSON.stringify(reference, null, 2) : referencePage(reference));
    });
}
