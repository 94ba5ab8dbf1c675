import { type CheckOptions, checkPack } from "../lanes/check/check.ts";
import type { Finding } from "../lanes/check/report.ts";
import { plural, printableLines } from "../base/text/format.ts";
import { interruptible } from "./interruptible.ts";
import { print, printJson, warn } from "./output.ts";
import {
  type Command,
  manifestOption,
  paramOption,
  unconfinedOption,
  usage,
  variantOption,
} from "./support.ts";

interface Flags extends CheckOptions {
  manifest: string;
  param?: Record<string, string>;
  clusters?: string;
  json?: boolean;
}

export default function (command: Command): void {
  command
    .addOption(manifestOption())
    .addOption(paramOption())
    .addOption(variantOption())
    .option("--parse-only", "load and validate; open no other file and run nothing")
    .option("--profile <file>", "also check the pack against a deploy profile")
    .option("--clusters <file>", "accepted for older scripts; the profile names its cluster")
    .addOption(unconfinedOption())
    .option("--json", "print the findings as one JSON document")
    .examples("crucible check", "crucible check --parse-only --json")
    .action((flags: Flags) => {
      if (flags.clusters && !flags.profile) usage(command, "--clusters needs --profile");
      return interruptible((signal) => check(flags, signal));
    });
}

async function check(flags: Flags, signal: AbortSignal): Promise<void> {
  const { manifest, param: params, json } = flags;
  if (flags.clusters) warn("warning: --clusters has no effect; the profile names its cluster");
  const onFinding = json ? undefined : show;
  const report = await checkPack(manifest, { ...flags, params, onFinding, signal });
  const { passed, problems, warnings } = report;
  if (!passed) Deno.exitCode = 1;
  if (json) return printJson(report);
  const tally = `${plural(problems.length, "problem")}, ${plural(warnings.length, "warning")}`;
  print(`check ${passed ? "passed" : "failed"}: ${tally}`);
}

function show({ level, text }: Finding): void {
  (level === "ok" ? print : warn)(printableLines(`${level}: ${text}`));
}
