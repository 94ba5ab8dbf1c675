// What commands share in defining themselves: help, usage errors, flags and their parsers.

import { Command as BareCommand, InvalidArgumentError, Option } from "commander";
import { parseDuration } from "../../dsl/duration.ts";
import { messageOf } from "../../dsl/errors.ts";
import { objectOf } from "../../dsl/json.ts";
import { manifestHere } from "./project_pack.ts";

export class Command extends BareCommand {
  override createCommand(name?: string): Command {
    return new Command(name);
  }

  /** Adds a flag that takes one of `values`. */
  choice(flag: string, help: string, values: readonly string[], usual?: string): this {
    return this.addOption(new Option(flag, help).choices(values).default(usual));
  }

  /** Adds command lines to the end of the help. */
  examples(...lines: string[]): this {
    const title = lines.length > 1 ? "Examples" : "Example";
    return this.addHelpText("after", [`\n${title}:`, ...lines].join("\n  "));
  }
}

/** Ends the command with exit code 2. */
export function usage(command: Command, message: string): never {
  command.error(`error: ${message}`);
}

/** A usage error, if the command line has one of these flags. `why` follows the flag's name. */
export function refuseFlags(command: Command, flags: string[], why: string): void {
  const given = command.options.find((option) =>
    flags.includes(option.long!) && command.getOptionValueSource(option.attributeName()) === "cli"
  );
  if (given) usage(command, `${given.long} ${why}`);
}

export function computeDriverOption(): Option {
  return new Option("--compute-driver <name>", "where OpenShell sandboxes run")
    .choices(["podman", "kubernetes"]);
}

export function stateDirOption(): Option {
  return new Option("--state-dir <dir>", "where the run is recorded (default: state/ in the pack)");
}

export function variantOption(): Option {
  return new Option("--variant <name>", "apply the manifest's [variant.<name>]");
}

export function notifyOption(): Option {
  return new Option(
    "--notify <cmd-or-url>",
    "is told when the run ends, escalates or waits for you (repeatable)",
  ).argParser(collect);
}

export function noWaitOption(): Option {
  return new Option("--no-wait", "exit with 4 in place of waiting for a quota or a person");
}

export function manifestOption(which?: { latestRun: boolean }): Option {
  return new Option("--manifest <file>", "the pack's manifest")
    .default(manifestHere(which), "crucible.toml, or the pack of `optimize`");
}

/** `--param NAME=VALUE`, repeatable. The flag's value is a record, or undefined if never given. */
export function paramOption(): Option {
  return new Option("--param <name=value>", "a workflow parameter (repeatable)")
    .argParser((text, previous: Record<string, string> | undefined) => {
      const split = text.indexOf("=");
      if (split < 1) throw new InvalidArgumentError("Write it as NAME=VALUE.");
      const entry = [text.slice(0, split), text.slice(split + 1)] as const;
      return objectOf([...Object.entries(previous ?? {}), entry]);
    });
}

/** The parser of a repeatable flag. */
export function collect(value: string, previous: string[] = []): string[] {
  return [...previous, value];
}

export function usd(text: string): number {
  if (/^(\d+\.?\d*|\.\d+)$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give dollars as a plain number, such as 5 or 0.50.");
}

/** `--max-cost`, where `none` is another way to write 0. */
export function usdOrNone(text: string): number {
  return text === "none" ? 0 : usd(text);
}

export const MAX_COST_HELP = "the cost ceiling, or none (default: 10 with a real model)";

export function count(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number, 0 or more.");
}

/** `5` and `5%` are both 0.05. */
export function share(text: string): number {
  const percent = Number(/^(\d+\.?\d*|\.\d+)%?$/.exec(text)?.[1]);
  if (percent < 100) return percent / 100;
  throw new InvalidArgumentError("Give a percentage below 100, such as 5%.");
}

/** Seconds. */
export function duration(text: string): number {
  try {
    return parseDuration(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

export function unconfinedOption(): Option {
  return new Option("--unconfined", "no sandbox: the agent and its code get all of your rights");
}
