import * as z from "zod/mini";
import { OUTPUT_KINDS } from "./access.ts";
import {
  duration,
  flag,
  list,
  map,
  matching,
  optional,
  preset,
  required,
  section,
  string,
  text,
  toolName,
  variable,
} from "./fields.ts";

const command = z.strictObject({
  run: required("The shell command. It runs on the host.", text),
  description: optional("What the agent is told about it.", string),
  args: map("The arguments that the agent passes, each with its description.", string, variable),
  secrets: list("Names of the `[[secret]]` entries that it receives.", text),
  output: optional("The `[outputs]` kind that each call counts against.", z.enum(OUTPUT_KINDS)),
  target: optional("Where it writes, to be checked against that kind's target.", text),
  timeout: optional("The time limit of one call.", duration),
});

export const broker = section("An MCP server on the host that holds credentials for the agent.", {
  enabled: flag("Start the broker."),
  bin: optional("A program to start in place of the built-in broker.", text),
  bind: preset(
    "The address to listen on.",
    matching(/^\S+:\d{1,5}$/, "must be written host:port"),
    "127.0.0.1:8849",
  ),
  url: optional("The address that the sandbox uses, if not derived from `bind`.", text),
  name: preset("The MCP server's name, which prefixes its tools.", text, "broker"),
  build: flag("Asks a `bin` broker to offer its build and deploy tools."),
  commands: map("A command that the built-in broker offers as a tool.", command, toolName),
});
