// Builds the commander program for one command line, loading only the command it names.

import { CommanderError } from "commander";
import { UserError } from "../../dsl/errors.ts";
import { trustSystemCertificates } from "../base/env.ts";
import { printableLines } from "../base/text/format.ts";
import { CONTRACT_VERSION, VERSION } from "../base/version.ts";
import { warn, write } from "./output.ts";
import { Command } from "./support.ts";
import { EXIT } from "./interruptible.ts";

/** Adds a command's flags and action. `table` lets a command describe the others. */
export type Define = (command: Command, table: CommandTable) => void | Promise<void>;

/** A command with no summary is left out of the help. */
export type CommandEntry = [
  path: string,
  summary: string,
  load: () => Promise<{ default: Define }>,
];

export interface CommandTable {
  commands: CommandEntry[];
  groups: Record<string, string>;
}

const ROOT_FLAGS = ["-h", "--help", "-V", "--version", "--contract-version"];

export async function runCli(table: CommandTable, given: string[]): Promise<void> {
  try {
    trustSystemCertificates();
    const args = spellOut(given);
    const program = await buildProgram(
      table,
      (path) => path.split(" ").every((word, index) => args[index] === word),
    );
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    Deno.exitCode = report(error);
  }
}

/** The whole command tree, with flags and actions for the commands that `wanted` picks. */
export async function buildProgram(
  table: CommandTable,
  wanted: (path: string) => boolean,
): Promise<Command> {
  const program = rootCommand();
  for (const [path, summary, load] of table.commands) {
    const [first, second] = path.split(" ");
    const parent = second ? groupCommand(program, first, table) : program;
    const command = parent.command(second ?? first, { hidden: !summary }).description(summary);
    if (wanted(path)) await (await load()).default(command, table);
  }
  return program;
}

function spellOut(args: string[]): string[] {
  if (args.length === 0) return ["--help"];
  if (args[0] === "help") return [...args.slice(1), "--help"];
  return args[0].startsWith("-") && !ROOT_FLAGS.includes(args[0]) ? ["run", ...args] : args;
}

function rootCommand(): Command {
  return new Command("crucible")
    .description("Run agent work as a declared graph, in one Git workspace, under a budget.")
    .usage("--manifest FILE [options]\n       crucible <command> [options]")
    .version(`crucible ${VERSION}`)
    .version(CONTRACT_VERSION, "--contract-version", "output the engine's contract version")
    .enablePositionalOptions()
    .helpCommand(false)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => write(Deno.stdout, text),
      writeErr: (text) => write(Deno.stderr, text),
    })
    .examples(
      `crucible optimize --max-cost 20 "Make parsing faster"`,
      "crucible --manifest crucible.toml --iterations 6 --max-cost 5",
      "crucible run --help      # every flag of a run",
    );
}

function groupCommand(program: Command, name: string, table: CommandTable): Command {
  const existing = program.commands.find((command) => command.name() === name);
  if (existing) return existing as Command;
  const [firstMember] = table.commands.find(([path]) => path.startsWith(`${name} `))!;
  return program.command(name).description(table.groups[name])
    .examples(`crucible ${firstMember} --help`);
}

/** Prints an error, and gives its exit code. */
export function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.usage.code;
  // The operating system's own errors name the call and the path, which is all a user needs.
  if (
    error instanceof UserError || (error instanceof Error && /os error \d+/.test(error.message))
  ) {
    warn(printableLines(error.message));
  } else {
    warn(
      `crucible hit a bug; please report this:\n${error instanceof Error ? error.stack : error}`,
    );
  }
  return EXIT.failed.code;
}
