// The commands, flags and values that a shell can offer, read from the program itself.

import type { Argument, Command, Option } from "commander";
import { shellQuote } from "../../base/text/format.ts";

/** What may follow a flag, or a command that has no subcommands. */
export type Value = { kind: "files" } | { kind: "words"; words: string[] };

export interface Flag {
  names: string[];
  summary: string;
  /** Absent on a switch. */
  value?: Value;
}

export interface Node {
  /** The words that lead here, from the program's name on: `crucible plan run`. */
  path: string;
  commands: { name: string; summary: string }[];
  flags: Flag[];
  operand?: Value;
}

const PATH_NAME = /file|dir|path|folder|manifest|pack/i;

export function flattenCommands(command: Command, path: string = command.name()): Node[] {
  const help = command.createHelp();
  const children = help.visibleCommands(command).filter((child) => child.name() !== "help");
  // A command line that starts with a flag is a run.
  const implied = command.parent ? undefined : children.find((child) => child.name() === "run");
  const options = [command, implied].flatMap((each) => each ? help.visibleOptions(each) : []);
  const [operand] = command.registeredArguments;
  const node: Node = {
    path,
    commands: children.map((child) => ({ name: child.name(), summary: shortSummary(child) })),
    flags: [...new Map(options.map((option) => [option.flags, describeFlag(option)])).values()],
    operand: operand && describeValue(operand, operand.name()),
  };
  return [node, ...children.flatMap((child) => flattenCommands(child, `${path} ${child.name()}`))];
}

function shortSummary(command: Command): string {
  return firstLine(command.summary() || command.description());
}

function describeFlag(option: Option): Flag {
  return {
    names: [option.long, option.short].filter((name) => name !== undefined),
    summary: firstLine(option.description),
    value: option.required ? describeValue(option, option.flags.replace(/^[^<]*/, "")) : undefined,
  };
}

function describeValue({ argChoices }: Option | Argument, name: string): Value {
  if (!argChoices && PATH_NAME.test(name)) return { kind: "files" };
  return { kind: "words", words: argChoices ?? [] };
}

function firstLine(text: string): string {
  return text.split("\n")[0];
}

/** Each flag that takes a value, with the `case` pattern that matches its command and its names. */
export function valueCases(nodes: Node[]): { pattern: string; value: Value }[] {
  return nodes.flatMap(({ path, flags }) =>
    flags.flatMap(({ names, value }) =>
      value ? { pattern: names.map((name) => shellQuote(`${path} ${name}`)).join("|"), value } : []
    )
  );
}
