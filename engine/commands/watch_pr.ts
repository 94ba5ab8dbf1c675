import { InvalidArgumentError, Option } from "commander";
import { printable } from "../base/text/format.ts";
import { openGitHub } from "../remote/github/client.ts";
import type { Feedback } from "../remote/github/feedback.ts";
import { parseItem } from "../remote/github/names.ts";
import { type BridgeAddress, reseed, steer } from "../remote/github/steering.ts";
import { watchPulls } from "../remote/github/watch.ts";
import { interruptible } from "./interruptible.ts";
import { print, warn } from "./output.ts";
import { collect, type Command, count, usage } from "./support.ts";

interface Flags {
  pr: string[];
  controlAddr?: BridgeAddress;
  reseed?: string;
  allowUser?: string[];
  botUser?: string;
  pollSecs: number;
  since?: number;
  once?: boolean;
}

const LONGEST_POLL_SECS = 86_400;

export default function (command: Command): void {
  command
    .requiredOption("--pr <url>", "a pull request's URL, or OWNER/REPO#N (repeatable)", collect)
    .addOption(
      new Option("--control-addr <host:port>", "steer the live run with this control bridge")
        .argParser(address).conflicts("reseed"),
    )
    .option("--reseed <file>", "append to this file, such as a pack's STEER.md")
    .option("--allow-user <login>", "only these may steer (repeatable)", collect)
    .option("--bot-user <login>", "ignore this author")
    .option("--poll-secs <n>", "seconds between looks", count, 20)
    .option("--since <time>", "take the comments from this ISO 8601 time on", time)
    .option("--once", "take the comments there are, and exit")
    .examples("crucible watch-pr --pr https://github.com/acme/app/pull/7 --reseed STEER.md")
    .action((flags: Flags) => {
      if (!flags.controlAddr && !flags.reseed) usage(command, "give --control-addr or --reseed");
      if (flags.pollSecs < 1 || flags.pollSecs > LONGEST_POLL_SECS) {
        usage(command, `--poll-secs must be from 1 to ${LONGEST_POLL_SECS}`);
      }
      return interruptible((signal) => watch(flags, signal));
    });
}

function watch(flags: Flags, signal: AbortSignal): Promise<void> {
  const env = Deno.env.toObject();
  const prs = flags.pr.map((text) => parseItem(text, env));
  const note = (message: string) => warn(printable(message));
  const bridge = flags.controlAddr && { ...flags.controlAddr, token: env.CRUCIBLE_CONTROL_TOKEN };
  if (!bridge) reseed(flags.reseed!, "");
  const deliver = async (feedback: Feedback) => {
    if (!bridge) reseed(flags.reseed!, feedback.text);
    else if (!await steer(bridge, feedback, { signal })) return;
    print(printable(`delivered ${feedback.id} from ${feedback.author}`));
  };
  const { allowUser: allowUsers, botUser, once, since, pollSecs } = flags;
  return watchPulls(openGitHub(env, { use: "publish", note, signal }), prs, {
    allowUsers,
    botUser,
    once,
    since,
    deliver,
    note,
    signal,
    pollMs: pollSecs * 1000,
  });
}

function address(text: string): BridgeAddress {
  const [, host, port] = /^\[?(.+?)\]?:(\d{1,5})$/.exec(text) ?? [];
  if (host && Number(port) > 0 && Number(port) <= 65535) return { host, port: Number(port) };
  throw new InvalidArgumentError("Write it as HOST:PORT, such as 127.0.0.1:7777.");
}

function time(text: string): number {
  if (/^\d{4}-\d\d-\d\d/.test(text) && Date.parse(text)) return Date.parse(text);
  throw new InvalidArgumentError("Write it as 2026-01-31T09:00:00Z.");
}
