// What commands share: output, flag parsers and signals.

import { type Command, InvalidArgumentError, Option } from "commander";
import { parseDuration } from "../../dsl/duration.ts";
import { messageOf } from "../../dsl/errors.ts";
import { objectOf } from "../../dsl/json.ts";

const encoder = new TextEncoder();
const readerGone = new AbortController();

/** Writes all of `text`. Once the reader has gone, as after `| head`, output is dropped. */
export function write(stream: { writeSync(bytes: Uint8Array): number }, text: string): void {
  let bytes = encoder.encode(text);
  while (bytes.length > 0) {
    try {
      bytes = bytes.subarray(stream.writeSync(bytes));
    } catch (error) {
      // A pipe that another process made non-blocking is only full, not closed.
      if (error instanceof Deno.errors.WouldBlock) continue;
      return readerGone.abort("output closed");
    }
  }
}

export function print(line: string): void {
  write(Deno.stdout, `${line}\n`);
}

export function warn(line: string): void {
  write(Deno.stderr, `${line}\n`);
}

/** The closing section of a command's help. */
export function example(...lines: string[]): string {
  return `\nExample${lines.length > 1 ? "s" : ""}:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

/** Ends the command with exit code 2. */
export function usage(command: Command, message: string): never {
  command.error(`error: ${message}`);
}

/** Aborts on SIGINT, SIGTERM or SIGHUP, and when nobody reads the output any more. */
export function interruptSignal(): AbortSignal {
  const interrupted = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    Deno.addSignalListener(name, () => interrupted.abort(name));
  }
  return AbortSignal.any([interrupted.signal, readerGone.signal]);
}

export function manifestOption(): Option {
  return new Option("--manifest <file>", "the pack's manifest").default("crucible.toml");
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

export function count(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number, 0 or more.");
}

/** Seconds. */
export function duration(text: string): number {
  try {
    return parseDuration(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}
