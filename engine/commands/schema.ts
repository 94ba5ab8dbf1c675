import type { Command } from "commander";
import { manifestJsonSchema } from "../pack/manifest/json_schema.ts";
import { printJson } from "./output.ts";
import { example } from "./support.ts";

export default function (command: Command): void {
  command
    .addHelpText(
      "after",
      example(
        "crucible schema > crucible.schema.json",
        "# then start crucible.toml with the line: #:schema ./crucible.schema.json",
      ),
    )
    .action(() => printJson(manifestJsonSchema()));
}
