import { manifestJsonSchema } from "../pack/manifest/json_schema.ts";
import { printJson } from "./output.ts";
import type { Command } from "./support.ts";

export default function (command: Command): void {
  command
    .examples(
      "crucible schema > crucible.schema.json",
      "# then start crucible.toml with the line: #:schema ./crucible.schema.json",
    )
    .action(() => printJson(manifestJsonSchema()));
}
