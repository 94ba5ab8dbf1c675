import type { Command } from "commander";
import { manifestJsonSchema } from "../manifest/json_schema.ts";
import { example, print } from "./support.ts";

export default function (command: Command): void {
  command
    .addHelpText(
      "after",
      example(
        "crucible schema > crucible.schema.json",
        "# then start crucible.toml with the line: #:schema ./crucible.schema.json",
      ),
    )
    .action(() => print(JSON.stringify(manifestJsonSchema(), null, 2)));
}
