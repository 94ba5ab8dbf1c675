// The exit codes, commands and flags of docs/cli.md, from the same objects as `--help`.

import { type Command, Help } from "commander";
import { markdownTable } from "../../dsl/markdown_table.ts";
import { buildProgram } from "../../engine/commands/cli.ts";
import { EXIT } from "../../engine/commands/interruptible.ts";
import { COMMAND_TABLE } from "../../main.ts";
import { anchor } from "./pages.ts";

const help = new Help();

export async function cliReference(): Promise<string> {
  const program = await buildProgram(COMMAND_TABLE, () => true);
  const commands = runnable(program);
  const codes = Object.values(EXIT).map(({ code, means }) => [String(code), means]);
  const index = commands.map((command) => [
    `[${code(path(command))}](#${anchor(path(command))})`,
    prose(command.description()),
  ]);
  return [
    "## Exit codes",
    markdownTable(["Code", "Meaning"], codes),
    "## Commands",
    markdownTable(["Command", "Does"], index),
    ...commands.flatMap(section),
  ].join("\n\n");
}

function children(command: Command): Command[] {
  return help.visibleCommands(command).filter((child) => child.name() !== "help");
}

/** `plan` and `deploy` only hold other commands. Those of `crux` share one section. */
function runnable(parent: Command): Command[] {
  return children(parent).flatMap((command) => [
    ...command.name() in COMMAND_TABLE.groups ? [] : [command],
    ...command.name() === "crux" ? [] : runnable(command),
  ]);
}

function path(command: Command): string {
  return command.parent?.parent ? `${path(command.parent)} ${command.name()}` : command.name();
}

function section(command: Command): string[] {
  const inputs = [
    ...help.visibleArguments(command).map((it) => [it.name(), help.argumentDescription(it)]),
    ...help.visibleOptions(command).filter(({ long }) => long !== "--help")
      .map((it) => [it.flags, help.optionDescription(it)]),
  ];
  const operations = command.name() !== "crux" ? [] : children(command).map((it) => [
    help.subcommandTerm(it).replace(" [options]", ""),
    it.description(),
  ]);
  return [
    `### ${code(path(command))}`,
    `${prose(command.description())}.`,
    ["```text", `crucible ${path(command)} ${command.usage()}`, "```"].join("\n"),
    ...table(["Argument or flag", "Meaning"], inputs),
    ...table(["Command", "Does"], operations),
  ];
}

function table(header: string[], rows: string[][]): string[] {
  const cells = rows.map(([term, text]) => [code(term), prose(text)]);
  return rows.length > 0 ? [markdownTable(header, cells)] : [];
}

function code(text: string): string {
  return `\`${text.replaceAll("|", "\\|")}\``;
}

/** Help is plain text but for its backquotes. */
function prose(text: string): string {
  return text.replace(/\s+/g, " ").trim().replaceAll("|", "\\|").replace(
    /`[^`]*`|[*<]|(?<![^\W_])_|_(?![^\W_])/g,
    (found) => found.length > 1 ? found : `\\${found}`,
  );
}
